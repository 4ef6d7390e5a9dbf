// Package shaders holds the shaders of the front end's tests, which draw into 256x256 pixels.
package shaders

import "github.com/kiln/kiln/stages/sl"

// Limit is the number of pixels for each instance, or of vertices to emit.
//
//kiln:push
var Limit int32

// Marks counts the runs of each vertex.
//
//kiln:buffer
var Marks []uint32

// Levels has the levels of each patch.
//
//kiln:buffer
var Levels [][6]float32

func clip(pixel sl.Vec2) sl.Vec4 { return sl.V4(pixel.X/128-1, pixel.Y/128-1, 0, 1) }

func centre(n int) sl.Vec4 { return clip(sl.V2(float32(n%256)+0.5, float32(n/256)+0.5)) }

// Dot is a vertex with a value that is not interpolated.
type Dot struct {
	Position sl.Vec4 `kiln:"position"`
	Value    sl.Vec4 `kiln:"flat"`
}

//kiln:fragment
func Show(d Dot) sl.Vec4 { return d.Value }

//kiln:fragment
func ShowID(d Dot, f sl.Fragment) sl.Vec4 { return d.Value.XYZ().Vec4(float32(f.Primitive)) }

//kiln:vertex
func Place(at sl.Vec2, value float32, shift sl.Vec2, v sl.Vertex) Dot {
	return Dot{clip(at.Add(shift)), sl.V4(value, float32(v.Instance), 1, 1)}
}

//kiln:vertex
func Fetch(value sl.Vec4, v sl.Vertex) Dot { return Dot{centre(v.Index & 0xffff), value} }

//kiln:vertex
func Mark(v sl.Vertex) sl.Vec4 {
	sl.AtomicAdd(&Marks[v.Index], 1)
	return sl.V4(0, 0, 0, 1)
}

// Name tells a vertex from all others.
type Name struct{ Index, Instance int32 }

//kiln:vertex
func Named(v sl.Vertex) Name { return Name{int32(v.Index), int32(v.Instance)} }

func fold(hash int32, n Name) int32 { return (hash*31 + n.Index) & 0xfffff }

// report draws a hash of a primitive's corners at a pixel of its own.
func report(out *sl.Stream[Dot], g sl.Geometry, first Name, hash int32) {
	out.Emit(Dot{centre(int(first.Instance*Limit) + g.Primitive), sl.V4(float32(hash), 1, 0, 0)})
}

//kiln:geometry output=points vertices=1
func Corners1(in [1]Name, g sl.Geometry, out *sl.Stream[Dot]) { report(out, g, in[0], fold(0, in[0])) }

//kiln:geometry output=points vertices=1
func Corners2(in [2]Name, g sl.Geometry, out *sl.Stream[Dot]) {
	report(out, g, in[0], fold(fold(0, in[0]), in[1]))
}

//kiln:geometry output=points vertices=1
func Corners3(in [3]Name, g sl.Geometry, out *sl.Stream[Dot]) {
	report(out, g, in[0], fold(fold(fold(0, in[0]), in[1]), in[2]))
}

//kiln:geometry output=points vertices=1
func Corners4(in [4]Name, g sl.Geometry, out *sl.Stream[Dot]) {
	report(out, g, in[0], fold(fold(fold(fold(0, in[0]), in[1]), in[2]), in[3]))
}

//kiln:geometry output=points vertices=1
func Corners6(in [6]Name, g sl.Geometry, out *sl.Stream[Dot]) {
	var hash int32
	for i := range 6 {
		hash = fold(hash, in[i])
	}
	report(out, g, in[0], hash)
}

// ribbon emits up to Limit vertices, in strips of up to five.
func ribbon(out *sl.Stream[Dot], g sl.Geometry) {
	n := g.Primitive*3 + g.Invocation
	for i := range n * 7 % int(Limit) {
		at := sl.V2(float32(n*37%200+i*3), float32(n*11%240+i%2*9))
		out.Emit(Dot{clip(at), sl.V4(float32(n*100+i), 0, 1, 1)})
		if (i+n)%5 == 0 {
			out.EndPrimitive()
		}
	}
}

//kiln:geometry output=trianglestrip vertices=8 invocations=3
func Ribbon8(in [1]Name, g sl.Geometry, out *sl.Stream[Dot]) { ribbon(out, g) }

//kiln:geometry output=trianglestrip vertices=40 invocations=3
func Ribbon40(in [1]Name, g sl.Geometry, out *sl.Stream[Dot]) { ribbon(out, g) }

// Copies emits each triangle 80 times.
//
//kiln:geometry output=trianglestrip vertices=240
func Copies(in [3]Dot, out *sl.Stream[Dot]) {
	for range 80 {
		for i := range 3 {
			out.Emit(in[i])
		}
		out.EndPrimitive()
	}
}

//kiln:tesscontrol vertices=3
func Control(in [2]Name, c sl.TessControl) (Name, sl.TessLevels) {
	l := Levels[c.Primitive]
	return in[c.Index%2], sl.TessLevels{Outer: [4]float32{l[0], l[1], l[2], l[3]}, Inner: [2]float32{l[4], l[5]}}
}

// cell spreads patch n, whose points are 2n and 2n+1, over a square of 16x16 pixels.
func cell(in [3]Name, e sl.TessEval) Dot {
	n := int(in[2].Index) / 2
	at := sl.V2(float32(n%16), float32(n/16%16)).Add(e.Coord.XY()).Scale(16)
	return Dot{clip(at), sl.V4(1, float32(in[1].Index), float32(e.Primitive), 0)}
}

//kiln:tesseval domain=quads spacing=equal order=ccw
func Equal(in [3]Name, e sl.TessEval) Dot { return cell(in, e) }

//kiln:tesseval domain=quads spacing=odd order=ccw
func Odd(in [3]Name, e sl.TessEval) Dot { return cell(in, e) }
