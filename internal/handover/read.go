package handover

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"handoff/internal/backend"
	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/plumbing/parallel"
	"handoff/internal/service"
	"handoff/internal/session"
	"handoff/internal/workspace"
)

// A History is all that happened in a source, ready to become a checkpoint.
type History struct {
	Source
	// Latest is the session or run in which the work was last done.
	Latest checkpoint.Source

	builder *checkpoint.Builder
	readAt  time.Time // what happened later is not in it
	skipped int       // damaged records
	// briefedFrom is the checkpoint on which Session was briefed by `switch --open`, or nil.
	briefedFrom *checkpoint.Checkpoint
}

// Read reads a source.
func Read(ctx context.Context, s *service.Service, src Source) (*History, error) {
	return readInto(ctx, s, src, checkpoint.NewBuilder(s.Redactor()))
}

// ReadNamed finds the source with a name, and reads it.
func ReadNamed(ctx context.Context, s *service.Service, name string) (*History, error) {
	src, err := FindSource(ctx, s, name)
	if err != nil {
		return nil, err
	}
	return Read(ctx, s, src)
}

func readInto(ctx context.Context, s *service.Service, src Source, builder *checkpoint.Builder) (*History, error) {
	builder.Resolve = s.Checkpoints().Load
	h := &History{Source: src, builder: builder, readAt: time.Now()}
	switch {
	case src.Checkpoint != nil:
		h.Latest = src.Checkpoint.Source
		builder.Inherit(src.Checkpoint)
		return h, nil
	case src.Session != nil:
		return h, h.readSession(ctx, s)
	}
	last := src.Task.Last()
	h.Latest = sourceOfRun(last)
	if last.State.Import != nil && last.Checkpoint != "" { // its own backend has not worked yet
		c, err := s.Checkpoints().Load(last.Checkpoint)
		if err != nil {
			return nil, err
		}
		h.Latest.Backend, h.Latest.Harness, h.Latest.Model = c.Source.Backend, c.Source.Harness, c.Source.Model
	}
	if found, ok := session.Find(s, h.Latest.Harness, h.Latest.SessionID); ok && isWorktreeInside(h.Latest.Dir, found.Dir) {
		h.Latest.Dir = found.Dir
	}
	return h, readTask(ctx, s, builder, src.Task)
}

func (h *History) readSession(ctx context.Context, s *service.Service) (err error) {
	describe := func() checkpoint.Source {
		name, model := backend.ForSession(s, h.Session.Harness, h.Session.Model)
		return checkpoint.Source{Backend: name, Harness: h.Session.Harness, Model: model, SessionID: h.Session.ID, Dir: h.Session.Dir}
	}
	h.builder.Begin(describe())
	events, filter := 0, newSwitchFilter(s, h.builder.Add)
	read := func(emit func(event.Event)) { h.skipped, err = session.Read(ctx, h.Session, emit) }
	add := func(e event.Event) {
		events++
		filter.add(e)
	}
	parallel.Pipe(read, add, func(e event.Event) int { return len(e.Text) + len(e.Output) + len(e.Diff) })
	filter.finish()
	h.Latest = describe() // reading may have found the model and the folder
	switch {
	case err != nil:
		return fmt.Errorf("read %s: %w", h.Session.Path, err)
	case events == 0:
		return fmt.Errorf("%s yields nothing: it holds no prompt, message or command (%d damaged records)\nChoose another from `handoff sessions`.", h.Session.Path, h.skipped)
	case h.skipped > 0:
		s.Warnf("skipped %d damaged record(s) in %s", h.skipped, h.Session.Path)
	}
	return nil
}

// newCheckpoint returns the checkpoint of the history, without saving it.
func (h *History) newCheckpoint(ctx context.Context, s *service.Service, header checkpoint.Header) (*checkpoint.Checkpoint, error) {
	header.Source = h.Latest
	if h.Task != nil {
		header.Task = cmp.Or(header.Task, h.Task.ID())
	}
	if h.Checkpoint != nil {
		return h.builder.Checkpoint(header, h.Checkpoint.Workspace)
	}
	state := workspaceState(ctx, s, h.Latest.Dir)
	if state != nil && state.Head != "" {
		commits, err := workspace.Log(ctx, state.Root)
		if err != nil && ctx.Err() == nil {
			s.Warnf("the commits of %s are unknown: %v", state.Root, err)
		}
		state.Commits = commits
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return h.builder.Checkpoint(header, state)
}

// EditedFiles returns the absolute paths of the files that the history's agents edited
// with their edit tools, and the title of that work.
func (h *History) EditedFiles() (paths []string, title string, err error) {
	c, err := h.builder.Checkpoint(checkpoint.Header{Source: h.Latest}, nil)
	if err != nil {
		return nil, "", err
	}
	for _, f := range c.Files {
		if !filepath.IsAbs(f.Path) {
			f.Path = filepath.Join(h.Latest.Dir, f.Path)
		}
		paths = append(paths, f.Path)
	}
	return paths, c.Title, nil
}

// workspaceState returns the state of a folder's repository, or nil if it is unknown.
func workspaceState(ctx context.Context, s *service.Service, dir string) *workspace.State {
	if _, err := os.Stat(dir); err != nil {
		return nil
	}
	state, err := workspace.Describe(ctx, dir)
	if err != nil {
		s.Warnf("the state of %s is unknown: %v", dir, err)
		return nil
	}
	return &state
}
