package raster

import (
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
)

const (
	firstRecord = 4       // zero means none, and set-up stores four records at a time
	maxRecords  = 8 << 10 // when a tile has more, what is visible so far is shaded
	recordBytes = quadBytes
	// Routines read and write some groups beyond the last record. This also puts a record's parts in different sets of the cache.
	recordRoom = maxRecords + 5*groupSize
)

// A record is a primitive as the shade routine needs it, in one tile: its entry and its gradients.
// With (x, y) a place in pixels from the centre of the tile's first pixel, and d = (x, y) - origin:
//
//	weight of vertex 1, before the division = e1 . d
//	weight of vertex 2, before the division = e2 . d
//	divisor                                 = 1 + w . d, which is 1/w over the first vertex's q
//	depth                                   = z[0] + z[1]*x + z[2]*y
//
// A line has no e2. For a point, e1 . d and e2 . d are its PointCoord less a half.
type records struct {
	entries   [recordRoom]entry
	gradients [3][recordRoom][4]float32 // in the order of gradients.rows
}

// gradients is the fields of a record that set-up computes.
type gradients struct {
	origin, e1, e2, w [2]ir.F32
	z                 [3]ir.F32
	q                 ir.F32
}

// rows lists the gradients as they are stored.
func (g *gradients) rows() [3][4]*ir.F32 {
	return [3][4]*ir.F32{
		{&g.origin[0], &g.origin[1], &g.e1[0], &g.e1[1]},
		{&g.e2[0], &g.e2[1], &g.w[0], &g.w[1]},
		{&g.z[0], &g.z[1], &g.z[2], &g.q},
	}
}

// gradientRow returns how far a row of a record's gradients lies from its entry.
func gradientRow(i int) int {
	var r *records
	return int(unsafe.Offsetof(r.gradients)) + i*int(unsafe.Sizeof(r.gradients[0]))
}
