package stages

import (
	"slices"
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/alu"
	"github.com/kiln/kiln/stages/internal/prog"
	"github.com/kiln/kiln/stages/internal/spv"
	"github.com/kiln/kiln/stages/texture"
)

// eachUnit runs body for the image, and the sampler if there is one, that r names in each lane.
// It returns the first n of body's results.
func (e *emitter) eachUnit(r reference, n int, body func(u texture.Unit) []ir.I32) []ir.I32 {
	var u texture.Unit
	bind := func(r reference, then func() []ir.I32) []ir.I32 {
		b := r.global.binding
		states := func(element int) (u texture.Unit) {
			if b.Kind != Sampler {
				u.ImageState = e.env.Images[b.FirstImage+element]
			}
			if b.Kind == Sampler || b.Kind == CombinedImage {
				u.SamplerState = e.env.Samplers[b.FirstSampler+element]
			}
			return u
		}
		return e.eachElement(r, n, func(element int) any { return states(element) }, func(example int, entry ir.Ptr) []ir.I32 {
			var d imageDescriptor
			if b.Kind != Sampler {
				u.Image, u.ImageState = entry.LoadPtr(int(unsafe.Offsetof(d.image))).Const(), states(example).ImageState
			}
			if b.Kind == Sampler || b.Kind == CombinedImage {
				u.Sampler, u.SamplerState = entry.LoadPtr(int(unsafe.Offsetof(d.sampler))).Const(), states(example).SamplerState
			}
			for like := b; b.Kind == CombinedImage && e.env.Images[like.FirstImage].LikeLast; {
				like = like.last
				entry := e.table.At(8 * like.word)
				u.Layout, u.Sampler = entry.LoadPtr(int(unsafe.Offsetof(d.image))), entry.LoadPtr(int(unsafe.Offsetof(d.sampler)))
			}
			return then()
		})
	}
	use := func() []ir.I32 {
		words := body(u)
		for len(words) < n {
			words = append(words, e.b.I(0))
		}
		return words[:n]
	}
	if r.sampler == nil {
		return bind(r, use)
	}
	return bind(r, func() []ir.I32 { return bind(*r.sampler, use) })
}

func (e *emitter) getFloat(v *prog.Value) ir.F32 {
	if v == nil {
		return ir.F32{}
	}
	return e.get(v)[0].F()
}

func (e *emitter) getFloats(v *prog.Value) []ir.F32 {
	if v == nil {
		return nil
	}
	return convert(e.get(v), alu.Scalar.F)
}

func (e *emitter) getInts(v *prog.Value) []ir.I32 {
	if v == nil {
		return nil
	}
	return convert(e.get(v), alu.Scalar.I)
}

func (e *emitter) image(v *prog.Value) []alu.Scalar {
	b, image, r := e.b, v.Args[0].Type.Image(), e.reference(v.Args[0])
	// Only an image's first use prefetches, as the later ones are mostly near it.
	ahead := e.Stage == Fragment && e.loops == 0 && v.Op <= spv.OpImageFetch && !e.prefetched[r.global]
	if ahead {
		e.prefetched[r.global] = true
	}
	return typed(v.Type, e.eachUnit(r, v.Type.Words, func(u texture.Unit) []ir.I32 {
		u.Ahead = ahead
		switch v.Op {
		case spv.OpImageQuerySize:
			return u.Size(b, b.I(0))
		case spv.OpImageQuerySizeLod:
			return u.Size(b, e.getInt(v.Args[1]))
		case spv.OpImageQueryLevels:
			return []ir.I32{u.Levels(b)}
		case spv.OpImageQuerySamples:
			return []ir.I32{u.Samples(b)}
		case spv.OpImageQueryLod:
			lod := u.QueryLod(b, e.getFloats(v.Args[1])[:image.Axes()])
			return convert(lod[:], ir.F32.Bits)
		case spv.OpImageFetch, spv.OpImageRead, spv.OpImageWrite:
			return e.texel(u, image, v.ImageOperands())
		}
		return e.sample(u, image, v.ImageOperands())
	}), alu.FromBits)
}

func (e *emitter) sample(u texture.Unit, image prog.ImageType, o prog.ImageOperands) []ir.I32 {
	coord := e.getFloats(o.Coord)
	op := texture.Operands{
		Coord: coord[:image.Coords()], Dref: e.getFloat(o.Dref), Lod: e.getFloat(o.Lod), Bias: e.getFloat(o.Bias),
		MinLod: e.getFloat(o.MinLod), DX: e.getFloats(o.DX), DY: e.getFloats(o.DY), Offset: e.getInts(o.Offset),
	}
	if o.Projective {
		op.Proj = coord[image.Coords()]
	}
	if o.Implicit && e.Stage != Fragment {
		op.Lod = e.b.F(0)
	}
	if !o.Gathers {
		texel := u.Sample(e.b, op)
		return texel[:]
	}
	channel := 0
	if o.Component != nil {
		channel = int(o.Component.Const[0])
	}
	texels := u.Gather(e.b, op, channel, slices.Collect(slices.Chunk(e.getInts(o.Offsets), 2)))
	return texels[:]
}

// texel emits a fetch, a read or a write.
func (e *emitter) texel(u texture.Unit, image prog.ImageType, o prog.ImageOperands) []ir.I32 {
	coord, sample := e.getInts(o.Coord)[:image.TexelCoords()], e.getInt(o.Sample)
	for i, offset := range e.getInts(o.Offset) {
		coord[i] = coord[i].Add(offset)
	}
	var texel [4]ir.I32
	switch {
	case o.Texel != nil:
		copy(texel[:], convert(e.get(o.Texel), alu.Scalar.Bits))
		e.b.If(e.live(), func() { u.Store(e.b, coord, sample, texel) })
	case image.Storage:
		texel = u.Load(e.b, coord, sample)
	default:
		texel = u.Fetch(e.b, coord, e.getInt(o.Lod), sample)
	}
	return texel[:]
}

// updateTexel runs an atomic instruction on the texel that r points to.
func (e *emitter) updateTexel(r reference, update func(location) []ir.I32) []ir.I32 {
	return e.eachUnit(r, 1, func(u texture.Unit) []ir.I32 {
		if u.ImageState.Format.Size() != 4 {
			return nil
		}
		var at location
		at.base, at.offsets, at.inside = u.Texel(e.b, r.coord, r.sample)
		return update(at)
	})
}
