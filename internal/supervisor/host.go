package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"handoff/internal/event"
	"handoff/internal/host"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// The supervisor of a job on a host sends the task's worktree there, copies the host's runs
// into runs here, and brings the work back into the worktree. So everything else treats
// the task as it does any other. Only dependencies and landing are handled on this machine.

// The pause before another try to connect grows with the time that the host has been away.
const (
	shortestReconnectPause = 500 * time.Millisecond
	longestReconnectPause  = 10 * time.Second
)

// errLeftOnHost ends a supervisor, and not its job.
var errLeftOnHost = errors.New("the job goes on on its host")

// A hostFailure is how a job failed on its host, whose own policy has had its turn.
type hostFailure struct{ error }

func (f hostFailure) Unwrap() error { return f.error }

// validateOnHost has the host refuse a job that it could not run, before its run is stored. It
// gives up when caller ends, which is this process's input.
func (s *supervisor) validateOnHost(ctx context.Context, caller io.Reader) (err error) {
	callerLeft, leave := context.WithCancel(context.Background())
	go func() {
		defer leave()
		_, _ = io.Copy(io.Discard, caller) // an error is its end too
	}()
	defer context.AfterFunc(callerLeft, func() { s.abort(run.ErrInterrupted) })()
	s.job = s.job.Scrubbed(s.secrets.String) // no credential crosses
	if s.job.Answer != nil {
		return nil // all that is left is done here
	}
	if s.conn, err = host.Dial(ctx, s.service, s.run.Host); err != nil {
		return err
	}
	var validated host.Validated
	job := s.hostJob(s.run)
	job.Prompt, job.Request, job.Typed, job.Attachment = "", "", "", "" // they may be large
	if err := s.conn.Call(ctx, host.Validate, job, &validated); err != nil {
		return err
	}
	s.run.Backend, s.run.Harness, s.run.HostSeenAt = hostName(validated.Backend), hostName(validated.Harness), time.Now()
	s.job.Run.Backend, s.job.Retry.Backends = s.run.Backend, validated.Backends
	return s.store.SaveJob(s.job)
}

// runAttemptsOnHost is runAttempts for a job on a host. It makes another attempt only for
// what is found here: a conflict, or a check that fails at landing.
func (s *supervisor) runAttemptsOnHost(ctx context.Context) (string, error) {
	for {
		answer, err := s.attemptOnHost(ctx)
		_, failedThere := errors.AsType[hostFailure](err)
		if failedThere || ctx.Err() != nil || feedbackFor(err) == nil {
			return answer, err
		}
		ended, policy := s.current(), store.Policy{Attempts: s.job.Policy.Attempts}
		retry, ok := retryRejected(policy, &s.job.Retry, ended.Backend, run.Classify(err).Kind)
		if !ok {
			return answer, err
		}
		next, retryErr := s.nextOnHost(ended, retry.reason)
		if retryErr == nil {
			s.job.Prompt = NextPrompt(s.job, "")
			s.progressf("%s failed (%s): %s", ended.ID, run.Classify(err).Kind, err)
			retryErr = s.continueWith(next, answer, err)
		}
		if retryErr != nil {
			s.progressf("cannot go on: %v", retryErr)
			return answer, err
		}
	}
}

// nextOnHost returns the attempt that follows one on a host.
func (s *supervisor) nextOnHost(ended *store.Run, title string) (*store.Run, error) {
	r := nextAttemptOf(ended, title)
	r.Backend, r.Harness, r.Access = ended.Backend, ended.Harness, ended.Access
	r.Host, r.HostSeenAt = ended.Host, ended.HostSeenAt
	return r, s.store.AssignID(r, "")
}

func (s *supervisor) attemptOnHost(ctx context.Context) (answer string, err error) {
	if err := s.waitHere(ctx); err != nil {
		return "", err
	}
	if err := s.findWorktree(ctx); err != nil {
		return "", err
	}
	if s.job.Answer != nil && !s.current().IsSent() {
		s.progress("the agent had finished, and is not asked again")
		s.update(func(r *store.Run) { r.State.Began = time.Now() })
		return *s.job.Answer, s.verify(ctx, *s.job.Answer)
	}
	if answer, err = s.workOnHost(ctx); err != nil {
		return answer, err
	}
	if s.job.Policy.Land && s.lock.CancelRequested() {
		return answer, run.ErrInterrupted
	}
	return answer, s.verify(ctx, answer)
}

