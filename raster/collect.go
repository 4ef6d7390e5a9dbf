package raster

import (
	"unsafe"

	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
)

// maxCollected is reached when every sample of every quad shows another primitive.
const maxCollected = tilePixels * 4 * MaxSamples

// The collect routine lists the fragments that the visible planes name, once for each primitive in a pixel
// or quad, and clears those planes.
type collectKey struct {
	samples int
	by      listing
}

func (k collectKey) build(jit.ISA) *ir.Func {
	var a *tileArgs
	b := ir.NewBuilder("collect", blockPixels)
	arg := b.Arg()
	in := fields{arg.Const()}
	listed, none := ir.NewVar(b.I(0)), b.I(0)
	b.ShortFor(b.I(0), b.I(tilePixels), blockPixels, func(index ir.I32) {
		at := in.ptr(unsafe.Offsetof(a.planes)).Add(index.ShlN(2))
		left := make([]ir.Var[ir.I32], k.samples)
		for s := range left {
			left[s] = ir.NewVar(block{at}.load(visiblePlane + s))
			at.StoreLanes((visiblePlane+s)*planeStride, none)
		}
		// Each turn lists the highest record that is left in each pixel or quad.
		turn := func() {
			chosen := left[0].Get()
			for _, v := range left[1:] {
				chosen = chosen.MaxU(v.Get())
			}
			if k.by == byQuad {
				chosen = overQuad(chosen, ir.I32.MaxU)
			}
			fragments := chosen.Or(index).Or(b.Lane())
			for s, v := range left {
				shows := v.Get().Eq(chosen)
				fragments = shows.Select(fragments.Or(b.I(1<<(coverShift+s))), fragments)
				v.Set(shows.Select(none, v.Get()))
			}
			// Listed by quad, the lanes of a quad already agree.
			listFragments(b, in.ptr(unsafe.Offsetof(a.list)), listed, fragments, chosen.Ne(none), byPixel)
		}
		if k.samples == 1 && k.by == byPixel {
			turn()
			return
		}
		b.ShortLoop(func(done ir.Label) {
			turn()
			rest := none
			for _, v := range left {
				rest = rest.Or(v.Get())
			}
			b.BreakIf(done, rest.Eq(none).All())
		})
	})
	arg.StoreI(int(unsafe.Offsetof(a.listed)), listed.Get())
	return b.Finish()
}

// splitArgs is the argument of the split routine, which moves the fragments from pivot up to another list.
// Both lists keep their order, and need room for a vector beyond their ends.
type splitArgs struct {
	low, high    ir.Addr
	count, pivot uint32
	sides        [2]struct{ count, least, most uint32 } // results, for low and high
}

type splitKey struct{}

func (splitKey) build(isa jit.ISA) *ir.Func {
	var a *splitArgs
	b := ir.NewBuilder("split", isa.Lanes())
	arg := b.Arg()
	in := fields{arg.Const()}
	lists := [2]ir.Ptr{in.ptr(unsafe.Offsetof(a.low)), in.ptr(unsafe.Offsetof(a.high))}
	var count, least, most [2]ir.Var[ir.I32]
	for i := range lists {
		count[i], least[i], most[i] = ir.NewVar(b.I(0)), ir.NewVar(b.I(-1)), ir.NewVar(b.I(0))
	}
	total := in.int(unsafe.Offsetof(a.count))
	b.ShortFor(b.I(0), total, b.Lanes(), func(at ir.I32) {
		v := lists[0].Add(at.ShlN(2)).LoadLanes(0)
		present, high := b.Lane().Lt(total.Sub(at)), v.GeU(in.int(unsafe.Offsetof(a.pivot)))
		for i, live := range [2]ir.Mask{present.AndNot(high), present.And(high)} {
			listFragments(b, lists[i], count[i], v, live, byPixel)
			least[i].Set(live.Select(least[i].Get().MinU(v), least[i].Get()))
			most[i].Set(live.Select(most[i].Get().MaxU(v), most[i].Get()))
		}
	})
	overAll := func(x ir.I32, op func(a, b ir.I32) ir.I32) ir.I32 {
		for step := 4; step < b.Lanes(); step *= 2 {
			x = op(x, x.Shuffle(b.PerLane(func(lane int) int32 { return int32(lane ^ step) })))
		}
		return overQuad(x, op).Extract(b.I(0))
	}
	for i := range lists {
		side := arg.At(int(unsafe.Offsetof(a.sides)) + i*int(unsafe.Sizeof(a.sides[0])))
		side.StoreI(int(unsafe.Offsetof(a.sides[0].count)), count[i].Get())
		side.StoreI(int(unsafe.Offsetof(a.sides[0].least)), overAll(least[i].Get(), ir.I32.MinU))
		side.StoreI(int(unsafe.Offsetof(a.sides[0].most)), overAll(most[i].Get(), ir.I32.MaxU))
	}
	return b.Finish()
}
