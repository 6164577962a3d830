package search

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/stamp"
	"handoff/internal/service"
	"handoff/internal/session"
	"handoff/internal/store"
)

// A kind is a kind of source. Each is brought up to date separately.
type kind int

const (
	transcripts kind = iota
	runs
)

// A source is a transcript or a run that must be read.
type source struct {
	kind  kind
	key   string      // identifies it
	stamp stamp.Stamp // identifies it in its present state
	path  string      // the file that grows
	size  int64
	scan  func(ctx context.Context, from harness.Bookmark, to harness.Sink) (info, error)
}

// listTranscripts returns the transcripts whose stamps are new.
func listTranscripts(ctx context.Context, s *service.Service, isNew func(stamp.Stamp) bool) (sources []source, err error) {
	listings, err := session.Transcripts(ctx, s)
	for _, l := range listings {
		for i := range l.Transcripts {
			t := &l.Transcripts[i]
			if state := t.Stamp.Text(l.Harness.Type, t.Path, t.ID, t.Title); isNew(state) {
				sources = append(sources, source{transcripts, l.Harness.Type + " " + t.ID + " " + t.Path, state, t.Path, t.Size,
					func(ctx context.Context, from harness.Bookmark, to harness.Sink) (info, error) {
						found, err := l.Harness.Transcripts.Scan(ctx, *t, from, to)
						found.Account = l.Account
						return info{Session: found.Session, FirstDir: found.MovedFrom, Hidden: found.Hidden || found.ID == "", unnamed: found.Unnamed}, err
					}})
			}
		}
	}
	return sources, err
}

// listRuns returns the runs whose stamps are new.
func listRuns(s *service.Service, isNew func(stamp.Stamp) bool) (sources []source, err error) {
	if !hasHistory(s) {
		return nil, nil
	}
	st, err := s.Store()
	if err != nil {
		return nil, err
	}
	states, err := st.RunStates()
	for _, r := range states {
		src := source{kind: runs, stamp: stamp.New.Number(r.N, r.EndedMS).Text(r.ID, r.SessionID, strconv.FormatBool(r.HasSession))}
		if r.ID != "" {
			src.path = s.Home.Events(r.ID)
			if file, err := os.Stat(src.path); err == nil {
				src.stamp, src.size = src.stamp.File(file), file.Size()
			}
		}
		if isNew(src.stamp) {
			src.key = strconv.FormatInt(r.N, 10)
			src.scan = func(ctx context.Context, from harness.Bookmark, to harness.Sink) (info, error) {
				return scanRun(ctx, s, st, r.N, from, to)
			}
			sources = append(sources, src)
		}
	}
	return sources, err
}

func hasHistory(s *service.Service) bool {
	_, err := os.Stat(s.Home.Database())
	return !errors.Is(err, fs.ErrNotExist)
}

// scanRun emits a run's prompt, its events and its result. Its usage is left out, because
// its session has that too.
func scanRun(ctx context.Context, s *service.Service, st *store.Store, n int64, from harness.Bookmark, to harness.Sink) (info, error) {
	r, prompt, result, err := st.RunWithTexts(n)
	if err != nil {
		return info{}, err
	}
	if from.Offset == 0 {
		to.Emit(event.Event{Kind: event.Prompt, Text: prompt, Time: r.StartedAt})
	}
	if r.State.Import != nil && r.Checkpoint != "" {
		if err := emitCheckpoint(s, r.Checkpoint, to); err != nil {
			s.Warnf("the history that %s imported is not searched: %v", r.ID, err)
		}
	}
	if f, err := os.Open(st.Home.Events(r.ID)); err == nil { // a queued or an imported run has none
		defer f.Close()
		err := jsonl.RecordsWithOffsets(jsonl.WithContext(ctx, io.NewSectionReader(f, from.Offset, jsonl.MaxFile)), func(line []byte) error {
			var e event.Event
			if jsonl.Decode(line, &e) == nil && !e.Partial && e.Kind != event.Usage && (e.Kind != event.Prompt || e.Reply) {
				to.Emit(e)
			}
			return nil
		}, func(offset int64) {
			if !r.Ended() {
				to.Mark(harness.Bookmark{Offset: from.Offset + offset})
			}
		})
		if err != nil {
			return info{}, err
		}
	}
	to.Emit(event.Event{Kind: event.Message, Text: result})
	for _, path := range r.ChangedFiles {
		to.Emit(event.Event{Kind: event.Edit, Path: harness.ResolvePath(r.Cwd, path)})
	}
	found := harness.Session{Harness: r.Harness, ID: r.SessionID, Dir: r.Cwd, Title: r.Title, Model: r.Model, Account: r.Account, UpdatedAt: r.StartedAt}
	return info{Session: found, Run: r.ID, Task: r.Task}, nil
}

// emitCheckpoint emits the timeline of a checkpoint, which is all that this machine has of an
// imported task's sessions.
func emitCheckpoint(s *service.Service, id string, to harness.Sink) error {
	c, err := s.Checkpoints().Load(id)
	if err != nil {
		return err
	}
	for _, step := range c.Timeline {
		e := event.Event{Kind: step.Kind, Subagent: step.Subagent, Reply: step.Reply, Text: step.Text, Path: step.Path, Outcome: step.Outcome}
		e.Output = cmp.Or(step.Output, strings.Join(step.Lines, "\n"))
		to.Emit(e)
	}
	return nil
}
