package harness

import (
	"context"

	"handoff/internal/event"
)

// MarkStopped returns a watcher that gives the outcome Unknown to the commands that fail
// after ctx is done. Their exit code comes from being stopped, and says nothing about how
// much they did.
func MarkStopped(ctx context.Context, watcher Watcher) Watcher {
	return stopWatcher{Watcher: watcher, stopped: func() bool { return ctx.Err() != nil }}
}

type stopWatcher struct {
	Watcher
	stopped func() bool
}

func (w stopWatcher) Emit(e event.Event) {
	if e.Kind == event.Command && e.Outcome == event.Failed && w.stopped() {
		e.Outcome, e.ExitCode = event.Unknown, nil
	}
	w.Watcher.Emit(e)
}
