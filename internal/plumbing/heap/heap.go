// Package heap tunes the garbage collector for a short command.
package heap

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// runtimeMinimum is the runtime's own minimum heap. The runtime scales it by the GC percentage,
// so the percentage is worked out as if at least this much were live.
const runtimeMinimum = 4 << 20

// SetMinimum keeps the collector from running until the heap has about size bytes, for the
// rest of the process. By default it runs whenever the heap has doubled, which is very often for
// a program that reads much and keeps little. A heap that needs more is collected as by default.
func SetMinimum(size int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(100, 100*size/max(int(live[0].Value.Uint64()), runtimeMinimum)-100))
	runtime.AddCleanup(new(*int), SetMinimum, size) // this runs after the next collection
}
