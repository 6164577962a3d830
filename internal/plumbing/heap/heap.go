// Package heap tunes the garbage collector for a short command.
package heap

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// smallestLive is the runtime's minimum heap, which it also multiplies by the percentage.
const smallestLive = 4 << 20

// CollectFrom keeps the collector from running until the heap has about size bytes, for the
// rest of the process. By default it runs whenever the heap has doubled, which is very often for
// a program that reads much and keeps little. A heap that needs more is collected as by default.
func CollectFrom(size int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(100, 100*size/max(int(live[0].Value.Uint64()), smallestLive)-100))
	runtime.AddCleanup(new(*int), CollectFrom, size) // this runs after the next collection
}
