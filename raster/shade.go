package raster

import (
	"slices"
	"unsafe"

	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
)

// maxShadeLanes is the most lanes that a shade routine has. A list is padded to a multiple of it with helpers.
const maxShadeLanes = 64

type shadeKey struct {
	shader          any
	traits          Traits
	layout          Layout
	shape           Kind
	targets         Targets
	tests           testKey
	late            bool // the tests are run here
	blend           [MaxTargets]Blend
	alphaToCoverage bool
	listing         listing
}

type emitter = func(*ir.Builder, *Fragment) (Outputs, error)

func (k shadeKey) lazy(cache *jit.Cache, emit emitter) *jit.Lazy {
	return cache.Lazy(k, func() (*ir.Func, error) { return k.build(cache.ISA(), emit) })
}

// shadeLanes returns the routine's width. A shader is a long chain of dependent instructions, and the processor
// cannot see from one vector to the next, so several go through it side by side. That is worth the spills.
func shadeLanes(isa jit.ISA) int {
	if isa == jit.Portable {
		return maxShadeLanes
	}
	return min(4*isa.Lanes(), 32)
}

func (k *shadeKey) build(isa jit.ISA, emit emitter) (*ir.Func, error) {
	var a *tileArgs
	var err error
	b := ir.NewBuilder([...]string{byQuad: "fragment", byPixel: "fragment.pixels"}[k.listing], shadeLanes(isa))
	arg := b.Arg()
	in := fields{arg.Const()}
	passed := ir.NewVar(b.I(0))
	b.For(b.I(0), in.int(unsafe.Offsetof(a.listed)).ShlN(2), 4*b.Lanes(), func(at ir.I32) {
		f := k.newFragment(b, in, in.ptr(unsafe.Offsetof(a.list)).Add(at))
		shade := func() {
			var out Outputs
			if out, err = emit(b, f); err == nil {
				f.merge(&out, passed)
			}
		}
		covered := f.word.AndN(coverMask).ShrN(coverShift)
		if !k.traits.PerSample {
			f.sample, f.covered = b.I(0), covered
			shade()
			return
		}
		b.ShortFor(b.I(0), b.I(int32(k.targets.Samples)), 1, func(sample ir.I32) {
			f.sample, f.covered = sample, covered.And(b.I(1).Shl(sample))
			b.If(f.Live().Any(), func() {
				f.here = f.AtSample(sample)
				shade()
			})
		})
	})
	if err != nil {
		return nil, err
	}
	arg.StoreI(int(unsafe.Offsetof(a.passed)), passed.Get())
	return b.Finish(), nil
}

// pixels returns access to the planes at the fragments' pixels. With distinct, only the list's padding repeats a quad.
func (f *Fragment) pixels(distinct bool) pixels {
	var a *tileArgs
	list, planes := f.list, f.in.ptr(unsafe.Offsetof(a.planes))
	if f.k.listing == byPixel {
		return scattered{f.b, planes, list.LoadLanes(0).AndN(indexMask).ShlN(2)}
	}
	at := make([]ir.Ptr, f.b.Lanes()/4)
	for q := range at {
		at[q] = planes.Add(list.LoadI(q * quadBytes).AndN(indexMask).ShlN(2))
	}
	return quads{f.b, at, distinct}
}

// survivors returns, for each sample, the lanes that the shader has left it in.
func (f *Fragment) survivors(out *Outputs) []ir.Mask {
	b, samples := f.b, f.k.targets.Samples
	covered := f.covered
	if out.SampleMask.Valid() {
		covered = covered.And(out.SampleMask)
	}
	live := make([]ir.Mask, samples)
	for s := range live {
		live[s] = hasBit(b, covered, s)
		if covered == f.covered && !f.k.traits.PerSample {
			live[s] = hasBit(b, f.word, coverShift+s)
		}
		if out.Discarded.Valid() {
			live[s] = live[s].AndNot(out.Discarded)
		}
		if alpha := out.Color[0][3]; f.k.alphaToCoverage && alpha.Valid() {
			live[s] = live[s].And(alpha.AsF32().Ge(b.F((float32(s) + 0.5) / float32(samples))))
		}
	}
	return live
}

