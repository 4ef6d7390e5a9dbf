package stages

import (
	"os"
	"path/filepath"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/irtest"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/texture"
)

//go:generate sh testdata/compile.sh

const lanes = 16

// vector holds a word for each lane.
type vector = [lanes]uint32

// host runs one vector of invocations of any stage. A vertex index chooses a lane of in or out.
type host struct {
	*Shader
	table    Table
	images   []texture.ImageState
	samplers []texture.SamplerState
	keep     []any
	mem      *hostMemory
}

// hostMemory is the argument of a host's routine.
type hostMemory struct {
	table, shared            ir.Addr
	in, out                  [NumSlots]vector
	helper, discarded, emits vector
}

// newHost binds zeroed buffers and images to all that s uses.
func newHost(t testing.TB, s *Shader) *host {
	h := &host{Shader: s, table: make(Table, s.TableWords), mem: &hostMemory{}}
	h.images, h.samplers = make([]texture.ImageState, s.NumImages), make([]texture.SamplerState, s.NumSamplers)
	h.mem.table, h.mem.shared = ir.SliceAddr(h.table), ir.SliceAddr(guarded(t, s.SharedSize/4))
	for lane := range lanes {
		h.mem.in[SlotLocalIndex][lane], h.mem.in[SlotInvocationID][lane] = uint32(lane), uint32(lane)
	}
	for i := range s.Bindings {
		b := &s.Bindings[i]
		for element := range b.Count {
			if b.Kind <= StorageBuffer {
				h.bind(b.Binding, element, make([]uint32, b.MinSize/4))
			} else {
				h.bindImage(t, b, element, [...]format.Format{format.RGBA8UNorm, format.R32SInt, format.R32UInt}[b.Texel], nil)
			}
		}
	}
	return h
}

// guarded returns n zero words that end at a guard page.
func guarded(t testing.TB, n int) []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(irtest.Guarded(t, 4*max(n, 1), true)))), n)
}

func bytesOf(words []uint32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words))
}

// bind sets an element of the buffers with a binding number, if they fit.
func (h *host) bind(binding, element int, words []uint32) {
	h.keep = append(h.keep, words)
	for i := range h.Bindings {
		if b := &h.Bindings[i]; b.Binding == binding && b.Kind <= StorageBuffer && element < b.Count && 4*len(words) >= b.MinSize {
			h.table.SetBuffer(b, element, bytesOf(words))
		}
	}
}

// bindImage binds an image that is 4 texels along each axis, and returns its memory, which starts with texels.
func (h *host) bindImage(t testing.TB, b *Binding, element int, f format.Format, texels []uint32) []uint32 {
	kinds := [...][2]texture.Kind{
		{texture.Kind1D, texture.Kind1DArray}, {texture.Kind2D, texture.Kind2DArray},
		{texture.Kind3D, texture.Kind3D}, {texture.KindCube, texture.KindCubeArray},
	}[b.Dim]
	view := texture.View{Kind: kinds[0], Format: f, Width: 4, Height: 4, Depth: [...]int{1, 1, 4, 6}[b.Dim]}
	if b.Arrayed {
		view.Kind = kinds[1]
	}
	if b.Dim == Dim1D {
		view.Height = 1
	}
	size, err := view.Pack(1)
	check(t, err)
	pix := guarded(t, size/4)
	copy(pix, texels)
	view.Pix = bytesOf(pix)
	h.bindView(t, b, element, &view, texture.SamplerInfo{})
	return pix
}

func (h *host) bindView(t testing.TB, b *Binding, element int, view *texture.View, info texture.SamplerInfo) {
	var err error
	image, sampler := new(texture.Image), new(texture.Sampler)
	h.keep = append(h.keep, image, sampler)
	if b.Kind != Sampler {
		h.images[b.FirstImage+element], err = view.Describe(image)
		check(t, err)
	}
	if b.Kind == Sampler || b.Kind == CombinedImage {
		h.samplers[b.FirstSampler+element], err = info.Describe(sampler)
		check(t, err)
	}
	h.table.SetImage(b, element, image, sampler)
}

