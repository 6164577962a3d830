package task

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/redact"
	"handoff/internal/run"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// A reading is a source that has been fed to a builder.
type reading struct {
	source
	builder *checkpoint.Builder
	from    checkpoint.Source
	at      time.Time // what happened later is not in it
	skipped int
}

// redactor knows the configured tokens, unless the config is broken.
func (s *Service) redactor() *redact.Redactor {
	c, err := s.Config()
	if err != nil {
		s.warnf("the configured tokens are unknown, and redacted only by their looks: %v", err)
		return redact.New(nil)
	}
	return redact.New(c.Secrets())
}

// read feeds a source to a builder, or to a new one if that is nil.
func (s *Service) read(src source, builder *checkpoint.Builder) (*reading, error) {
	if builder == nil {
		builder = checkpoint.NewBuilder(s.redactor())
	}
	builder.Resolve = s.Checkpoints().Load
	r := &reading{source: src, builder: builder, at: time.Now()}
	switch {
	case src.checkpoint != nil:
		r.from = src.checkpoint.Source
		builder.Inherit(src.checkpoint)
		return r, nil
	case src.session != nil:
		return r, s.readSession(r)
	}
	r.from = sourceOf(src.task.last())
	return r, s.readTask(builder, src.task)
}

func (s *Service) readSession(r *reading) (err error) {
	describe := func() checkpoint.Source {
		backend, model := s.owner(*r.session)
		return checkpoint.Source{Backend: backend, Harness: r.session.Harness, Model: model, SessionID: r.session.ID, Dir: r.session.Dir}
	}
	r.builder.Begin(describe())
	events := 0
	r.skipped, err = all.Lookup(r.session.Harness).Transcripts.Read(r.session, func(e event.Event) {
		events++
		r.builder.Add(e)
	})
	r.from = describe()
	switch {
	case err != nil:
		return fmt.Errorf("read %s: %w", r.session.Path, err)
	case events == 0:
		return fmt.Errorf("%s yields nothing: it holds no prompt, message or command (%d damaged records)\nChoose another from `handoff sessions`.", r.session.Path, r.skipped)
	case r.skipped > 0:
		s.warnf("skipped %d damaged record(s) in %s", r.skipped, r.session.Path)
	}
	return nil
}

func sourceOf(r *store.Run) checkpoint.Source {
	return checkpoint.Source{Backend: r.Backend, Harness: r.Harness, Model: r.Model, SessionID: r.SessionID, Run: r.ID, Dir: r.Cwd}
}

// A stretch is what happened in one of a task's sessions between runs.
type stretch struct {
	from   checkpoint.Source
	began  time.Time
	events []event.Event
}

