package parallel

import "sync/atomic"

// Shares hands out numbers so that each worker gets mostly neighbouring ones, and the same ones from run to run.
// A worker counts up through its own share, and then takes from the ends of the others'. The zero value is empty.
type Shares struct{ left []share }

type share struct {
	span atomic.Uint64 // the first number << 32 | the end
	_    [120]byte     // no two are in one pair of cache lines
}

// Reset divides the numbers below n, which is less than 2^31, among so many workers.
func (s *Shares) Reset(n, workers int) {
	if cap(s.left) < workers {
		s.left = make([]share, workers)
	}
	s.left = s.left[:workers]
	bound := func(i int) uint64 { return uint64(n) * uint64(i) / uint64(workers) }
	for i := range s.left {
		s.left[i].span.Store(bound(i)<<32 | bound(i+1))
	}
}

// Of returns the numbers that a worker gets, each taken when it is asked for.
func (s *Shares) Of(worker int) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for i := range s.left {
			from := &s.left[(worker+i)%len(s.left)]
			for n, ok := from.take(i == 0); ok; n, ok = from.take(i == 0) {
				if !yield(n) {
					return
				}
			}
		}
	}
}

func (s *share) take(first bool) (int, bool) {
	for {
		span := s.span.Load()
		lo, hi := uint32(span>>32), uint32(span)
		switch {
		case lo == hi:
			return 0, false
		case first && s.span.CompareAndSwap(span, span+1<<32):
			return int(lo), true
		case !first && s.span.CompareAndSwap(span, span-1):
			return int(hi - 1), true
		}
	}
}
