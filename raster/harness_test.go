package raster

import (
	"fmt"
	"image"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
)

func init() { pixelPrice = 0 }

// A corner is a vertex as a vertex shader would leave it.
type corner struct {
	position [4]float32
	value    float32
}

// The tests' viewport is a power of two wide, so that a place on the sub-pixel grid is exact in clip space.
const testSpan = 16384

// at returns a corner at a place in sub-pixels.
func at(x, y int, z, value float32) corner {
	return corner{[4]float32{float32(x) / (testSpan / 2 * subPixels), float32(y) / (testSpan / 2 * subPixels), z, 1}, value}
}

// A mesh is one draw of the tests.
type mesh struct {
	corners []corner
	state   State
	values  Values
	traits  Traits
	mode    Interpolation
	id      bool // the shader gives the primitive's id and not its value
	scissor image.Rectangle
	counts  *Counters
}

type meshSource struct {
	corners []corner
	kind    int
	routine *jit.Lazy
	views   *Viewports
}

const meshBatch = 700 // primitives

func (m *meshSource) Batches() int { return (len(m.corners)/m.kind + meshBatch - 1) / meshBatch }
func (m *meshSource) Weight() int  { return len(m.corners) }

func (m *meshSource) Run(batch int, s *Sink) {
	corners := m.corners[batch*meshBatch*m.kind:]
	corners = corners[:min(len(corners), meshBatch*m.kind)]
	to, ok := s.Vertices(len(corners))
	args := struct {
		from, to, views ir.Addr
		count           int32
	}{ir.SliceAddr(corners), ir.AddrOf(to), ir.AddrOf(m.views.Addr()), int32(len(corners))}
	if ok && s.Run(m.routine, unsafe.Pointer(&args)) {
		s.Submit(Primitives{Count: len(corners) / m.kind, FirstID: uint32(batch * meshBatch)})
	}
}

func vertexRoutine(cache *jit.Cache, l Layout) *jit.Lazy {
	return cache.Lazy(l, func() (*ir.Func, error) {
		b := ir.NewBuilder("vertex", cache.ISA().Lanes())
		arg := b.Arg()
		b.For(b.I(0), arg.LoadI(24), b.Lanes(), func(first ir.I32) {
			i := first.Add(b.Lane())
			w := arg.LoadPtr(0).Row(i.Min(arg.LoadI(24).AddN(-1)).MulN(int(unsafe.Sizeof(corner{}))), 5)
			l.EmitVertex(b, arg.LoadPtr(16), arg.LoadPtr(8), i.MulN(l.Stride()), Vertex{
				Position: [4]ir.F32{w[0].AsF32(), w[1].AsF32(), w[2].AsF32(), w[3].AsF32()}, Varyings: w[4:],
			})
		})
		return b.Finish(), nil
	})
}

// A setting is what must not change a picture.
type setting struct {
	isa            jit.ISA
	threads, arena int
}

func (s setting) String() string {
	return fmt.Sprintf("%v, %d threads, arena %d", s.isa, s.threads, s.arena)
}

var caches = func() map[jit.ISA]*jit.Cache {
	m := map[jit.ISA]*jit.Cache{}
	for _, isa := range jit.Available() {
		m[isa] = jit.NewCache(isa, 1000)
	}
	return m
}()

func eachISA(t *testing.T, f func(t *testing.T, s setting)) {
	for _, isa := range jit.Available() {
		t.Run(isa.String(), func(t *testing.T) { f(t, setting{isa: isa, threads: 2}) })
	}
}

// A picture is one float of colour, and depth, for each sample: [sample][y][x].
type picture struct {
	width, height, samples int
	color, depth           []float32
}

func (p *picture) at(x, y, sample int) float32 { return p.color[(sample*p.height+y)*p.width+x] }

func (p *picture) attachment(f format.Format, data []float32, clear uint32) Attachment {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), 4*len(data))
	return Attachment{
		Surface: Surface{Format: f, Data: bytes, RowStride: 4 * p.width, SampleStride: 4 * p.width * p.height},
		Clear:   true, ClearValue: [4]uint32{clear},
	}
}

