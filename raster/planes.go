package raster

import (
	"slices"

	"github.com/kiln/kiln/jit/ir"
)

// A tile is a stack of planes, each with one word for each pixel. A plane is blocks of 4x4 pixels in rows, and a
// block is four quads, so a pixel's index has these bits of x and y:
//
//	y5 y4 y3 y2  x5 x4 x3 x2  y1 x1 y0 x0
const (
	tileBits    = 6
	tileSize    = 1 << tileBits
	tilePixels  = tileSize * tileSize
	blockSize   = 4
	blockPixels = blockSize * blockSize
	blockBytes  = 4 * blockPixels
	quadBytes   = 16
	planeBytes  = 4 * tilePixels
	// Planes lie a little more than a power of two apart, so that a pixel's words fall in different sets of the cache.
	planeStride = planeBytes + 5*blockBytes
)

// The first plane of each kind. There is one for each sample; a colour target has one for each word of each sample.
const (
	visiblePlane = 0 // the record of the opaque primitive that is to be shaded, as in a fragment; or zero
	depthPlane   = visiblePlane + MaxSamples
	stencilPlane = depthPlane + MaxSamples
	rankPlane    = stencilPlane + MaxSamples
	colorPlanes  = rankPlane + MaxSamples
)

// colorPlane returns the first plane of a colour target, or with MaxTargets the number of planes.
func (t *Targets) colorPlane(target int) int {
	plane := colorPlanes
	for _, f := range t.Color[:target] {
		plane += f.Words() * t.Samples
	}
	return plane
}

// A fragment in a list is one word: record<<recordShift | samples<<coverShift | pixel's index.
// A helper covers no sample.
const (
	coverShift  = 2 * tileBits
	recordShift = coverShift + MaxSamples
	indexMask   = 1<<coverShift - 1
	coverMask   = 1<<recordShift - 1 - indexMask
)

// inBlock returns x and y of a lane's pixel in a block.
func inBlock(lane int) (x, y int) { return lane&1 | lane>>1&2, lane>>1&1 | lane>>2&2 }

// pixelOf returns x and y in the tile of a fragment's pixel.
func pixelOf(fragment ir.I32) (x, y ir.I32) {
	const blocks = tileSize - blockSize
	by1, by2 := fragment.ShrN(1), fragment.ShrN(2)
	x = fragment.AndN(1).Or(by1.AndN(2)).Or(by2.AndN(blocks))
	y = by1.AndN(1).Or(by2.AndN(2)).Or(fragment.ShrN(tileBits).AndN(blocks))
	return x, y
}

// pixels reads and writes the planes at some pixels, one for each lane.
type pixels interface {
	load(plane int) ir.I32
	store(plane int, v ir.I32, live ir.Mask)
}

// block is the pixels of one block. It points into the first plane.
type block struct{ p ir.Ptr }

func (k block) load(plane int) ir.I32 { return k.p.LoadLanes(plane * planeStride) }

// store writes the whole vector, as a load that follows a masked store has to wait for it.
func (k block) store(plane int, v ir.I32, live ir.Mask) {
	k.p.StoreLanes(plane*planeStride, live.Select(v, k.load(plane)))
}

// quads is the pixels of some quads, which need not differ: they are stored one after the other.
type quads struct {
	b        *ir.Builder
	at       []ir.Ptr
	distinct bool // a quad with a live lane differs from all before it
}

func (k quads) load(plane int) ir.I32 {
	return loadQuads(k.b, func(q int) ir.Ptr { return k.at[q].At(plane * planeStride) })
}

func (k quads) store(plane int, v ir.I32, live ir.Mask) {
	if k.distinct {
		v = live.Select(v, k.load(plane))
		for q, p := range slices.Backward(k.at) {
			p.StoreQuad(plane*planeStride, v, q)
		}
		return
	}
	for q, p := range k.at {
		p.StoreQuad(plane*planeStride, live.Select(v, p.LoadQuad(plane*planeStride)), q)
	}
}

// scattered is single pixels.
type scattered struct {
	b       *ir.Builder
	planes  ir.Ptr
	offsets ir.I32
}

func (k scattered) load(plane int) ir.I32 { return k.planes.At(plane*planeStride).Gather(k.offsets, 4) }

// store sends the other lanes to the gap after the plane, which is cheaper than leaving them out.
func (k scattered) store(plane int, v ir.I32, live ir.Mask) {
	k.planes.At(plane*planeStride).Scatter(live.Select(k.offsets, k.b.I(planeBytes)), v, 4)
}
