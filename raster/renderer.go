package raster

import (
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/internal/parallel"
	"github.com/kiln/kiln/jit"
)

// ErrStopped is what Run returns when it was told to stop.
var ErrStopped = errors.New("kiln: stopped")

// idleTilesPerWorker is how many tiles without a primitive are worth a worker of their own.
const idleTilesPerWorker = 32

var epochs atomic.Uint64

// A Renderer is the memory that passes run in, which it keeps from one to the next.
// The zero value is ready. It runs one pass at a time and must not be copied.
type Renderer struct {
	// ArenaSize, if it is not zero, is the bytes of vertices and bins that are kept before tiles are drawn.
	// It is read by the first Run.
	ArenaSize int

	team              parallel.Team
	binWork, tileWork func(int)
	workers           []*worker
	binners           []*binner // of the workers that have binned in this round

	plan  *Plan
	epoch uint64
	stop  *atomic.Bool
	err   atomic.Pointer[error]

	// A round draws the jobs from first, less its first skip primitives, up to end, and what end has binned.
	first, end   int
	skip         int64
	opens, close bool     // it is the first round; the last
	only         []uint32 // the tiles to draw, if not all

	_     [64]byte // what follows is written by all workers
	arena arena
	next  atomic.Int64 // the next job
	// Tiles side by side share what the processor prefetches, so they should go to one worker.
	tiles parallel.Shares
}

// A worker is what one goroutine of a pass uses.
type worker struct {
	r     *Renderer
	frame jit.Frame
	sink  *Sink
	tile  *tile
	bins  bool // it has binned in this round
}

// Run draws a pass on up to threads goroutines. Soon after stop is set it returns ErrStopped, and
// the attachments' contents are undefined. Run sets stop itself when it fails.
func (r *Renderer) Run(plan *Plan, threads int, stop *atomic.Bool) error {
	if err := r.begin(plan, max(threads, 1), stop); err != nil {
		return err
	}
	defer r.finish()
	for binners := threads; ; {
		binned := r.binRound(binners)
		if r.stopped() {
			break
		}
		if r.close = r.end == plan.jobs; !r.close && r.end == r.first && binned <= r.skip {
			// Later jobs took the room that the first one needed: try it alone.
			if binners <= 1 {
				return kilnerr.Unsupported("one primitive needs more than the %d bytes of working memory", r.arena.size)
			}
			binners = 1
			continue
		}
		r.drawRound(threads)
		if r.close || r.stopped() {
			break
		}
		r.first, r.skip, r.opens, binners = r.end, binned, false, threads
	}
	if err := r.err.Load(); err != nil {
		return *err
	}
	if r.stopped() {
		return ErrStopped
	}
	return nil
}

func (r *Renderer) begin(plan *Plan, threads int, stop *atomic.Bool) error {
	if r.arena.block == nil {
		if r.ArenaSize == 0 {
			r.ArenaSize = arenaSize
		}
		if err := r.arena.init(r.ArenaSize); err != nil {
			return err
		}
		r.binWork, r.tileWork = r.binJobs, r.drawTiles
	}
	for len(r.workers) < threads {
		r.workers = append(r.workers, &worker{r: r})
	}
	r.plan, r.stop, r.first, r.skip, r.opens = plan, stop, 0, 0, true
	r.epoch = epochs.Add(1)
	r.err.Store(nil)
	return nil
}

// finish lets go of the caller's memory.
func (r *Renderer) finish() {
	r.plan, r.stop = nil, nil
	for _, w := range r.workers {
		if w.tile != nil {
			w.tile.release()
		}
	}
	runtime.KeepAlive(r.arena.block)
}

// binRound empties the arena and bins jobs until they end or it fills. It sets r.end to the first job
// that is not finished, and returns how many of that job's primitives are drawn or in the bins.
func (r *Renderer) binRound(threads int) (binned int64) {
	r.arena.reset()
	r.binners = r.binners[:0]
	for _, w := range r.workers {
		w.bins = false
	}
	r.next.Store(int64(r.first))
	r.parallel(min(threads, r.plan.jobs-r.first), r.binWork)
	r.end = int(min(r.next.Load(), int64(r.plan.jobs)))
	for _, w := range r.workers {
		if !w.bins {
			continue
		}
		r.binners = append(r.binners, &w.sink.binner)
		if w.sink.full && w.sink.job < r.end {
			r.end, binned = w.sink.job, w.sink.binned
		}
	}
	return binned
}

// drawRound draws all tiles, or only those with primitives if they are few and the others need nothing.
func (r *Renderer) drawRound(threads int) {
	tiles, busy := r.plan.tiles(), 0
	for _, b := range r.binners {
		busy = min(busy+len(b.opened), tiles)
	}
	r.only = r.only[:0]
	if busy < tiles/2 && !slices.ContainsFunc(r.plan.targets, func(g target) bool { return r.writesEverywhere(&g) }) {
		for _, b := range r.binners {
			r.only = append(r.only, b.opened...)
		}
		slices.Sort(r.only)
		r.only = slices.Compact(r.only)
		tiles, busy = len(r.only), len(r.only)
	}
	painters := max(min(threads, busy+(tiles-busy)/idleTilesPerWorker), 1)
	r.tiles.Reset(tiles, painters)
	r.parallel(painters, r.tileWork)
}

// writesEverywhere reports whether the round clears or resolves a target, also where nothing is drawn.
func (r *Renderer) writesEverywhere(g *target) bool {
	return r.opens && g.Clear && (!r.close || !g.Discard) || r.close && g.Resolve != nil
}

func (r *Renderer) parallel(threads int, work func(int)) {
	if err := r.team.Run(threads, work); err != nil {
		r.fail(err)
	}
}

func (r *Renderer) binJobs(id int) {
	w := r.workers[id]
	if w.sink == nil {
		w.sink = &Sink{worker: w}
	}
	s := w.sink
	s.reset()
	w.bins = true
	for s.ok() && !r.arena.crowded() {
		job, skip := int(r.next.Add(1)-1), int64(0)
		if job >= r.plan.jobs {
			return
		}
		if job == r.first {
			skip = r.skip
		}
		s.runJob(job, skip)
	}
}

func (r *Renderer) drawTiles(id int) {
	w := r.workers[id]
	if w.tile == nil {
		w.tile = &tile{worker: w}
	}
	w.tile.reset()
	for i := range r.tiles.Of(id) {
		if r.stopped() {
			return
		}
		if len(r.only) > 0 {
			i = int(r.only[i])
		}
		w.tile.draw(i)
	}
}

func (r *Renderer) stopped() bool { return r.stop.Load() }

func (r *Renderer) fail(err error) {
	r.err.CompareAndSwap(nil, &err)
	r.stop.Store(true)
}

// run runs a routine, and reports whether it came to its end.
func (w *worker) run(routine *jit.Lazy, arg unsafe.Pointer) bool {
	code, err := routine.Get()
	if err != nil {
		w.r.fail(err)
		return false
	}
	return code.Run(&w.frame, arg, w.r.stop)
}
