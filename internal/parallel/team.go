// Package parallel spreads work over goroutines. It is part of the engine and is not kept compatible.
package parallel

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// patience is how long a goroutine looks for what it waits for before it lets its thread sleep. Threads wake
// one another in turn, so waking them all for each phase of a frame would be its serial part.
const patience = 200 * time.Microsecond

// A Team runs one function on several goroutines at a time. Its goroutines end soon after the last run, and
// it allocates nothing after the first. The zero value is ready. One goroutine uses it at a time.
type Team struct {
	mu    sync.Mutex
	idle  sync.Cond
	help  func()
	work  func(worker int)
	next  int // the next worker number
	limit int // no helper joins once next reaches it
	busy  atomic.Int32
	err   error

	runs    atomic.Uint64 // how many have begun
	waiting int           // helpers that look for the next run
}

// Run calls work(0) on this goroutine and work(1) to work(n-1) on others, and waits for them.
// A helper that has not started when work(0) returns is left out, so work must take its jobs from a shared
// counter until none is left. A panic or a memory fault in work is returned as an error.
func (t *Team) Run(n int, work func(worker int)) error {
	if n <= 1 {
		return guarded(work, 0)
	}
	t.mu.Lock()
	if t.help == nil {
		t.help, t.idle.L = t.join, &t.mu
	}
	t.work, t.next, t.limit, t.err = work, 1, n, nil
	missing := n - 1 - t.waiting
	t.runs.Add(1)
	t.mu.Unlock()
	if missing > 0 {
		// One more than is needed: the scheduler holds the newest goroutine back for this thread.
		for range missing + 1 {
			go t.help()
		}
	}
	err := guarded(work, 0)

	t.mu.Lock()
	t.work, t.limit = nil, 0
	t.mu.Unlock()
	await(func() bool { return t.busy.Load() == 0 })
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.busy.Load() > 0 {
		t.idle.Wait()
	}
	if err == nil {
		err = t.err
	}
	return err
}

// join takes part in the current run and those that follow closely, for as long as they have room.
func (t *Team) join() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.next < t.limit {
		work, worker, run := t.work, t.next, t.runs.Load()
		t.next++
		t.busy.Add(1)
		t.mu.Unlock()

		err := guarded(work, worker)

		t.mu.Lock()
		if t.err == nil {
			t.err = err
		}
		t.waiting++
		t.busy.Add(-1)
		t.idle.Signal()
		t.mu.Unlock()

		await(func() bool { return t.runs.Load() != run })

		t.mu.Lock()
		if t.waiting--; t.runs.Load() == run {
			return
		}
	}
}

// await returns when done does, or when patience runs out. Other goroutines get their turns meanwhile.
func await(done func() bool) {
	const looks = 8 << 10 // some ten microseconds
	for start := time.Now(); time.Since(start) < patience; runtime.Gosched() {
		for range looks {
			if done() {
				return
			}
		}
	}
}

// guarded is the second defence of the host: no fault in a routine, and no bug of ours, ends the process.
func guarded(work func(int), worker int) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("kiln: internal error: %v\n%s", r, debug.Stack())
		}
	}()
	work(worker)
	return nil
}
