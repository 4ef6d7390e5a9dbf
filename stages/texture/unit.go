package texture

import (
	"cmp"
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
)

// Unit is an image, and perhaps a sampler, as a routine sees them. Its methods emit the image
// instructions. They return a texel as four words, with float channels as their bits.
//
// An operand that is the zero handle is absent, and a coordinate that is missing counts as 0.
type Unit struct {
	Image        ir.Ptr // to an Image
	Layout       ir.Ptr // to an Image with the SameLayout, so that units can share their arithmetic; or absent
	Sampler      ir.Ptr // to a Sampler; only Sample, Gather and QueryLod use it
	ImageState   ImageState
	SamplerState SamplerState
	// Ahead asks Sample and Fetch to prefetch for the pixels below. It suits lanes that are mostly quads of a tile.
	Ahead bool
}

// The descriptors' layouts, for unsafe.Offsetof.
var (
	anImage  layout
	aSampler Sampler
)

func (u Unit) layout() ir.Ptr {
	return cmp.Or(u.Layout, u.Image).Const().At(int(unsafe.Offsetof(Image{}.layout)))
}

// imageI and imageF load element i of a field of the image's descriptor.
func (u Unit) imageI(field uintptr, i int) ir.I32 { return u.layout().LoadI(int(field) + 4*i) }
func (u Unit) imageF(field uintptr, i int) ir.F32 { return u.layout().LoadF(int(field) + 4*i) }
func (u Unit) samplerI(field uintptr) ir.I32      { return u.Sampler.Const().LoadI(int(field)) }
func (u Unit) samplerF(field uintptr) ir.F32      { return u.Sampler.Const().LoadF(int(field)) }
func (u Unit) pix() ir.Ptr                        { return u.Image.Const().LoadPtr(int(unsafe.Offsetof(Image{}.pix))) }

// level is the size and place of one mip level, which may differ from lane to lane.
type level struct {
	extent, last   [3]ir.I32
	extentF, lastF [3]ir.F32
	offset         ir.I32
	stride         [3]ir.I32 // bytes from a texel to the next along each axis
}

// level describes level l, which must exist.
func (u Unit) level(b *ir.Builder, l ir.I32) *level {
	n, known := l.Const()
	first := known && n == 0
	entry := func(table uintptr) ir.I32 {
		p := u.layout().At(int(table))
		if first {
			return p.LoadI(0)
		}
		return p.Lookup(l)
	}
	kind := u.ImageState.Kind
	lv := &level{offset: entry(unsafe.Offsetof(anImage.offset))}
	lv.stride[0] = b.I(int32(u.ImageState.Format.Size()))
	for a := range 3 {
		if a >= kind.axes() && (a < 2 || !kind.layered()) {
			continue
		}
		if a > 0 {
			lv.stride[a] = entry(unsafe.Offsetof(anImage.stride) + uintptr(a-1)*unsafe.Sizeof(anImage.stride[0]))
		}
		lv.extent[a] = u.imageI(unsafe.Offsetof(anImage.extent), a)
		if first || a >= kind.axes() {
			lv.last[a] = u.imageI(unsafe.Offsetof(anImage.last), a)
			lv.extentF[a] = u.imageF(unsafe.Offsetof(anImage.extentF), a)
			lv.lastF[a] = u.imageF(unsafe.Offsetof(anImage.lastF), a)
			continue
		}
		if a == 1 && kind.Cube() {
			lv.extent[1], lv.last[1], lv.extentF[1], lv.lastF[1] = lv.extent[0], lv.last[0], lv.extentF[0], lv.lastF[0]
			continue
		}
		lv.extent[a] = lv.extent[a].Shr(l).Max(b.I(1))
		lv.last[a] = lv.extent[a].AddN(-1)
		lv.extentF[a] = lv.extent[a].Float()
		lv.lastF[a] = lv.extentF[a].Sub(b.F(1))
	}
	return lv
}

// safeLevel describes level l, or the last one if l does not exist.
func (u Unit) safeLevel(b *ir.Builder, l ir.I32) *level {
	if !l.Valid() || !u.ImageState.Mipped {
		return u.level(b, b.I(0))
	}
	if n, known := l.Const(); !known || n != 0 {
		l = l.MinU(u.imageI(unsafe.Offsetof(anImage.lastLevel), 0))
	}
	return u.level(b, l)
}

