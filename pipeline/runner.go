package pipeline

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/kiln/kiln/internal/parallel"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/raster"
	"github.com/kiln/kiln/stages/texture"
)

// A runner is the memory that one run works in. Runs reuse it.
type runner struct {
	threads  int
	stop     *atomic.Bool
	detach   func() bool // stop from the context; may be nil
	renderer raster.Renderer

	// For work other than passes:
	team    parallel.Team
	work    func(worker int)
	workers []*worker
	task    task
	jobs    int64
	next    atomic.Int64
}

// A task is work that is cut into numbered jobs, which may run in any order and side by side.
type task interface {
	do(w *worker, job int64) error
}

// A worker is what one goroutine of a task uses.
type worker struct {
	stop    *atomic.Bool
	err     error
	frame   jit.Frame
	mip     texture.MipJob
	compute computeArgs
	group   workgroup
}

// spareRunners holds the runners of runs that overlapped, until the collector takes them.
var spareRunners = sync.Pool{New: func() any {
	r := new(runner)
	r.work = r.takeJobs
	return r
}}

// takeRunner returns a runner that stops when ctx is done.
func (d *Device) takeRunner(ctx context.Context) *runner {
	r := d.idle.Swap(nil)
	if r == nil {
		r = spareRunners.Get().(*runner)
	}
	if r.threads = d.threads; r.stop == nil {
		r.stop = new(atomic.Bool)
	}
	if stop := r.stop; ctx.Done() != nil {
		r.detach = context.AfterFunc(ctx, func() { stop.Store(true) })
	}
	return r
}

// returnRunner takes a runner back after a run that ended with err.
func (d *Device) returnRunner(r *runner, err error) {
	if r.detach != nil && !r.detach() || r.stop.Load() {
		r.stop = nil // it is set, or is about to be
	}
	r.detach = nil
	if err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		return // a fault may have left it in any state
	}
	if !d.idle.CompareAndSwap(nil, r) {
		spareRunners.Put(r)
	}
}

// share does a task's jobs on as many threads as they can keep busy.
func (r *runner) share(jobs int64, t task) error {
	n := int(min(int64(r.threads), jobs))
	for len(r.workers) < max(n, 1) {
		r.workers = append(r.workers, new(worker))
	}
	r.task, r.jobs = t, jobs
	r.next.Store(0)
	err := r.team.Run(n, r.work)
	r.task = nil
	for _, w := range r.workers[:n] {
		if err == nil {
			err = w.err
		}
		w.err, w.mip, w.compute = nil, texture.MipJob{}, computeArgs{}
		w.group.trim()
	}
	if err == nil && r.stop.Load() {
		return raster.ErrStopped
	}
	return err
}

func (r *runner) takeJobs(id int) {
	w := r.workers[id]
	w.stop = r.stop
	for !r.stop.Load() {
		job := r.next.Add(1) - 1
		if job >= r.jobs {
			return
		}
		if w.err = r.task.do(w, job); w.err != nil {
			r.stop.Store(true)
		}
	}
}
