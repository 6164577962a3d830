package tui

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/handover"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/task"
)

// A tab is one side of a run. The first four are numbered as in handoff-cli.
type tab int

const (
	streamTab tab = iota
	progressTab
	promptTab
	resultTab
	diffTab
	checkpointTab
	tabs
)

func (t tab) String() string {
	return [tabs]string{"Stream", "Progress", "Prompt", "Result", "Diff", "Checkpoint"}[t]
}

func (t tab) grows() bool { return t <= progressTab }

const (
	// window is how much of a growing file is read at a time, from its end.
	window = 64 << 10
	// longest bounds what the other tabs show.
	longest = 1 << 20
)

// A page is a tab's lines, and what they were made from.
type page struct {
	lines   []string
	stamp   string // differs when they must be made again
	from    int64  // where in a growing file they start; negative before the first read
	earlier bool   // whether more of that file's start is wanted
}

// A reader makes pages, off the loop that draws.
type reader struct {
	ctx     context.Context
	service *service.Service
	run     *store.Run
	tab     tab
	theme   theme
	width   int
	follow  bool
}

func (r reader) read(old page) page {
	dir, id := r.service.Home, r.run.ID
	path := [tabs]string{dir.Events(id), dir.Progress(id), r.run.PromptPath, r.run.ResultPath}[r.tab]
	var version int64
	if info, err := os.Stat(path); err == nil {
		version = info.Size()
	} else if r.tab == diffTab && !r.run.Ended() {
		version = time.Now().Unix() / 2
	}
	p := old
	p.stamp = fmt.Sprint(version, r.run.Status, r.run.Takeover, r.width, r.theme)
	if p.stamp == old.stamp && !p.earlier {
		return old
	}
	switch {
	case p.from < 0 || r.follow:
		p.from = max(0, version-window)
	case p.earlier:
		p.from = max(0, p.from-max(window, version-p.from))
	}
	var err error
	switch p.lines, err = r.render(path, &p); {
	case errors.Is(err, fs.ErrNotExist) && r.tab == resultTab:
		p.lines = r.note("The result appears when the work has ended.")
	case errors.Is(err, fs.ErrNotExist):
		p.lines = r.note("This run has none.")
	case err != nil:
		p.lines = r.note(event.Explain(err))
	}
	return p
}

func (r reader) note(s string) []string { return paint(r.theme.faint(), r.plain(s, 0)) }

func (r reader) plain(s string, indent int) []string {
	return wrap(text.EscapeControls(text.CutMiddle(s, longest)), r.width-indent)
}

func (r reader) render(path string, p *page) ([]string, error) {
	switch r.tab {
	case streamTab:
		data, err := linesFrom(path, &p.from)
		return r.stream(data), err
	case progressTab:
		data, err := linesFrom(path, &p.from)
		return r.plain(string(data), 0), err
	case promptTab:
		data, err := os.ReadFile(path)
		return r.plain(string(data), 0), err
	case resultTab:
		data, err := os.ReadFile(path)
		return markdown(text.CutMiddle(string(data), longest), r.theme, r.width), err
	case diffTab:
		return r.diff()
	}
	return r.checkpoint()
}

// linesFrom reads a file from the start of the line that holds an offset, and
// moves the offset there.
func linesFrom(path string, from *int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for before := make([]byte, window); *from > 0; {
		start := max(0, *from-window)
		n, _ := f.ReadAt(before[:*from-start], start)
		end := bytes.LastIndexByte(before[:n], '\n')
		*from = start + int64(end) + 1
		if end >= 0 {
			break
		}
	}
	return io.ReadAll(io.NewSectionReader(f, *from, 1<<62))
}

func (r reader) diff() ([]string, error) {
	span, err := task.FindSpan(r.ctx, r.service, r.run.ID, false)
	if err != nil {
		return nil, err
	}
	var patch strings.Builder
	if err := span.Diff(r.ctx, &patch); err != nil || patch.Len() == 0 {
		return r.note("No file has changed."), err
	}
	return r.patch(patch.String(), 0), nil
}

func (r reader) patch(s string, indent int) (lines []string) {
	for line := range strings.Lines(text.CutMiddle(s, longest)) {
		switch wrapped := r.plain(line, indent); {
		case strings.HasPrefix(line, "diff ") || strings.HasPrefix(line, "@@"):
			lines = append(lines, paint(r.theme.accent(), wrapped)...)
		case line[0] == '+':
			lines = append(lines, paint(r.theme.good(), wrapped)...)
		case line[0] == '-':
			lines = append(lines, paint(r.theme.bad(), wrapped)...)
		default:
			lines = append(lines, wrapped...)
		}
	}
	return lines
}

func (r reader) checkpoint() ([]string, error) {
	if r.run.Checkpoint == "" {
		return r.note("This run was not briefed from a checkpoint."), nil
	}
	b, err := handover.Brief(r.ctx, r.service, handover.Options{Source: r.run.Checkpoint})
	heading := r.note(fmt.Sprintf("%s · takeover %s", r.run.Checkpoint, r.run.Takeover))
	return append(heading, markdown(b.Text, r.theme, r.width)...), err
}
