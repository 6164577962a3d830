// Package supervisor is the detached process that carries out one job: a run, and
// the further attempts that its policy allows after a failed check, review or
// landing, or a spent quota.
//
// A supervisor holds the job's lock from before the first run is stored until
// after the last has ended. Package run describes how other processes use that
// lock to wait for it, and how they send it messages.
package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"handoff/internal/backend"
	"handoff/internal/event"
	"handoff/internal/host"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/text"
	"handoff/internal/redact"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// A supervisor owns the runs of one job. It is the harness.Watcher of their agents.
type supervisor struct {
	service *service.Service
	store   *store.Store
	job     store.Job
	lock    *run.Lock
	secrets redact.Scrubber // scrubbed from all that is written
	// abort ends the job's context, when it is cancelled or can no longer be recorded.
	abort   context.CancelCauseFunc
	wakeups chan struct{} // receives when something that is waited for may have happened

	conn     *host.Conn          // to the job's host, while it is connected
	worktree *workspace.Worktree // the task's, or nil
	// brokenEnvironment is set if the current attempt's check failed for lack of a
	// program or a package, as it did before the task.
	brokenEnvironment bool

	askMu    sync.Mutex // the person sees one request at a time
	serverMu sync.Mutex // one report on an MCP server is handled at a time

	mu      sync.Mutex
	run     *store.Run // the attempt in progress
	journal journal
}

// begin reads the job, takes its lock, and stores its first run as queued.
func (s *supervisor) begin(ctx context.Context, in io.Reader) (err error) {
	if err := json.NewDecoder(in).Decode(&s.job); err != nil {
		return err
	}
	c, err := s.service.Config()
	if err != nil {
		return err
	}
	if s.store, err = s.service.Store(); err != nil {
		return err
	}
	s.secrets, s.run = redact.NewScrubber(append(c.Secrets(), backend.EditorSecrets(s.job.EditorServers)...)), new(*s.job.Run)
	s.run.State = s.job.State
	if s.run.Host != "" {
		if err := s.validateOnHost(ctx, in); err != nil {
			return err
		}
	}
	if s.lock, err = run.Acquire(s.store.Home, s.run.ID); err != nil {
		return err
	}
	go s.listen(ctx, proc.Wakeups())
	if err := s.storeFirstRun(ctx); err != nil {
		s.close()
		return err
	}
	return nil
}

// takeOver takes the lock of a job that is on a host, and whose supervisor has died. id is
// the attempt in progress.
func (s *supervisor) takeOver(ctx context.Context, id string) (err error) {
	if s.store, err = s.service.Store(); err != nil {
		return err
	}
	if s.run, err = s.store.Find(id); err != nil {
		return err
	}
	if s.lock, err = run.Reacquire(ctx, s.store.Home, s.run.First()); err != nil {
		return err
	}
	job, err := s.store.Job(s.run)
	if err != nil || job == nil {
		return cmp.Or(err, errors.New("its job is not stored"))
	}
	s.job, s.secrets = *job, redact.NewScrubber(s.service.Settings().Secrets())
	attempts, err := s.store.Attempts(s.run)
	if err != nil {
		return err
	}
	for _, r := range attempts {
		if err := s.journal.open(s.store.Home, r); err != nil {
			return err
		}
	}
	s.run.State.Supervisor, s.run.HostError, s.run.State.Remote.RestartedAt = proc.Identify(os.Getpid()), store.Reconnecting, time.Now()
	go s.listen(ctx, proc.Wakeups())
	return s.store.Save(s.run)
}

