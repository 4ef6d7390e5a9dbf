package jit

import (
	"container/list"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kiln/kiln/jit/ir"
)

// A Cache holds the most recently requested routines of one back end. It is safe for concurrent use.
// A routine that leaves the cache stays valid for whoever still holds it.
type Cache struct {
	isa      ISA
	capacity int

	mu     sync.Mutex
	byKey  map[any]*list.Element
	recent list.List // of *Lazy, most recent first

	compiled, nanoseconds atomic.Int64
}

// Stats counts a cache's work.
type Stats struct {
	Held        int           // entries in the cache now
	Routines    int           // routines compiled so far
	CompileTime time.Duration // spent building and compiling them, summed over goroutines
}

// NewCache returns a cache that holds up to capacity routines, and at least one.
func NewCache(isa ISA, capacity int) *Cache {
	return &Cache{isa: isa, capacity: max(capacity, 1), byKey: map[any]*list.Element{}}
}

// ISA returns the back end that the cache compiles for.
func (c *Cache) ISA() ISA { return c.isa }

// Stats returns the cache's counts.
func (c *Cache) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Stats{len(c.byKey), int(c.compiled.Load()), time.Duration(c.nanoseconds.Load())}
}

// Lazy returns the entry for key, which must be comparable, and adds one if there is none.
// Nothing is compiled, and build is not called, until the entry's first Get.
func (c *Cache) Lazy(key any, build func() (*ir.Func, error)) *Lazy {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.byKey[key]; ok {
		c.recent.MoveToFront(e)
		return e.Value.(*Lazy)
	}
	if len(c.byKey) == c.capacity {
		delete(c.byKey, c.recent.Remove(c.recent.Back()).(*Lazy).key)
	}
	l := &Lazy{cache: c, key: key, build: build}
	c.byKey[key] = c.recent.PushFront(l)
	return l
}

// A Lazy is a routine that is compiled when first needed. It is safe for concurrent use.
type Lazy struct {
	once    sync.Once
	ready   atomic.Bool
	routine *Routine
	err     error

	cache  *Cache
	missed atomic.Int64
	key    any
	build  func() (*ir.Func, error)
}

// Get returns the routine. The first caller builds and compiles it while any others wait.
// A panic in the build function is returned as an error.
func (l *Lazy) Get() (*Routine, error) {
	l.once.Do(l.compile)
	return l.routine, l.err
}

// Ready reports whether Get would return a routine at once.
func (l *Lazy) Ready() bool { return l.ready.Load() }

// Earned is for a routine that only saves time. It adds work to what the routine could have done so far, and
// reports whether it is compiled or that has reached its price.
func (l *Lazy) Earned(work, price int64) bool { return l.Ready() || l.missed.Add(work) >= price }

func (l *Lazy) compile() {
	start := time.Now()
	build := l.build
	l.build = nil // it may hold a whole shader
	pass := "build"
	defer catch(&pass, fmt.Sprintf("%T", l.key), &l.err)
	fn, err := build()
	if err != nil {
		l.err = err
		return
	}
	l.routine, l.err = Compile(l.cache.isa, fn)
	l.ready.Store(l.err == nil)
	l.cache.compiled.Add(1)
	l.cache.nanoseconds.Add(int64(time.Since(start)))
}
