package raster

// A shader that discards must run before its fragments hide anything, so such primitives are best drawn from
// front to back. If they replace the targets and write depth, order decides nothing but ties. Each primitive
// therefore gets a rank in the API's order, and each sample keeps the rank of the last one that wrote it.

import (
	"math"
	"slices"

	"github.com/kiln/kiln/internal/irmath"
	"github.com/kiln/kiln/jit/ir"
)

const (
	// Sorting pays if the primitives' boxes have this many pixels on average, and cover the tile this many times.
	sortedPixels, sortedLayers = 48, 3
	maxRank                    = math.MaxInt32 >> tagBits
)

// ranked reports whether draws on the late path may be reordered.
func ranked(s *State, t Targets, shader Traits) bool {
	o := s.Depth.order()
	return s.replaces(t) && s.Depth.Write && (o == falling || o == rising) &&
		!s.Stencil.Test && !s.Counted && !shader.SideEffects && !shader.WritesDepth
}

// ranking is a worker's memory for that.
type ranking struct {
	next    uint32 // ranks rise from tile to tile, so what is left in the planes is always older
	keys    []uint64
	entries []entry
}

// rank gives the records that have not been covered their ranks, in place of their draws' numbers, and sorts them if that pays.
func (t *tile) rank() {
	r, entries := &t.ranking, t.records.entries[t.args.first:t.count]
	if r.next > maxRank-maxRecords {
		r.next = 0
		clear(t.planes[rankPlane*planeStride : (rankPlane+MaxSamples)*planeStride])
	}
	if t.measure(entries) {
		slices.Sort(r.keys)
	}
	r.entries, t.spans = append(r.entries[:0], entries...), t.spans[:0]
	for i, key := range r.keys {
		e := r.entries[uint32(key)]
		if d := &t.r.plan.Draws[e.tag>>tagBits]; i == 0 || d != t.spans[len(t.spans)-1].draw {
			t.spans = append(t.spans, span{t.args.first + uint32(i), d})
		}
		e.tag = (r.next+1+uint32(key))<<tagBits | e.tag&tagBack
		entries[i] = e
	}
	r.next += uint32(len(entries))
}

// measure makes a key of each entry's depth and place, and reports whether they are worth sorting.
func (t *tile) measure(entries []entry) bool {
	keys, pixels := t.ranking.keys[:0], 0
	for i := range entries {
		lo, hi, depth := [2]int32{math.MaxInt32, math.MaxInt32}, [2]int32{math.MinInt32, math.MinInt32}, uint32(0)
		for _, v := range entries[i].vertex {
			h := t.r.arena.words(v, headerWords)
			for axis, at := range [2]int32{int32(h[0]) >> (subBits + 1), int32(h[1]) >> subBits} {
				at = min(max(at-t.args.corner[axis], 0), tileSize)
				lo[axis], hi[axis] = min(lo[axis], at), max(hi[axis], at)
			}
			depth += h[2] >> 2 // the bits of positive floats are in their order
		}
		if pixels += int((hi[0] - lo[0]) * (hi[1] - lo[1])); t.order == rising {
			depth = ^depth
		}
		keys = append(keys, uint64(depth)<<32|uint64(i))
	}
	t.ranking.keys = keys
	return pixels >= max(sortedPixels*len(entries), sortedLayers*tilePixels)
}

// winsTie returns the lanes whose primitive would be left showing if it had the same depth as the stored one.
func (k testKey) winsTie(rank, stored ir.I32) ir.Mask {
	if k.depth.Compare == irmath.Less || k.depth.Compare == irmath.Greater {
		return rank.Lt(stored)
	}
	return rank.Gt(stored)
}
