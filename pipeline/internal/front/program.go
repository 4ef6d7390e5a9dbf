package front

import (
	"fmt"
	"unsafe"

	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages"
	"github.com/kiln/kiln/stages/texture"
)

// Resources is the state of the images and samplers that one stage has bound.
type Resources struct {
	Images   []texture.ImageState
	Samplers []texture.SamplerState
}

// A filling says what shares a vector in the vertex and evaluation routines.
type filling uint8

const (
	single filling = iota // one instance or patch, whose data is uniform
	packed                // several small ones
)

// A Program is the routines of a Link for one set of Resources. It never changes.
type Program struct {
	*Link
	lanes    int
	routines [NumStages][2]*jit.Lazy // by filling
	bounds   [2]*jit.Lazy            // for indices of 16 and 32 bits
}

// Specialize returns the link's program for the given resources, which it copies.
// Nothing is compiled until it is needed.
func (l *Link) Specialize(cache *jit.Cache, resources *[NumStages]Resources) *Program {
	p := &Program{Link: l, lanes: cache.ISA().Lanes()}
	lanes := p.lanes
	for stage, shader := range l.shaders {
		if shader == nil {
			continue
		}
		r := Resources{
			append([]texture.ImageState(nil), resources[stage].Images...),
			append([]texture.SamplerState(nil), resources[stage].Samplers...),
		}
		state := l.signature(shader.Stage) + fmt.Sprint(r)
		for fill := range p.routines[stage] {
			if filling(fill) == single || shader.Stage == stages.Vertex || shader.Stage == stages.TessEval {
				p.routines[stage][fill] = cache.Lazy(routineKey{shader, filling(fill), state}, func() (*ir.Func, error) {
					return l.build(shader.Stage, lanes, filling(fill), r), nil
				})
			}
		}
	}
	for i := range p.bounds {
		size := 2 << i
		p.bounds[i] = cache.Lazy(boundsKey(size), func() (*ir.Func, error) { return buildBounds(lanes, size), nil })
	}
	return p
}

// A routineKey is all that a stage's routine depends on, so that pipelines share what they can.
type routineKey struct {
	shader *stages.Shader
	fill   filling
	state  string
}

// signature spells out what of the link a stage's routine depends on.
func (l *Link) signature(stage stages.Stage) string {
	out := l.outputs[stage].signature()
	switch stage {
	case stages.Vertex:
		return fmt.Sprint(l.streams, out)
	case stages.TessControl:
		return fmt.Sprint(l.outputs[stages.Vertex].signature(), l.assembler.span, l.record.signature())
	case stages.TessEval:
		return fmt.Sprint(l.record.signature(), l.mode, out)
	}
	return fmt.Sprint(l.beforeGeometry().signature(), out)
}

// beforeGeometry returns the output that the geometry shader reads.
func (l *Link) beforeGeometry() *output {
	if l.shaders[stages.TessEval] != nil {
		return &l.outputs[stages.TessEval]
	}
	return &l.outputs[stages.Vertex]
}

var routineNames = [NumStages][2]string{
	{"vertex", "vertex_packed"}, {"control"}, {"evaluation", "evaluation_packed"}, {"geometry"},
}

func (l *Link) build(stage stages.Stage, lanes int, fill filling, r Resources) *ir.Func {
	if stage == stages.TessControl {
		for lanes < l.record.vertices { // a patch stays within one vector
			lanes *= 2
		}
	}
	h := newHost(ir.NewBuilder(routineNames[stage][fill], lanes), l.shaders[stage], r)
	switch stage {
	case stages.Vertex:
		l.emitVertices(h, fill)
	case stages.TessControl:
		l.emitControl(h)
	case stages.TessEval:
		l.emitEvaluation(h, fill)
	default:
		l.emitGeometry(h)
	}
	return h.b.Finish()
}

// stageArgs begins the argument of every stage's routine.
type stageArgs struct {
	table, viewports ir.Addr
	in, out          ir.Addr
	count            uint32 // of vertices, patches or invocations; at least 1
	_                uint32
}

// A host is a stage's routine while it is built.
type host struct {
	b                  *ir.Builder
	shader             *stages.Shader
	env                stages.Env
	viewports, in, out ir.Ptr
	count              ir.I32
}

func newHost(b *ir.Builder, shader *stages.Shader, r Resources) *host {
	var at stageArgs
	h := &host{b: b, shader: shader}
	h.env = stages.Env{Table: h.constant(unsafe.Offsetof(at.table)), Images: r.Images, Samplers: r.Samplers}
	h.viewports, h.in = h.constant(unsafe.Offsetof(at.viewports)), h.constant(unsafe.Offsetof(at.in))
	h.out, h.count = h.pointer(unsafe.Offsetof(at.out)), h.word(unsafe.Offsetof(at.count))
	return h
}

// word, pointer and constant load a field of the argument. What a constant points to does not change.
func (h *host) word(offset uintptr) ir.I32     { return h.b.Arg().Const().LoadI(int(offset)) }
func (h *host) pointer(offset uintptr) ir.Ptr  { return h.b.Arg().Const().LoadPtr(int(offset)) }
func (h *host) constant(offset uintptr) ir.Ptr { return h.pointer(offset).Const() }

// spaced returns each lane's number times step.
func (h *host) spaced(step int) ir.I32 {
	return h.b.PerLane(func(lane int) int32 { return int32(lane * step) })
}

// item returns the number of each lane's item in the vector that starts at first. Lanes beyond the count repeat
// the last item, so that they read nothing new and loop no longer than it does.
func (h *host) item(first ir.I32) ir.I32 { return first.Add(h.b.Lane()).Min(h.count.AddN(-1)) }

// guard emits body for the vector that starts at first. Spare lanes are masked only if it could show.
func (h *host) guard(first ir.I32, body func()) {
	if h.shader.SideEffects {
		h.b.If(first.Add(h.b.Lane()).Lt(h.count), body)
	} else {
		body()
	}
}

// quotient returns x/n, given 1/n, for x below 2^20.
func quotient(b *ir.Builder, x ir.I32, inverse ir.F32) ir.I32 {
	return x.Float().Add(b.F(0.5)).Mul(inverse).Int()
}