func (s *supervisor) storeFirstRun(ctx context.Context) error {
	prompt, err := s.createFiles(s.run, s.job.Prompt)
	if err != nil {
		return err
	}
	// The person's words are written first, so that no crash leaves a run without them.
	if s.job.Typed != "" || s.job.Attachment != "" {
		s.Emit(event.Event{Kind: event.Prompt, Text: s.job.Typed, Attachment: s.job.Attachment})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return s.store.Insert(s.run, prompt)
}

// createFiles creates a new run's files, and returns its prompt as it is stored.
func (s *supervisor) createFiles(r *store.Run, prompt string) (string, error) {
	r.StartedAt, r.State.Supervisor = cmp.Or(r.StartedAt, time.Now()), proc.Identify(os.Getpid())
	title, _, _ := strings.Cut(strings.TrimSpace(r.Title), "\n")
	r.Title, prompt = text.Line(s.secrets.String(title), 200), s.secrets.String(prompt)
	if err := atomicfile.Write(s.store.Home.Prompt(r.ID), []byte(prompt)); err != nil {
		return "", err
	}
	return prompt, s.journal.open(s.store.Home, r)
}

// current returns a copy of the attempt in progress.
func (s *supervisor) current() *store.Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return new(*s.run)
}

// update changes the attempt in progress and stores it.
func (s *supervisor) update(change func(*store.Run)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(s.run)
	s.abortIfUnrecorded(s.store.Save(s.run))
}

// setStatus is update for a change of status. It does nothing once the run has ended.
func (s *supervisor) setStatus(status store.Status, change func(*store.Run)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.run.Ended() {
		change(s.run)
		s.abortIfUnrecorded(s.store.SetStatus(s.run, status))
	}
}

// abortIfUnrecorded stops the job if err, from a write, is not nil.
func (s *supervisor) abortIfUnrecorded(err error) {
	if err != nil {
		s.abort(fmt.Errorf("the run cannot be recorded: %w", err))
	}
}

// continueWith ends the attempt in progress, which failed with cause, and makes
// next the attempt in progress.
func (s *supervisor) continueWith(next *store.Run, answer string, cause error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	ended := *s.run
	ended.ContinuedBy, next.Lead = next.ID, ended.First()
	if ended.State.After.IsZero() && ended.Host != "" { // the work of all attempts comes back with the last
		ended.State.Before = workspace.Snapshot{}
	}
	ending := run.Conclude(s.store, &ended, answer, s.scrub(cause))
	// The first attempt's result file is the whole job's, and is written at its end.
	if ended.Lead != "" {
		if err := atomicfile.Write(ended.ResultPath, []byte(ending.Result)); err != nil {
			return err
		}
	}
	if _, err := s.createFiles(next, s.job.Prompt); err != nil {
		return err
	}
	if err := s.store.Continue(s.job.Scrubbed(s.secrets.String), &ended, ending, next); err != nil {
		return err
	}
	s.run = next
	run.WakeNext(s.store, ended.Backend)
	return nil
}

// end writes the result of the attempt in progress, which is the last, and releases
// the job's lock. A nil cause is a success.
func (s *supervisor) end(answer string, cause error) error {
	if errors.Is(cause, errLeftOnHost) {
		return nil // the live folder keeps its messages for the next supervisor
	}
	defer s.close()
	if _, isInProgress := errors.AsType[hostFailure](cause); cause != nil && !isInProgress {
		s.progressf("error: %v", cause)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A signal that no cancel came with is the system's, as when it shuts down.
	if _, isHosts := errors.AsType[hostFailure](cause); errors.Is(cause, run.ErrInterrupted) && !isHosts {
		s.run.State.Stopped = !s.lock.CancelRequested()
	}
	s.lock.MarkEnding()
	return run.Finish(s.store, s.run, answer, s.scrub(cause))
}

// scrub returns cause without secrets in its text.
func (s *supervisor) scrub(cause error) error {
	if cause == nil || errors.Is(cause, run.ErrInterrupted) {
		return cause
	}
	failure := run.Classify(cause)
	failure.Message = s.secrets.String(failure.Message)
	return &failure
}

func (s *supervisor) close() {
	s.abort(nil)
	s.journal.close()
	s.lock.Release()
}