// merge emits what follows the shader: the late tests, blending and the stores.
func (f *Fragment) merge(out *Outputs, passed ir.Var[ir.I32]) {
	b, k, live := f.b, f.k, f.survivors(out)
	switch {
	case k.listing == byPixel:
		f.write(out, f.pixels(false), live, passed)
	case !k.late && k.opaque():
		f.overwrite(out, live)
	default:
		b.IfElse(f.onePrimitive, func() { f.write(out, f.pixels(true), live, passed) }, func() { f.writeInTurns(out, live, passed) })
	}
}

// overwrite emits the stores of quads whose targets are not read.
func (f *Fragment) overwrite(out *Outputs, live []ir.Mask) {
	b, k, at := f.b, f.k, f.pixels(false)
	var words [MaxTargets][]ir.I32
	for target, blend := range k.blend {
		if format := k.targets.Color[target]; blend.Write != 0 {
			words[target] = format.Pack(b, completed(b, format, out.Color[target]))
		}
	}
	store := func(live []ir.Mask) func() {
		return func() {
			for target, words := range words {
				for i := range len(live) * len(words) {
					at.store(k.targets.colorPlane(target)+i, words[i%len(words)], live[i/len(words)])
				}
			}
		}
	}
	whole := b.Bool(true)
	for _, m := range live {
		whole = whole.And(m)
	}
	b.IfElse(whole.All(), store(slices.Repeat([]ir.Mask{b.Bool(true)}, len(live))), store(live))
}

// writeInTurns serves a vector in which two lanes may have the same pixel. The second must then see what the
// first wrote, so the quads take turns.
func (f *Fragment) writeInTurns(out *Outputs, live []ir.Mask, passed ir.Var[ir.I32]) {
	b, at := f.b, f.pixels(false)
	inTurns := f.sharePixels(anyOf(live))
	quad := b.Lane().ShrN(2).And(inTurns.Select(b.I(-1), b.I(0)))
	b.ShortFor(b.I(0), inTurns.Select(b.I(int32(b.Lanes()/4)), b.I(1)), 1, func(turn ir.I32) {
		now := make([]ir.Mask, len(live))
		for s := range now {
			now[s] = live[s].And(quad.Eq(turn))
		}
		f.write(out, at, now, passed)
	})
}

// write emits the tests, blending and stores of each sample's live lanes.
func (f *Fragment) write(out *Outputs, at pixels, samples []ir.Mask, passed ir.Var[ir.I32]) {
	var a *tileArgs
	b, k, values := f.b, f.k, f.in.at(unsafe.Offsetof(a.values))
	for s, live := range samples {
		if k.late {
			z := out.Depth
			if !z.Valid() {
				z = depthAt(b, f.g.z, f.x, f.y, k.targets.Samples, s)
			}
			live = k.tests.run(b, at, values, s, f.depthRange(out.Depth.Valid()).clamp(z), f.tag.Bits(), live)
			if k.tests.counted {
				passed.Set(passed.Get().Add(live.Count()))
			}
		}
		for target, blend := range k.blend {
			if blend.Write != 0 {
				format := k.targets.Color[target]
				blend.emit(b, at, values, format, k.targets.colorPlane(target)+s*format.Words(), out.Color[target], out.Second, live)
			}
		}
	}
}

// opaque reports whether no target's contents are read.
func (k *shadeKey) opaque() bool {
	for i, blend := range k.blend {
		if blend.Enable || blend.Write != 0 && blend.Write != channelsOf(k.targets.Color[i]) {
			return false
		}
	}
	return true
}

// sharePixels returns whether any two live lanes have the same pixel.
func (f *Fragment) sharePixels(live ir.Mask) ir.Mask {
	b := f.b
	pixel := live.Select(f.word.AndN(indexMask), b.Lane().Not())
	same := b.Bool(false)
	for step := 4; step <= b.Lanes()/2; step += 4 {
		same = same.Or(pixel.Eq(pixel.Shuffle(b.PerLane(func(lane int) int32 { return int32((lane + step) % b.Lanes()) }))))
	}
	return same.Any()
}
