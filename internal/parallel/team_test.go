package parallel

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestEveryJobRunsOnce(t *testing.T) {
	var team Team
	for round := range 300 {
		workers := 1 + round%7
		var next atomic.Int32
		done := make([]int, 100)
		inUse := make([]atomic.Bool, workers)
		err := team.Run(workers, func(w int) {
			if inUse[w].Swap(true) {
				t.Errorf("worker %d was handed out twice", w)
			}
			for i := next.Add(1) - 1; int(i) < len(done); i = next.Add(1) - 1 {
				done[i]++
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		for i, n := range done {
			if n != 1 {
				t.Fatalf("with %d workers, job %d ran %d times", workers, i, n)
			}
		}
	}
}

func TestPanicInHelperIsAnError(t *testing.T) {
	var team Team
	var met sync.WaitGroup
	met.Add(2)
	err := team.Run(2, func(w int) {
		met.Done()
		met.Wait()
		if w == 1 {
			panic("broken")
		}
	})
	if err == nil || !strings.Contains(err.Error(), "broken") {
		t.Fatalf("got %v", err)
	}
	if err := team.Run(2, func(int) {}); err != nil {
		t.Fatalf("the next run failed: %v", err)
	}
}
