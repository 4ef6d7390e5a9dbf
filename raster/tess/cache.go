package tess

import "sync/atomic"

const (
	cacheSlotBits = 13
	cacheProbes   = 8
	// cacheBytes bounds the memory of the patterns that a cache holds.
	cacheBytes = 24 << 20
	// cacheTurnover is how many bytes of patterns a full cache turns away before it starts afresh.
	cacheTurnover = 16 * cacheBytes
)

// Cache keeps patterns for many goroutines. A hit takes no lock and writes no shared memory.
// The zero value is ready to use.
//
// A full cache builds patterns in the caller's memory, so a frame with more of them than fit allocates nothing.
// When that has gone on for long, the cache is emptied, to make room for those that are now in use.
type Cache struct {
	table atomic.Pointer[table]
}

// table is a hash table whose slots, once filled, never change.
type table struct {
	slots         [1 << cacheSlotBits]atomic.Pointer[Pattern]
	held, refused atomic.Int64 // bytes
}

// Get returns the pattern that k names, which must not be changed. It may build it in spare
// and return that; otherwise the result stays valid for ever.
func (c *Cache) Get(k Key, spare *Pattern) *Pattern {
	t := c.table.Load()
	if t == nil {
		t = new(table)
		c.table.CompareAndSwap(nil, t)
	}
	var free *atomic.Pointer[Pattern]
	home := uint64(k) * 0x9e3779b97f4a7c15 >> (64 - cacheSlotBits)
	for i := range uint64(cacheProbes) {
		slot := &t.slots[(home+i)%uint64(len(t.slots))]
		p := slot.Load()
		if p == nil {
			free = slot
			break
		}
		if p.Key == k {
			return p
		}
	}

	if spare.Key != k {
		spare.Build(k)
	}
	size := spare.size()
	if free == nil || t.held.Load()+size > cacheBytes {
		if t.refused.Add(size) > cacheTurnover {
			c.table.CompareAndSwap(t, nil)
		}
		return spare
	}
	p := spare.clone()
	if free.CompareAndSwap(nil, p) {
		t.held.Add(size)
	}
	return p
}

// size returns about how many bytes a clone of p takes.
func (p *Pattern) size() int64 {
	return int64(8*(len(p.U)+len(p.DU)) + len(p.Level) + 2*len(p.Indices) + 24*Padding)
}

func (p *Pattern) clone() *Pattern {
	return &Pattern{p.Key, clone(p.U), clone(p.V), clone(p.DU), clone(p.DV), clone(p.Level), clone(p.Indices), p.mode}
}

func clone[T any](s []T) []T { return append(make([]T, 0, len(s)+Padding), s...) }
