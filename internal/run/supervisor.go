// Package run supervises an agent, from its prompt to its result file.
//
// One supervisor process serves one dispatch: a run, and the further attempts
// that may follow it. It holds a file lock from before the first run is stored
// until after the last has ended. So any process can wait for a dispatch by
// waiting for the lock, and can tell a running run from an abandoned one without
// trusting a process id. Others reach the supervisor through files in the
// dispatch's live folder, and ring its bell to have them read at once.
package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/text"
	"handoff/internal/redact"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// A Supervisor owns the runs of one dispatch.
type Supervisor struct {
	store   *store.Store
	hold    *Hold
	secrets redact.Tokens
	abort   context.CancelCauseFunc
	wake    chan struct{} // receives when something that is waited for may have happened
	asking  sync.Mutex    // the person sees one request at a time
	noting  sync.Mutex    // one report on an MCP server is weighed at a time

	mu      sync.Mutex
	run     *store.Run // the attempt in progress
	journal journal
}

// Begin stores r as queued and takes charge of it; said is the part of its prompt
// that the person wrote. The context that it returns ends when the run is
// cancelled or can no longer be recorded. The caller must call End, and secrets
// are scrubbed from all that is written until then.
func Begin(ctx context.Context, st *store.Store, r *store.Run, prompt, said string, secrets []string) (*Supervisor, context.Context, error) {
	hold, err := Take(st.Home, r.ID)
	if err != nil {
		return nil, nil, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	s := &Supervisor{store: st, hold: hold, secrets: redact.Known(secrets), abort: abort, wake: make(chan struct{}, 1), run: r}
	go s.listen(ctx, proc.Bell())
	// The person's words come first, so that no crash leaves a run without them.
	if prompt, err = s.prepare(r, prompt); err == nil && said != "" {
		s.Emit(event.Event{Kind: event.Prompt, Text: said})
		err = context.Cause(ctx)
	}
	if err == nil {
		err = st.Insert(r, prompt)
	}
	if err != nil {
		s.close()
		return nil, nil, err
	}
	return s, ctx, nil
}

// prepare creates a new run's files, and returns its prompt as it is stored.
func (s *Supervisor) prepare(r *store.Run, prompt string) (string, error) {
	r.Status, r.StartedAt, r.State.Supervisor = store.Queued, time.Now(), proc.Identify(os.Getpid())
	title, _, _ := strings.Cut(strings.TrimSpace(r.Title), "\n")
	r.Title, prompt = text.Line(s.secrets.String(title), 200), s.secrets.String(prompt)
	if err := atomicfile.Write(s.store.Home.Prompt(r.ID), []byte(prompt)); err != nil {
		return "", err
	}
	return prompt, s.journal.open(s.store.Home, r)
}

// Run returns the attempt in progress, as it stands.
func (s *Supervisor) Run() store.Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *s.run
}

// Update changes the attempt in progress and stores it. A run that cannot be
// recorded is stopped.
func (s *Supervisor) Update(change func(*store.Run)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(s.run)
	s.recorded(s.store.Save(s.run))
}

func (s *Supervisor) recorded(err error) {
	if err != nil {
		s.abort(fmt.Errorf("the run cannot be recorded: %w", err))
	}
}

// Briefed records that the attempt's prompt has become a brief of a checkpoint.
func (s *Supervisor) Briefed(checkpoint, prompt string) error {
	s.Update(func(r *store.Run) { r.Checkpoint, r.Takeover = checkpoint, store.Created })
	s.Say("briefed from checkpoint %s", checkpoint)
	return atomicfile.Write(s.Run().PromptPath, []byte(s.secrets.String(prompt)))
}

// Drive runs the attempt's turn.
func (s *Supervisor) Drive(ctx context.Context, driver harness.Driver, turn harness.Turn) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	turn.Scratch = filepath.Join(s.hold.Dir, "scratch")
	if err := os.Mkdir(turn.Scratch, 0o700); err != nil {
		return "", err
	}
	defer os.RemoveAll(turn.Scratch)

	began, before := time.Now(), s.snapshot()
	s.Update(func(r *store.Run) {
		r.State.Began, r.State.Before, r.State.Spent = began, before, turn.Spent
		if r.Takeover == store.Created {
			r.Takeover = store.Verifying
		}
	})
	s.warnOfRivals()
	answer, err := driver.Drive(ctx, turn, s)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	after := s.snapshot()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.run.State.After = after
	return s.secrets.String(answer), err
}

func (s *Supervisor) snapshot() workspace.Snapshot {
	r := s.Run()
	now, err := workspace.Take(r.Cwd, s.store.Home.Objects(r.Task))
	if err != nil {
		s.Say("warning: changed files are unknown: %v", err)
	}
	return now
}

func (s *Supervisor) warnOfRivals() {
	r := s.Run()
	if rivals, _ := Rivals(s.store, &r); len(rivals) > 0 && r.Access != access.ReadOnly {
		s.Say("warning: %s also writes in this folder; --worktree keeps runs apart", rivals[0].ID)
	}
}

// Continue ends the attempt in progress, which failed with cause, and makes next
// the attempt in progress.
func (s *Supervisor) Continue(answer string, cause error, next *store.Run, prompt string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	ended := *s.run
	ended.ContinuedBy, next.Lead = next.ID, ended.First()
	result := conclude(s.store, &ended, answer, s.scrubbed(cause)).String()
	// The first attempt's result file is the whole dispatch's, and waits for its end.
	if ended.Lead != "" {
		if err := atomicfile.Write(ended.ResultPath, []byte(result)); err != nil {
			return err
		}
	}
	prompt, err := s.prepare(next, prompt)
	if err == nil {
		err = s.store.Continue(&ended, result, next, prompt)
	}
	if err != nil {
		return err
	}
	s.run = next
	ringNext(s.store, ended.Backend)
	return nil
}

// End writes the result of the attempt in progress, which is the last, and lets
// go of the dispatch. A nil cause is a success.
func (s *Supervisor) End(answer string, cause error) error {
	defer s.close()
	if cause != nil {
		s.Say("error: %v", cause)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return finish(s.store, s.run, answer, s.scrubbed(cause))
}

// scrubbed returns cause without secrets in its text.
func (s *Supervisor) scrubbed(cause error) error {
	if cause == nil || errors.Is(cause, ErrInterrupted) {
		return cause
	}
	failure := Classify(cause)
	failure.Message = s.secrets.String(failure.Message)
	return &failure
}

func (s *Supervisor) close() {
	s.abort(nil)
	s.journal.close()
	s.hold.Release()
}

// Mark returns the entry of the environment that all of a run's processes have.
func Mark(r *store.Run) string { return "HANDOFF_MARK=" + r.UUID }