// Size returns the extent of a level along each of the image's axes, then the number of layers
// (or cubes) if it has them. A level that does not exist has the size of the last.
func (u Unit) Size(b *ir.Builder, level ir.I32) []ir.I32 {
	kind, lv := u.ImageState.Kind, u.safeLevel(b, level)
	size := append([]ir.I32(nil), lv.extent[:kind.axes()]...)
	if side := u.ImageState.Side; side > 0 {
		for a := range size[:min(len(size), 2)] {
			size[a] = b.I(int32(side)) // so that the distance between the taps of a kernel is a constant
		}
	}
	if kind.Arrayed() {
		size = append(size, u.imageF(unsafe.Offsetof(anImage.lastLayerF), 0).Int().AddN(1))
	}
	return size
}

// Levels returns the number of mip levels.
func (u Unit) Levels(*ir.Builder) ir.I32 { return u.imageI(unsafe.Offsetof(anImage.levels), 0) }

// Samples returns the number of samples.
func (u Unit) Samples(*ir.Builder) ir.I32 { return u.imageI(unsafe.Offsetof(anImage.samples), 0) }

// locate returns the byte offset of a texel, or 0 where it lies outside the image.
func (u Unit) locate(b *ir.Builder, coord []ir.I32, level, sample ir.I32) (offsets ir.I32, inside ir.Mask) {
	kind, lv := u.ImageState.Kind, u.safeLevel(b, level)
	offsets, inside = lv.offset, b.Bool(true)
	if level.Valid() {
		if n, known := level.Const(); !known || n != 0 {
			inside = level.LtU(u.Levels(b))
		}
	}
	for i, x := range coord {
		a := i
		if i == kind.axes() && kind.layered() {
			a = 2
		} else if i >= kind.axes() {
			break
		}
		offsets, inside = offsets.Add(x.Mul(lv.stride[a])), inside.And(x.LtU(lv.extent[a]))
	}
	if sample.Valid() {
		offsets = offsets.Add(sample.Mul(u.imageI(unsafe.Offsetof(anImage.sampleStride), 0)))
		inside = inside.And(sample.LtU(u.Samples(b)))
	}
	return inside.Select(offsets, b.I(0)), inside
}

// Fetch reads one texel of an image that nothing writes while the routine runs.
// A cube's faces count as layers, as they do for Load, Store and Texel.
func (u Unit) Fetch(b *ir.Builder, coord []ir.I32, level, sample ir.I32) [4]ir.I32 {
	return u.read(b, coord, level, sample, func(offsets ir.I32) []ir.I32 { return u.ImageState.Format.Load(b, u.pix().Const(), offsets) })
}

// Load reads one texel of a storage image.
func (u Unit) Load(b *ir.Builder, coord []ir.I32, sample ir.I32) [4]ir.I32 {
	return u.read(b, coord, ir.I32{}, sample, func(offsets ir.I32) []ir.I32 {
		if f := u.ImageState.Format; f.Size() != 4 {
			return f.Load(b, u.pix(), offsets)
		}
		return []ir.I32{u.pix().GatherRuns(offsets)}
	})
}

func (u Unit) read(b *ir.Builder, coord []ir.I32, level, sample ir.I32, load func(offsets ir.I32) []ir.I32) [4]ir.I32 {
	offsets, inside := u.locate(b, coord, level, sample)
	u.prefetchBelow(b, offsets)
	words := load(offsets)
	for i, w := range words {
		words[i] = inside.Select(w, b.I(0))
	}
	return u.ImageState.Format.Unpack(b, words)
}

// Store writes one texel of a storage image from each active lane. Absent channels are written as 0.
func (u Unit) Store(b *ir.Builder, coord []ir.I32, sample ir.I32, texel [4]ir.I32) {
	pix, offsets, inside := u.Texel(b, coord, sample)
	words := u.ImageState.Format.Pack(b, texel)
	b.If(inside, func() {
		if f := u.ImageState.Format; f.Size() != 4 {
			f.Store(b, pix, offsets, words)
		} else {
			pix.ScatterRuns(offsets, words[0])
		}
	})
}

// Texel returns the address of a texel of a storage image, for an atomic operation, which only the
// lanes that are inside may perform.
func (u Unit) Texel(b *ir.Builder, coord []ir.I32, sample ir.I32) (pix ir.Ptr, offsets ir.I32, inside ir.Mask) {
	offsets, inside = u.locate(b, coord, ir.I32{}, sample)
	return u.pix(), offsets, inside
}
