// Package wild holds a shader of each stage that uses whatever numbers it is given as indices, coordinates, sizes,
// levels and divisors.
package wild

import "github.com/kiln/kiln/stages/sl"

// Spin has a bit for each stage that never ends.
//
//kiln:push
var Spin uint32

//kiln:uniform
var Fixed struct{ Table [5]sl.Vec4 }

//kiln:buffer
var Ints []int32

//kiln:buffer
var Floats []float32

//kiln:buffer
var Written []int32

// The images.
var (
	Flat  sl.Texture2D
	Stack sl.Texture2DArray
	Solid sl.Texture3D
	Cube  sl.TextureCube
	//kiln:texture format=rgba8
	Canvas sl.Image2D
)

func integer(n int) int32  { return Ints[uint32(n)%uint32(len(Ints))] }
func float(n int) float32  { return Floats[uint32(n)%uint32(len(Floats))] }
func vector(n int) sl.Vec4 { return sl.V4(float(n), float(n+1), float(n+2), float(n+3)) }

// stray touches every resource.
func stray(n int, stage uint32) sl.Vec4 {
	i, j, at := integer(n), integer(3*n+1), vector(5*n)
	var private [7]int32
	private[i] = i/j + i%j
	Written[i] = private[j] + Ints[j]
	for turn := Spin >> stage & 1; turn != 0; turn += 2 {
		at.X += Floats[turn]
	}
	sl.AtomicAdd(&Written[j], 1)
	Canvas.Store(sl.IV2(i, j), at)
	return Fixed.Table[i].Add(Canvas.Load(sl.IV2(j, i))).Add(Flat.Fetch(sl.IV2(i, j), int(j))).
		Add(Flat.SampleLod(at.XY(), at.Z)).Add(Stack.SampleLod(at.XYZ(), 0)).
		Add(Solid.Fetch(sl.IV3(j, i, j), int(i))).Add(Cube.SampleLod(at.XYZ(), at.W))
}

// Corner passes between all stages.
type Corner struct {
	Position sl.Vec4 `kiln:"position"`
	Size     float32 `kiln:"pointsize"`
	Value    sl.Vec4
}

// Routed is what the geometry shader emits.
type Routed struct {
	Corner
	Layer    int `kiln:"layer"`
	Viewport int `kiln:"viewportindex"`
}

//kiln:vertex
func Vertex(position sl.Vec4, each float32, v sl.Vertex) Corner {
	return Corner{position, each, stray(v.Index, 0)}
}

//kiln:tesscontrol vertices=3
func Control(in [3]Corner, c sl.TessControl) (Corner, sl.TessLevels) {
	out, l := in[c.Index+int(integer(c.Primitive))], vector(c.Primitive).Abs()
	out.Value = out.Value.Add(stray(c.Primitive, 1))
	return out, sl.TessLevels{Outer: [4]float32{l.X, l.Y, l.Z, 1}, Inner: [2]float32{min(l.W, 6), 1}}
}

//kiln:tesseval domain=triangles spacing=odd order=ccw
func Evaluation(in [3]Corner, e sl.TessEval) Corner {
	out := in[integer(e.Primitive)]
	out.Position = out.Position.Add(sl.V4(e.Coord.X, e.Coord.Y, 0, 0).Scale(0.3))
	out.Value = out.Value.Add(stray(e.Primitive, 2))
	return out
}

//kiln:geometry output=trianglestrip vertices=4
func Geometry(in [3]Corner, g sl.Geometry, out *sl.Stream[Routed]) {
	value := stray(g.Primitive, 3)
	for i := range 3 + int(integer(g.Primitive))&7 {
		c := in[i]
		c.Value = c.Value.Add(value)
		out.Emit(Routed{c, int(integer(g.Primitive + 1)), int(integer(g.Primitive + 2))})
	}
}

//kiln:fragment
func Fragment(c Corner) sl.Vec4 {
	return stray(int(c.Position.X+7*c.Position.Y), 4).Add(Flat.Sample(c.Value.XY()))
}

//kiln:shared
var common [9]float32

//kiln:compute workgroup=37
func Compute(c sl.Compute) {
	common[integer(c.Index)] = stray(int(c.Global.X), 5).X
	// The bit after the stages' makes the loop wait at a barrier for ever.
	for sl.Barrier(); Spin>>6&1 != 0; {
		sl.Barrier()
	}
	Written[c.Index] = int32(common[integer(c.Index+1)])
}
