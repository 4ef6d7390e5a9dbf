package scenes

import (
	"slices"

	"github.com/kiln/kiln/bench/internal/scenes/shaders"
	"github.com/kiln/kiln/stages/sl"
)

// A model is a list of triangles, which wind anticlockwise about their normals.
type model struct {
	vertices []shaders.Surface
	indices  []uint32
}

// grid returns the corners of nu by nv cells over the unit square, with v running fastest.
func grid(nu, nv int, at func(u, v float32) shaders.Surface) []shaders.Surface {
	points := make([]shaders.Surface, 0, (nu+1)*(nv+1))
	for i := range nu + 1 {
		for j := range nv + 1 {
			points = append(points, at(float32(i)/float32(nu), float32(j)/float32(nv)))
		}
	}
	return points
}

// sheet joins the points of a grid that is nv cells wide.
func sheet(nv int, points []shaders.Surface) model {
	m, row := model{points, make([]uint32, 0, 6*len(points))}, uint32(nv+1)
	var outward float64
	for a := range uint32(len(points)) - row {
		if a%row == row-1 {
			continue
		}
		m.indices = append(m.indices, a, a+row, a+1, a+1, a+row, a+row+1)
		p := points[a]
		outward += float64(points[a+row].P.Sub(p.P).Cross(points[a+1].P.Sub(p.P)).Dot(p.N))
	}
	if outward < 0 {
		for triangle := range slices.Chunk(m.indices, 3) {
			slices.Reverse(triangle)
		}
	}
	return m
}

// plane is a floor from -1 to 1, over which its texture repeats.
func plane(repeats float32) model {
	return sheet(1, grid(1, 1, func(u, v float32) shaders.Surface {
		return shaders.Surface{P: sl.V3(2*u-1, 0, 2*v-1), N: up, UV: sl.V2(u, v).Scale(repeats)}
	}))
}

func sphere(nu, nv int) model {
	return sheet(nv, grid(nu, nv, func(u, v float32) shaders.Surface {
		ring := sl.Sin(sl.Pi * v)
		p := sl.V3(ring*sl.Cos(2*sl.Pi*u), sl.Cos(sl.Pi*v), ring*sl.Sin(2*sl.Pi*u))
		return shaders.Surface{P: p, N: p, UV: sl.V2(u, v)}
	}))
}

// box is a cube from -1 to 1.
func box() (m model) {
	axes := sl.Identity().Mat3()
	for i := range 6 {
		basis, side := sl.Mat3{axes[i/2], axes[(i/2+1)%3], axes[(i/2+2)%3]}, float32(i%2*2-1)
		face := sheet(1, grid(1, 1, func(u, v float32) shaders.Surface {
			return shaders.Surface{P: basis.MulVec(sl.V3(side, 2*u-1, 2*v-1)), N: basis[0].Scale(side), UV: sl.V2(u, v)}
		}))
		for _, index := range face.indices {
			m.indices = append(m.indices, index+uint32(len(m.vertices)))
		}
		m.vertices = append(m.vertices, face.vertices...)
	}
	return m
}

// knot is a rippled tube round a trefoil, of nu cells along it and nv about it.
func (b *builder) knot(nu, nv int) model {
	centre := func(a float32) sl.Vec3 {
		ring := 2 + sl.Cos(3*a)
		return sl.V3(1.3*ring*sl.Cos(2*a), 0.75*ring*sl.Sin(2*a), sl.Sin(3*a))
	}
	phaseAlong, phaseAbout := b.between(0, 6), b.between(0, 6)
	var middle, side, top sl.Vec3
	var ripple float32
	points := grid(nu, nv, func(u, v float32) shaders.Surface {
		along, about := 2*sl.Pi*u, 2*sl.Pi*v
		if v == 0 { // a new ring
			forward := centre(along + 0.02).Sub(centre(along - 0.02))
			middle, side = centre(along), forward.Cross(sl.V3(0, 0, 1)).Normalize()
			top, ripple = side.Cross(forward).Normalize(), 0.03*sl.Sin(40*along+phaseAlong)
		}
		out := side.Scale(sl.Cos(about)).Add(top.Scale(sl.Sin(about)))
		return shaders.Surface{P: middle.Add(out.Scale(0.5 + ripple*sl.Sin(5*about+phaseAbout))), N: out, UV: sl.V2(8*u, v)}
	})
	at := func(i, j int) sl.Vec3 { return points[(i+nu)%nu*(nv+1)+(j+nv)%nv].P }
	for k := range points {
		i, j := k/(nv+1), k%(nv+1)
		n := at(i+1, j).Sub(at(i-1, j)).Cross(at(i, j+1).Sub(at(i, j-1))).Normalize()
		points[k].N = n.Scale(sl.Sign(n.Dot(points[k].N)))
	}
	return sheet(nv, points)
}

var up = sl.V3(0, 1, 0)

// placed scales, turns about the vertical, and moves.
func placed(at, scale sl.Vec3, turn float32) sl.Mat4 {
	return sl.Translation(at).Mul(sl.Rotation(up, turn)).Mul(sl.Scaling(scale))
}

// town returns the buildings of a square town, in no order.
func (b *builder) town(side int) []shaders.Placement {
	lots := make([]shaders.Placement, side*side)
	for i, lot := range b.random.Perm(len(lots)) {
		at := sl.V3(float32(lot/side-side/2), 0, float32(lot%side-side/2))
		lots[i] = shaders.Placement{Model: placed(at, sl.V3(0.38, b.between(0.4, 2.2), 0.38), b.between(-0.3, 0.3)), Tint: b.color(0.5, 1).Vec4(1)}
	}
	return lots
}
