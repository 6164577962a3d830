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

// A tab is one view of a run. The first four have the same numbers as in handoff-cli.
type tab int

const (
	streamTab tab = iota
	progressTab
	promptTab
	resultTab
	diffTab
	checkpointTab
	tabCount
)

func (t tab) String() string {
	return [tabCount]string{"Stream", "Progress", "Prompt", "Result", "Diff", "Checkpoint"}[t]
}

// isLog reports whether the tab shows a file that grows while the run works.
func (t tab) isLog() bool { return t <= progressTab }

const (
	// chunkSize is how many bytes of a log are read at a time, starting from its end.
	chunkSize = 64 << 10
	// maxTextSize is the most bytes that the other tabs show.
	maxTextSize = 1 << 20
)

// A page holds the rendered lines of a tab.
type page struct {
	lines       []string
	cacheKey    string // changes when the lines must be rendered again
	from        int64  // the offset in a log where the lines start; negative before the first read
	loadEarlier bool   // whether to read more of the log before that offset
}

// A reader reads and renders pages. It runs outside the UI loop.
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
	path := [tabCount]string{dir.Events(id), dir.Progress(id), r.run.PromptPath, r.run.ResultPath}[r.tab]
	var version int64
	if info, err := os.Stat(path); err == nil {
		version = info.Size()
	} else if r.tab == diffTab && !r.run.Ended() {
		version = time.Now().Unix() / 2
	}
	p := old
	p.cacheKey = fmt.Sprint(version, r.run.Status, r.run.Takeover, r.width, r.theme)
	if p.cacheKey == old.cacheKey && !p.loadEarlier {
		return old
	}
	switch {
	case p.from < 0 || r.follow:
		p.from = max(0, version-chunkSize)
	case p.loadEarlier:
		p.from = max(0, p.from-max(chunkSize, version-p.from))
	}
	var err error
	p.lines, err = r.render(path, &p)
	switch {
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
	return wrap(text.EscapeControls(text.CutMiddle(s, maxTextSize)), r.width-indent)
}

func (r reader) render(path string, p *page) ([]string, error) {
	switch r.tab {
	case streamTab:
		data, err := readFromLineStart(path, &p.from)
		return r.stream(data), err
	case progressTab:
		data, err := readFromLineStart(path, &p.from)
		return r.plain(string(data), 0), err
	case promptTab:
		data, err := os.ReadFile(path)
		return r.plain(string(data), 0), err
	case resultTab:
		data, err := os.ReadFile(path)
		return markdown(text.CutMiddle(string(data), maxTextSize), r.theme, r.width), err
	case diffTab:
		return r.diff()
	}
	return r.checkpoint()
}

// readFromLineStart moves *from back to the start of its line, and reads the
// file from there to the end.
func readFromLineStart(path string, from *int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for before := make([]byte, chunkSize); *from > 0; {
		start := max(0, *from-chunkSize)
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
	diff, err := task.FindDiff(r.ctx, r.service, r.run.ID, false)
	if err != nil {
		return nil, err
	}
	var patch strings.Builder
	if err := diff.Diff(&patch); err != nil || patch.Len() == 0 {
		return r.note("No file has changed."), err
	}
	return r.patch(patch.String(), 0), nil
}

func (r reader) patch(s string, indent int) (lines []string) {
	for line := range strings.Lines(text.CutMiddle(s, maxTextSize)) {
		wrapped := r.plain(line, indent)
		switch {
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
