// Package sl is the shading library: the types and built-in functions of shaders written in Go.
// Package goshader compiles such shaders, and docs/shaders.md teaches them.
//
// Everything here also works as plain Go, so a test can call a shader as an ordinary function, a debugger can step
// through it, and a program can use the same vectors and matrices for its camera. Plain Go never fuses a product with
// a sum here. A shader may, and its functions have Vulkan's precision, so the two can differ in the last bits.
//
// Scalars have functions, such as [Sin] and [Mix], beside Go's own min and max. Vectors have the same as methods,
// which apply to each component:
//
//	light := max(normal.Normalize().Dot(sun), 0)
//	color := albedo.Scale(0.2 + 0.8*light).Pow(1 / 2.2)
//
// A few things have meaning only among many invocations. Called as plain Go, derivatives are zero, textures are
// sampled at level 0 unless a level or gradients are given, [Barrier] does nothing, [Discard] panics in a way that
// [Discarded] catches, and a [Stream] records what is emitted.
package sl

//go:generate go run gen.go

// Vertex holds the built-in inputs of a vertex shader. Take it as a parameter to use them.
type Vertex struct {
	Index    int `kiln:"vertexindex"`   // the vertex's index, with the draw's base added
	Instance int `kiln:"instanceindex"` // the instance's index, with the draw's first added
}

// TessControl holds the built-in inputs of a tessellation control shader.
type TessControl struct {
	Index     int `kiln:"invocationid"` // which of the patch's output vertices to return
	Primitive int `kiln:"primitiveid"`  // the patch's number in the draw
}

// TessLevels says how finely to divide a patch. A tessellation control shader returns it, and a tessellation
// evaluation shader may take it. For quads, Outer is for the edges u=0, v=0, u=1 and v=1, and Inner is along u and v.
type TessLevels struct {
	Outer [4]float32 `kiln:"tesslevelouter"`
	Inner [2]float32 `kiln:"tesslevelinner"`
}

// TessEval holds the built-in inputs of a tessellation evaluation shader.
type TessEval struct {
	Coord     Vec3 `kiln:"tesscoord"`   // (u, v, 0) in a quad or on isolines; weights of the corners in a triangle
	Primitive int  `kiln:"primitiveid"` // the patch's number in the draw
}

// Geometry holds the built-in inputs of a geometry shader.
type Geometry struct {
	Primitive  int `kiln:"primitiveid"`  // the primitive's number in the draw
	Invocation int `kiln:"invocationid"` // from 0 to below the directive's invocations
}

// Fragment holds the built-in inputs of a fragment shader. Only those that the shader reads cost anything.
type Fragment struct {
	Coord          Vec4   `kiln:"fragcoord"`        // x and y in pixels from the top left, depth, and 1/w
	FrontFacing    bool   `kiln:"frontfacing"`      // whether the triangle shows its front
	PointCoord     Vec2   `kiln:"pointcoord"`       // from 0 to 1 across a point
	Primitive      int    `kiln:"primitiveid"`      // the primitive's number in the draw
	Layer          int    `kiln:"layer"`            // the layer of the target
	Sample         int    `kiln:"sampleid"`         // reading it runs the shader for each sample
	SamplePosition Vec2   `kiln:"sampleposition"`   // within the pixel; likewise
	SampleMask     uint32 `kiln:"samplemask"`       // a bit for each covered sample
	Helper         bool   `kiln:"helperinvocation"` // whether it runs only for its neighbours' derivatives
}

// Compute holds the built-in inputs of a compute shader.
type Compute struct {
	Global IVec3 `kiln:"globalinvocationid"`   // the invocation's place in the dispatch
	Local  IVec3 `kiln:"localinvocationid"`    // its place in its workgroup
	Index  int   `kiln:"localinvocationindex"` // Local as one number
	Group  IVec3 `kiln:"workgroupid"`          // the workgroup's place in the dispatch
	Groups IVec3 `kiln:"numworkgroups"`        // the number of workgroups
}

// Stream takes the output of a geometry shader, which has a *Stream parameter.
// V is a struct of varyings, with a field tagged `kiln:"position"`.
type Stream[V any] struct {
	Strips [][]V // what plain Go has emitted
	open   bool
}

// Emit adds a vertex to the current strip.
func (s *Stream[V]) Emit(vertex V) {
	if !s.open {
		s.Strips, s.open = append(s.Strips, nil), true
	}
	last := &s.Strips[len(s.Strips)-1]
	*last = append(*last, vertex)
}

// EndPrimitive ends the current strip, as returning from the shader also does.
func (s *Stream[V]) EndPrimitive() { s.open = false }

// Discard ends a fragment shader and drops its fragment. In plain Go it panics: see [Discarded].
func Discard() { panic(discard{}) }

// Discarded calls shade as plain Go and reports whether it ended in [Discard].
func Discarded(shade func()) (discarded bool) {
	defer func() {
		r := recover()
		if _, discarded = r.(discard); !discarded && r != nil {
			panic(r)
		}
	}()
	shade()
	return false
}

// Barrier waits for every invocation of a compute shader's workgroup, and makes what they wrote to shared variables,
// buffers and images visible to each other. All must reach the same call. In plain Go it does nothing.
func Barrier() {}

// DFdx returns how much x changes from one pixel to the next on its right. In plain Go it is 0.
func DFdx(x float32) float32 { return 0 }

// DFdy returns how much x changes from one pixel to the next below. In plain Go it is 0.
func DFdy(x float32) float32 { return 0 }

// Fwidth returns Abs(DFdx(x)) + Abs(DFdy(x)). In plain Go it is 0.
func Fwidth(x float32) float32 { return 0 }

// Word is a type that atomic operations work on. In a shader, it must lie in a buffer or a shared variable.
type Word interface{ ~int32 | ~uint32 }

// AtomicAdd adds x to *p and returns the old value.
func AtomicAdd[T Word](p *T, x T) T { return update(p, func(old T) T { return old + x }) }

// AtomicMin lowers *p to at most x and returns the old value.
func AtomicMin[T Word](p *T, x T) T { return update(p, func(old T) T { return min(old, x) }) }

// AtomicMax raises *p to at least x and returns the old value.
func AtomicMax[T Word](p *T, x T) T { return update(p, func(old T) T { return max(old, x) }) }

// AtomicAnd does *p &= x and returns the old value.
func AtomicAnd[T Word](p *T, x T) T { return update(p, func(old T) T { return old & x }) }

// AtomicOr does *p |= x and returns the old value.
func AtomicOr[T Word](p *T, x T) T { return update(p, func(old T) T { return old | x }) }

// AtomicXor does *p ^= x and returns the old value.
func AtomicXor[T Word](p *T, x T) T { return update(p, func(old T) T { return old ^ x }) }

// AtomicSwap sets *p to x and returns the old value.
func AtomicSwap[T Word](p *T, x T) T { return update(p, func(T) T { return x }) }

// AtomicCompareSwap sets *p to x if it equals expected, and returns the old value.
func AtomicCompareSwap[T Word](p *T, expected, x T) T {
	return update(p, func(old T) T {
		if old == expected {
			return x
		}
		return old
	})
}