// waitHere waits for the run's dependencies and for its turn, unless it has been sent. It
// keeps no connection open for long meanwhile.
func (s *supervisor) waitHere(ctx context.Context) error {
	if s.current().IsSent() {
		return nil
	}
	if s.conn != nil {
		closing := time.AfterFunc(time.Second, s.conn.Close)
		defer func() {
			if !closing.Stop() {
				s.conn = nil
			}
		}()
	}
	if err := s.waitForDependencies(ctx); err != nil {
		return err
	}
	return s.waitForTurn(ctx, 0)
}

// workOnHost has the host carry out the job, and brings its work back. It connects again as
// often as that takes.
func (s *supervisor) workOnHost(ctx context.Context) (string, error) {
	awaySince := s.current().HostSeenAt
	for {
		began := time.Now()
		answer, err := s.useConnection(ctx)
		away, isAway := errors.AsType[*host.AwayError](err)
		switch {
		case ctx.Err() != nil && s.current().IsOnHost():
			return "", s.leaveHost()
		case ctx.Err() != nil:
			return answer, context.Cause(ctx)
		case !isAway:
			return answer, s.asHostError(err)
		case !atomicfile.Exists(s.lock.Dir): // the home has been deleted, so nobody is left to tell
			return "", errLeftOnHost
		}
		if s.conn != nil && time.Since(began) > host.Heartbeat { // a connection that breaks at once does not count
			awaySince = s.conn.HeardAt()
		}
		s.closeConnection()
		if previous := s.current().HostError; previous == "" || previous == store.Reconnecting {
			s.hostProgressf("warning: host %s is away: %s", away.Host, away.Reason)
		}
		s.update(func(r *store.Run) { r.HostError = away.Reason })
		s.pause(ctx, min(time.Since(awaySince)/4, longestReconnectPause))
	}
}

// pause waits for shortestReconnectPause, and then until d has passed or a command wants news.
func (s *supervisor) pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(shortestReconnectPause):
	case <-ctx.Done():
	}
	defer time.AfterFunc(d, s.wake).Stop()
	_ = s.sleep(ctx) // the next try fails with it
}

// useConnection takes the job as far as one connection allows.
func (s *supervisor) useConnection(ctx context.Context) (answer string, err error) {
	if s.conn == nil {
		// The person may have mended the host's entry meanwhile.
		if s.conn, err = host.Dial(ctx, s.service.Fresh(func(string) {}), s.current().Host); err != nil {
			return "", s.asAway(err)
		}
	}
	stopRecording := s.recordHeartbeats(s.conn)
	defer stopRecording()
	if s.current().State.Remote.Lead == "" {
		if err := s.sendJob(ctx); err != nil {
			return "", err
		}
	}
	m, err := s.newMirror()
	if err != nil {
		return "", err
	}
	ending, err := m.watch(ctx)
	if err != nil {
		return "", s.workNotReturned(err)
	}
	answer, cause := m.outcome(ending)
	returned, err := s.fetchWork(ctx)
	if err != nil {
		return answer, err
	}
	if cause == nil {
		s.job.Answer, s.job.Feedback = &answer, nil
	} else if ending.Feedback != "" {
		s.job.Feedback = &store.Feedback{Text: m.text(ending.Feedback)}
	}
	s.saveJob()
	stopRecording()
	// This is stored with the run's next step. After a crash before that, the work is only fetched again.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.run.State.Remote.Returned, s.run.State.Stopped, s.run.HostError = returned, ending.Stopped, ""
	return answer, cause
}

