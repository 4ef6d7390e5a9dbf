package raster

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/internal/vmem"
)

const (
	arenaSize = 64 << 20 * (bits.UintSize / 32)
	// Offsets below arenaStart are never handed out, so that zero means none and is safe to read.
	arenaStart = 4 << 10
	// A wide load of a vertex's last words may pass the arena's last allocation by less than this.
	arenaSlack = 4 << 10
	// Workers take memory from the arena in pieces of at least this size.
	arenaPiece = 128 << 10

	// MaxVertexBytes bounds what one call of Sink.Vertices may ask for.
	MaxVertexBytes = 16 << 20
)

// An arena holds the vertices and bins of a pass. Things in it are named by 32-bit offsets.
type arena struct {
	block *vmem.Block
	base  unsafe.Pointer
	size  int64
	used  atomic.Int64
}

func (a *arena) init(size int) (err error) {
	if a.block, err = vmem.Reserve(size + arenaSlack); err == nil {
		a.base, a.size = unsafe.Pointer(unsafe.SliceData(a.block.Bytes)), int64(size)
	}
	return err
}

func (a *arena) reset() { a.used.Store(arenaStart) }

// crowded reports that no more jobs should start. The rest is left for those that are running.
func (a *arena) crowded() bool { return a.used.Load() > a.size/4*3 }

func (a *arena) at(offset uint32) unsafe.Pointer { return unsafe.Add(a.base, offset) }

// words returns n words at an offset.
func (a *arena) words(offset uint32, n int) []uint32 { return unsafe.Slice((*uint32)(a.at(offset)), n) }

// A region is the part of the arena that one worker allocates from, at rising offsets.
type region struct {
	next, end uint32
	taken     int64 // bytes of the arena, since its owner last set this to zero
}

// alloc returns size bytes, a multiple of 16, or false if the arena is full.
func (r *region) alloc(a *arena, size int64) (uint32, bool) {
	if size > int64(r.end-r.next) {
		piece := max(size+63, min(arenaPiece, a.size/64)) &^ 63
		end := a.used.Add(piece)
		if end > a.size {
			return 0, false
		}
		if start := uint32(end - piece); start != r.end {
			r.next = start
		}
		r.end, r.taken = uint32(end), r.taken+piece
	}
	r.next += uint32(size)
	return r.next - uint32(size), true
}
