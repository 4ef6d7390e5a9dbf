package raster

import (
	"image"
	"math"
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
)

// A Viewport maps clip space to pixels, as Vulkan's does: Height may be negative, and Near beyond Far.
// Nothing is drawn outside the viewport or its Scissor.
type Viewport struct {
	X, Y, Width, Height, Near, Far float32
	Scissor                        image.Rectangle
}

// Viewports is a draw's viewports as routines read them. It never changes. Draws that have the same
// viewports should share one value: only those are set up together.
type Viewports struct {
	views [MaxViewports]view
}

type view struct {
	scale, offset [2]float32 // to sub-pixels
	zScale, near  float32
	zMin, zMax    float32
	lo, hi        [2]int32 // the first and last pixel that may be drawn
}

// NewViewports prepares 1 to MaxViewports viewports for a target of the given size.
// A primitive's viewport index is taken modulo MaxViewports, and one beyond the list means the first.
func NewViewports(list []Viewport, width, height int) *Viewports {
	v := new(Viewports)
	for i := range v.views {
		if i < len(list) {
			v.views[i] = newView(list[i], image.Rect(0, 0, width, height))
		} else {
			v.views[i] = v.views[0]
		}
	}
	return v
}

// Addr returns the address that Layout.EmitVertex wants.
func (v *Viewports) Addr() unsafe.Pointer { return unsafe.Pointer(v) }

func newView(p Viewport, target image.Rectangle) view {
	// A pixel belongs to the viewport if its centre does.
	pixel := func(edge float32) int {
		if !(edge > 0) {
			return 0
		}
		return int(math.Ceil(float64(min(edge, MaxSize)) - 0.5))
	}
	r := image.Rect(pixel(p.X), pixel(p.Y), pixel(p.X+p.Width), pixel(p.Y+p.Height)).Intersect(p.Scissor).Intersect(target)
	sx, sy := float32(p.Width*(subPixels/2)), float32(p.Height*(subPixels/2))
	return view{
		scale:  [2]float32{sx, sy},
		offset: [2]float32{float32(p.X*subPixels) + sx, float32(p.Y*subPixels) + sy},
		zScale: p.Far - p.Near, near: p.Near,
		zMin: min(p.Near, p.Far), zMax: max(p.Near, p.Far),
		lo: [2]int32{int32(r.Min.X), int32(r.Min.Y)},
		hi: [2]int32{int32(r.Max.X - 1), int32(r.Max.Y - 1)},
	}
}

// viewValues is a view in a routine.
type viewValues struct {
	scale, offset            [2]ir.F32
	zScale, near, zMin, zMax ir.F32
	lo, hi                   [2]ir.I32
}

// loadView emits the loads of each lane's view. Without an index, all lanes have the first.
func loadView(views ir.Ptr, index ir.I32) viewValues {
	const size = int(unsafe.Sizeof(view{}))
	views = views.Const()
	word := func(off uintptr) ir.I32 { return views.LoadI(int(off)) }
	number := func(off uintptr) ir.F32 { return views.LoadF(int(off)) }
	if index.Valid() {
		row := views.Row(index.AndN(MaxViewports-1).MulN(size), size/4)
		word = func(off uintptr) ir.I32 { return row[off/4] }
		number = func(off uintptr) ir.F32 { return word(off).AsF32() }
	}
	var at view
	v := viewValues{
		zScale: number(unsafe.Offsetof(at.zScale)), near: number(unsafe.Offsetof(at.near)),
		zMin: number(unsafe.Offsetof(at.zMin)), zMax: number(unsafe.Offsetof(at.zMax)),
	}
	for i := range uintptr(2) {
		v.scale[i], v.offset[i] = number(unsafe.Offsetof(at.scale)+4*i), number(unsafe.Offsetof(at.offset)+4*i)
		v.lo[i], v.hi[i] = word(unsafe.Offsetof(at.lo)+4*i), word(unsafe.Offsetof(at.hi)+4*i)
	}
	return v
}