// recordHeartbeats keeps the run's HostSeenAt up to date, until the function that it returns is called.
func (s *supervisor) recordHeartbeats(conn *host.Conn) (stop func()) {
	done := make(chan struct{})
	var recording sync.WaitGroup
	recording.Go(func() {
		for tick, isLast := time.Tick(host.Heartbeat), false; !isLast; {
			select {
			case <-tick:
			case <-done:
				isLast = true
			}
			s.update(func(r *store.Run) { r.HostSeenAt = conn.HeardAt() })
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		recording.Wait()
	})
}

// asAway makes any failure to connect one that is tried again. Even a host that has left the
// config may still be at work.
func (s *supervisor) asAway(err error) error {
	if host.IsAway(err) || !s.current().IsSent() {
		return err
	}
	return &host.AwayError{Host: s.current().Host, Reason: text.Line(err.Error(), 300)}
}

// asHostError gives an error that has no kind that of a host.
func (s *supervisor) asHostError(err error) error {
	if _, hasKind := errors.AsType[*event.Failure](err); hasKind || err == nil || errors.Is(err, run.ErrInterrupted) {
		return err
	}
	return &event.Failure{Kind: event.Host, Message: err.Error()}
}

// leaveHost returns the error for a supervisor that is stopped while the host has its job.
func (s *supervisor) leaveHost() error {
	if !s.lock.AbandonRequested() {
		return errLeftOnHost
	}
	s.update(func(r *store.Run) {
		r.Warnings = append(r.Warnings, fmt.Sprintf("Host %s did not answer the cancel. %s may still be running there, and its work has not come back. `handoff export` there gives it.",
			r.Host, cmp.Or(r.State.Remote.Lead, "The job")))
	})
	return run.ErrInterrupted
}

// workNotReturned returns the failure of a job whose work stays on its host because of err. It
// returns err itself if the host is only away.
func (s *supervisor) workNotReturned(err error) error {
	if host.IsAway(err) {
		return err
	}
	r := s.current()
	return &event.Failure{Kind: event.Host, Message: "the work did not come back: " + err.Error(),
		Next: fmt.Sprintf("Get it with `handoff export %s -o FILE` on host %s, and `handoff import FILE` here. A retry or a follow-up starts without it.", r.HostRun, r.Host)}
}

// fetchWork puts the host's work in the task's worktree, and returns the commit that the host has.
func (s *supervisor) fetchWork(ctx context.Context) (string, error) {
	r := s.current()
	in, warnings, err := s.conn.Fetch(ctx, r, s.worktree, false, s.lock.Dir)
	if err != nil {
		return "", s.workNotReturned(err)
	}
	var arrival workspace.Arrival
	err = s.inWorktree(ctx, func(c *workspace.Checkout) (err error) {
		arrival, err = joinWork(c, in, r)
		return err
	})
	if err != nil {
		return "", &event.Failure{Kind: event.Host, Message: fmt.Sprintf("the work from host %s is not in the worktree: %s", r.Host, firstLine(err)),
			Next: fmt.Sprintf("It is commit %.12s. Run `git merge %.12[1]s` in %s.", in.Tip, r.Worktree)}
	}
	s.update(func(r *store.Run) {
		r.State.After, r.Warnings = arrival.After, append(r.Warnings, arrival.Warnings...)
		for _, warning := range warnings {
			r.Warnings = append(r.Warnings, "On host "+r.Host+", "+text.Line(warning, 500))
		}
	})
	// If this is lost, the host only goes on listing the task as open.
	_ = s.conn.Call(ctx, host.Received, host.RunRef{Run: r.State.Remote.Lead}, nil)
	return in.Tip, nil
}

// joinWork adds the work that r has done on its host to its worktree.
func joinWork(c *workspace.Checkout, in *workspace.Incoming, r *store.Run) (workspace.Arrival, error) {
	if err := c.KeepImport(in); err != nil {
		return workspace.Arrival{}, err
	}
	if err := c.Commit(workspace.LeftoverMessage, false); err != nil {
		return workspace.Arrival{}, err
	}
	arrival, err := in.Join(c, "")
	if err != nil {
		return arrival, err
	}
	err = c.Refilter(&arrival, r.State.Before.Head, r.State.Remote.Branch)
	return arrival, err
}

func (s *supervisor) closeConnection() {
	if s.conn != nil {
		s.conn.Close()
		s.conn = nil
	}
}

// hostProgressf adds a line to the progress while that is a copy of the host's.
func (s *supervisor) hostProgressf(format string, args ...any) {
	s.update(func(r *store.Run) { r.State.Remote.OwnLines++ })
	s.progressf(format, args...)
}