var (
	replacing = [MaxTargets]Blend{{Write: 1}}
	adding    = [MaxTargets]Blend{{Enable: true, Color: Equation{One, Add, One}, Write: 1}}
	nearer    = Depth{Test: true, Write: true, Compare: irmath.Less}
)

// pass returns a pass without draws, and the picture that it makes.
func (s setting) pass(width, height, samples int, depthFormat format.Format) (*Pass, *picture) {
	n := width * height * samples
	pic := &picture{width, height, samples, make([]float32, n), make([]float32, n)}
	depth := pic.attachment(depthFormat, pic.depth, 0x3f800000)
	return &Pass{
		Width: width, Height: height, Layers: 1, Samples: samples,
		Color: []Attachment{pic.attachment(format.R32SFloat, pic.color, 0)}, Depth: &depth,
	}, pic
}

func (s setting) plan(t testing.TB, width, height, samples int, meshes ...mesh) (*Plan, *picture) {
	t.Helper()
	pass, pic := s.pass(width, height, samples, format.D32SFloat)
	return s.prepare(t, pass, meshes...), pic
}

func (s setting) prepare(t testing.TB, pass *Pass, meshes ...mesh) *Plan {
	t.Helper()
	width, height, cache := pass.Width, pass.Height, caches[s.isa]
	shared := map[image.Rectangle]*Viewports{}
	for _, m := range meshes {
		if m.state.Kind == 0 {
			m.state.Kind = Triangles
		}
		if m.scissor.Empty() {
			m.scissor = image.Rect(0, 0, width, height)
		}
		if shared[m.scissor] == nil {
			shared[m.scissor] = NewViewports([]Viewport{{-testSpan / 2, -testSpan / 2, testSpan, testSpan, 0, 1, m.scissor}}, width, height)
		}
		layout := Layout{Varyings: 1, Modes: [MaxVaryings]Interpolation{m.mode}}
		if m.id {
			layout.PrimitiveID = CountedID
		}
		m.traits.Outputs, m.state.Counted = 1, m.counts != nil
		shader := &Shader{Key: m.id, Traits: m.traits, Emit: func(_ *ir.Builder, f *Fragment) (out Outputs, _ error) {
			if out.Color[0][0] = f.Varying(0, f.Here()); m.id {
				out.Color[0][0] = f.PrimitiveID().Float().Bits()
			} else if m.traits.ReadsCoverage {
				out.Color[0][0] = f.SampleMask().Float().Bits()
			}
			return out, nil
		}}
		pass.Draws = append(pass.Draws, Draw{
			Program:   NewProgram(cache, m.state, m.values, &layout, pass.Targets(), shader),
			Source:    &meshSource{m.corners, int(m.state.Kind), vertexRoutine(cache, layout), shared[m.scissor]},
			Viewports: shared[m.scissor], Counters: m.counts,
		})
	}
	plan, err := Prepare(cache, pass)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func (s setting) draw(t testing.TB, width, height, samples int, meshes ...mesh) *picture {
	t.Helper()
	plan, pic := s.plan(t, width, height, samples, meshes...)
	r := Renderer{ArenaSize: s.arena}
	if err := r.Run(plan, s.threads, new(atomic.Bool)); err != nil {
		t.Fatalf("%v: %v", s, err)
	}
	return pic
}

// expect compares every sample of a picture with a function's value.
func (p *picture) expect(t *testing.T, tolerance float32, want func(x, y, sample int) float32) {
	t.Helper()
	for s := range p.samples {
		for y := range p.height {
			for x := range p.width {
				if got, want := p.at(x, y, s), want(x, y, s); !(max(got-want, want-got) <= tolerance) {
					t.Fatalf("sample %d of (%d, %d) is %v, want %v", s, x, y, got, want)
				}
			}
		}
	}
}