// readTask feeds a task to a builder: what it began from, and then its runs and
// the person's own work in its sessions, in order.
func (s *Service) readTask(builder *checkpoint.Builder, t history) error {
	st, err := s.Store()
	if err != nil {
		return err
	}
	if err := s.readBeginning(builder, t[0]); err != nil {
		return err
	}
	outside := s.outside(t)
	session := t[0].State.Origin.Session
	for i := 0; i < len(t) || len(outside) > 0; {
		if len(outside) > 0 && (i == len(t) || outside[0].began.Before(t[i].State.Began)) {
			next := outside[0]
			// A session that carried on by itself has not heard what others did meanwhile.
			outside = outside[1:]
			if next.from.SessionID != session {
				next.from.Backend, session = "", ""
			}
			builder.Begin(next.from)
			for _, e := range next.events {
				builder.Add(e)
			}
			continue
		}
		r := t[i]
		i++
		if i > 1 && r.Status == store.Interrupted && r.State.Began.IsZero() {
			continue // withdrawn while it was queued
		}
		if i > 1 && r.Origins() != nil {
			if err := s.inherit(builder, r.Checkpoint); err != nil {
				return err
			}
		}
		session = r.SessionID
		builder.Begin(sourceOf(r))
		if err := readRun(st, r, withoutUpkeep(r, builder.Add)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) readBeginning(builder *checkpoint.Builder, first *store.Run) error {
	if first.State.ForkOf != "" {
		parent, err := s.taskOf(first.State.ForkOf, "")
		if parent == nil {
			s.warnf("the task that %s was forked from has been pruned", first.ID)
			return err
		}
		return s.readTask(builder, parent.through(first.State.ForkOf))
	}
	return s.inherit(builder, first.Checkpoint)
}

// inherit feeds a builder the stored checkpoint with an id, unless that is "".
func (s *Service) inherit(builder *checkpoint.Builder, id string) error {
	if id == "" {
		return nil
	}
	c, err := s.Checkpoints().Load(id)
	if err == nil {
		builder.Inherit(c)
	}
	return err
}

// readRun emits a run's events. A run of handoff-cli's has only its two files.
func readRun(st *store.Store, r *store.Run, emit func(event.Event)) error {
	if err := run.Events(st, r, emit); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	prompt, err := os.ReadFile(r.PromptPath)
	emit(event.Event{Kind: event.Prompt, Text: string(prompt)})
	if answer, err := run.Answer(r); err == nil && answer != "" {
		emit(event.Event{Kind: event.Message, Text: answer})
	}
	return err
}

// outside returns what happened in a task's sessions while none of its runs was
// at work, as after `handoff open`, oldest first.
func (s *Service) outside(t history) []stretch {
	var stretches []stretch
	seen := map[string]bool{"": true}
	look := func(from checkpoint.Source, since time.Time) {
		if seen[from.SessionID] {
			return
		}
		seen[from.SessionID] = true
		if session, ok := s.findSession(from.Harness, from.SessionID); ok && session.UpdatedAt.After(since) {
			stretches = append(stretches, s.between(t, session, from, since)...)
		}
	}
	for _, r := range t {
		for _, o := range r.Origins() {
			look(checkpoint.Source{Backend: o.Backend, Harness: o.Harness, Model: o.Model, SessionID: o.Session, Dir: r.Cwd}, o.ReadAt)
		}
		if r.Ended() {
			look(sourceOf(r), *r.EndedAt)
		}
	}
	slices.SortStableFunc(stretches, func(a, b stretch) int { return a.began.Compare(b.began) })
	return stretches
}

func (s *Service) between(t history, session harness.Session, from checkpoint.Source, since time.Time) (stretches []stretch) {
	from.Run = ""
	gap := -1
	_, err := all.Lookup(session.Harness).Transcripts.Read(&session, func(e event.Event) {
		if !e.Time.After(since) {
			return
		}
		begun := 0
		for _, r := range t {
			if r.State.Began.IsZero() || r.State.Began.After(e.Time) {
				continue
			}
			begun++
			if r.SessionID == session.ID && (!r.Ended() || !r.EndedAt.Before(e.Time)) {
				return
			}
		}
		if begun != gap {
			gap, stretches = begun, append(stretches, stretch{from: from, began: e.Time})
		}
		stretches[len(stretches)-1].events = append(stretches[len(stretches)-1].events, e)
	})
	if err != nil {
		s.warnf("what happened in session %s outside handoff is unknown: %v", session.ID, err)
	}
	return stretches
}

// seal makes the checkpoint of a reading. It is not yet saved.
func (s *Service) seal(r *reading, header checkpoint.Header) (*checkpoint.Checkpoint, error) {
	header.Source = r.from
	if r.task != nil {
		header.Task = cmp.Or(header.Task, r.task.last().Task)
	}
	if r.checkpoint != nil {
		return r.builder.Checkpoint(header, r.checkpoint.Workspace)
	}
	return r.builder.Checkpoint(header, s.describe(r.from.Dir))
}

// describe returns the state of a folder's repository, or nil if it is unknown.
func (s *Service) describe(dir string) *workspace.State {
	if _, err := os.Stat(dir); err != nil {
		return nil
	}
	state, err := workspace.Describe(dir)
	if err != nil {
		s.warnf("the state of %s is unknown: %v", dir, err)
		return nil
	}
	return &state
}
