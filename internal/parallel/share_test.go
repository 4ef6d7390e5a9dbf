package parallel

import (
	"sync/atomic"
	"testing"
)

func TestSharesGiveEachNumberOnce(t *testing.T) {
	var team Team
	var shares Shares
	for _, c := range [][2]int{{0, 1}, {1, 4}, {5, 7}, {10_000, 3}} {
		seen := make([]atomic.Int32, c[0])
		shares.Reset(c[0], c[1])
		err := team.Run(c[1], func(worker int) {
			for n := range shares.Of(worker) {
				seen[n].Add(1)
			}
		})
		for n := range seen {
			if times := seen[n].Load(); times != 1 || err != nil {
				t.Fatalf("%d numbers, %d workers: %d was given %d times (%v)", c[0], c[1], n, times, err)
			}
		}
	}
}
