package heap_test

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"handoff/internal/plumbing/heap"
)

func TestTheNextCollectionFollowsWhatIsLive(t *testing.T) {
	const size = 40 << 20
	awaitGoal := func(least, most uint64) {
		t.Helper()
		goal := []metrics.Sample{{Name: "/gc/heap/goal:bytes"}}
		for range 1000 {
			runtime.GC()
			time.Sleep(10 * time.Millisecond) // for the cleanup
			metrics.Read(goal)
			if n := goal[0].Value.Uint64(); least <= n && n <= most {
				return
			}
		}
		t.Fatalf("the next collection is at %d bytes, want %d to %d", goal[0].Value.Uint64(), least, most)
	}
	heap.SetMinimum(size)
	awaitGoal(size*8/10, size)
	kept := make([]byte, size)
	awaitGoal(2*size, 2*size*11/10)
	runtime.KeepAlive(kept)
	awaitGoal(size*8/10, size)
}
