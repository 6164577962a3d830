package parallel

import (
	"sync/atomic"
	"testing"
)

func TestPipePassesEverythingInOrder(t *testing.T) {
	for _, count := range []int{0, 1, batchItems, batchItems*batchCount*3 + 1} {
		next := 0
		Pipe(func(send func(int)) {
			for i := range count {
				send(i)
			}
		}, func(i int) {
			if i != next {
				t.Errorf("got %d, want %d", i, next)
			}
			next++
		}, func(int) int { return 1 })
		if next != count {
			t.Errorf("consumed %d of %d", next, count)
		}
	}
}

func TestPipeHoldsFewLargeItems(t *testing.T) {
	var waiting atomic.Int64
	Pipe(func(send func(int)) {
		for i := range 1000 {
			if n := waiting.Add(1); n > batchCount {
				t.Errorf("%d items wait", n)
			}
			send(i)
		}
	}, func(int) { waiting.Add(-1) }, func(int) int { return 2 * batchBytes })
}
