package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"handoff/internal/event"
)

// A loader reads a screen's rows outside the UI loop, one read at a time.
type loader struct {
	stop context.CancelFunc // nil unless a read is in progress
}

func (l *loader) isBusy() bool { return l.stop != nil }

// start begins a read, and abandons the one in progress. The update that read returns is
// applied unless there is an error, which is shown instead.
func (l *loader) start(m *model, read func(context.Context) (update, error)) tea.Cmd {
	if l.isBusy() {
		l.stop()
	}
	ctx, stop := context.WithCancel(m.ctx)
	l.stop = stop
	return func() tea.Msg {
		show, err := read(ctx)
		return update(func(m *model) tea.Cmd {
			if ctx.Err() != nil {
				return nil
			}
			stop()
			l.stop = nil
			if err != nil {
				m.notice = event.Explain(err)
				return nil
			}
			return show(m)
		})
	}
}