func (h *host) build() *ir.Func {
	b := ir.NewBuilder(h.Stage.String(), lanes)
	arg, zero := b.Arg(), b.I(0)
	field := func(offset uintptr, slot Slot) ir.Ptr { return arg.At(int(offset) + 4*lanes*int(slot)) }
	in, out := unsafe.Offsetof(h.mem.in), unsafe.Offsetof(h.mem.out)
	offsets := func(vertex ir.I32) ir.I32 {
		if !vertex.Valid() {
			return zero
		}
		return vertex.MinU(b.I(lanes - 1)).ShlN(2)
	}
	storeOutputs := func(outputs *Outputs) {
		for _, port := range h.Outputs {
			field(out, port.Slot).StoreLanes(0, outputs[port.Slot])
		}
	}
	result := h.Emit(b, &Env{
		Table: arg.Const().LoadPtr(int(unsafe.Offsetof(h.mem.table))), Images: h.images, Samplers: h.samplers,
		Shared: arg.Const().LoadPtr(int(unsafe.Offsetof(h.mem.shared))),
		Live:   field(unsafe.Offsetof(h.mem.helper), 0).LoadLanes(0).Eq(zero),
		Input: func(slot Slot, vertex ir.I32) ir.I32 {
			if h.Input(slot) == nil || h.Input(slot).PerVertex != vertex.Valid() {
				panic("the shader reads an input that it does not list: " + slot.String())
			} else if !vertex.Valid() {
				return field(in, slot).LoadLanes(0)
			}
			return field(in, slot).Gather(offsets(vertex), 4)
		},
		Interpolate: func(slot Slot, at Place) ir.F32 {
			return field(in, slot).LoadLanes(0).AsF32().Add(b.F(float32(at.Sampling)))
		},
		LoadOutput:  func(slot Slot, vertex ir.I32) ir.I32 { return field(out, slot).Gather(offsets(vertex), 4) },
		StoreOutput: func(slot Slot, vertex, value ir.I32) { field(out, slot).Scatter(offsets(vertex), value, 4) },
		EmitVertex: func(outputs *Outputs) {
			emits := field(unsafe.Offsetof(h.mem.emits), 0)
			emits.StoreLanes(0, emits.LoadLanes(0).AddN(1))
			storeOutputs(outputs)
		},
		EndPrimitive: func() {},
		Barrier:      func() {},
	})
	if h.Stage != Geometry && h.Stage != TessControl {
		storeOutputs(&result.Outputs)
	}
	field(unsafe.Offsetof(h.mem.discarded), 0).StoreLanes(0, result.Discarded.Select(b.I(1), zero))
	return b.Finish()
}

func (h *host) compile(t testing.TB, isa jit.ISA) *jit.Routine {
	t.Helper()
	fn := h.build()
	check(t, ir.Check(fn))
	routine, err := jit.Compile(isa, fn)
	check(t, err)
	return routine
}

func (h *host) run(t testing.TB, isa jit.ISA) {
	t.Helper()
	h.compile(t, isa).Run(new(jit.Frame), unsafe.Pointer(h.mem), nil)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var stageOfSuffix = map[string]Stage{".vert": Vertex, ".tesc": TessControl, ".tese": TessEval, ".geom": Geometry, ".frag": Fragment, ".comp": Compute}

func readModule(t testing.TB, name string) []byte {
	t.Helper()
	code, err := os.ReadFile(filepath.Join("testdata", name+".spv"))
	check(t, err)
	return code
}

// eachBuild runs test on a shader of testdata, as glslang emits it and as spirv-opt does, for every back end.
func eachBuild(t *testing.T, source string, constants map[uint32]uint32, test func(t *testing.T, h *host, run func())) {
	for _, name := range []string{source, source + ".opt"} {
		s, err := Load(readModule(t, name), stageOfSuffix[filepath.Ext(source)], "", constants)
		check(t, err)
		for _, isa := range jit.Available() {
			t.Run(name+"/"+isa.String(), func(t *testing.T) {
				h := newHost(t, s)
				test(t, h, func() { h.run(t, isa) })
			})
		}
	}
}
