package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/price"
	"handoff/internal/run"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// observeAgent runs a turn, and records the files before and after it.
func (s *supervisor) observeAgent(ctx context.Context, b backend.Backend, turn harness.Turn) (string, error) {
	guard, err := s.guardWorktree(ctx)
	if err != nil {
		return "", err
	}
	began, before := time.Now(), s.snapshot(ctx)
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	s.update(func(r *store.Run) {
		r.State.Began, r.State.Before, r.State.Spent = began, before, turn.PriorUsage
		r.State.Pricing = price.Terms{Rates: b.Price, PartialTokens: b.Harness.PartialTokens}
		if r.Takeover == store.Created {
			r.Takeover = store.Verifying
		}
	})
	s.warnOfOtherWriters()
	answer, err := s.runAgent(ctx, b, turn)

	ctx = context.WithoutCancel(ctx) // a stopped run's work is kept and reported too
	s.saveWork(ctx, guard, answer, err == nil)
	after := s.snapshot(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.run.State.After = after
	return answer, err
}

// runAgent runs a turn within the policy's timeout.
func (s *supervisor) runAgent(ctx context.Context, b backend.Backend, turn harness.Turn) (string, error) {
	if s.job.Answer != nil {
		s.progress("the agent had finished, and is not asked again")
		s.update(func(r *store.Run) { r.SessionID = turn.Session })
		return *s.job.Answer, nil
	}
	if timeout := s.job.Policy.Timeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout,
			&event.Failure{Kind: event.Timeout, Message: fmt.Sprintf("the agent was stopped after %v", timeout)})
		defer cancel()
	}
	s.announce(turn.Session)
	answer, err := s.driveWithServers(ctx, b, turn)
	if errors.Is(err, harness.ErrSessionInUse) && b.Harness.Forks {
		s.progressf("session %s is open elsewhere, so the work goes on in a fork of it", turn.Session)
		turn.Fork = true
		answer, err = s.driveWithServers(ctx, b, turn)
	}
	if failure, ok := errors.AsType[*event.Failure](err); ok && failure.Kind == event.Auth && len(b.Secrets()) == 0 {
		failure.Next = cmp.Or(failure.Next, b.LoginAdvice(s.current().Account))
	}
	return answer, err
}

// driveWithServers drives a turn with the user's MCP servers. Some harnesses wait
// forever for a server that hangs, so a silent harness is tried again without them.
func (s *supervisor) driveWithServers(ctx context.Context, b backend.Backend, withoutServers harness.Turn) (string, error) {
	turn := withoutServers
	statuses := backend.AddServers(s.service, &turn, b, b.Harness.MCP)
	statuses, stop := backend.AddEditorServers(s.service, &turn, b, s.job.EditorServers, statuses)
	defer stop()
	if statuses != nil {
		s.update(func(r *store.Run) { r.Servers = statuses })
	}
	answer, err := s.drive(ctx, b.Harness, turn)
	if !harness.WasSilent(err) || len(turn.MCP) == len(withoutServers.MCP) {
		return answer, err
	}
	for _, server := range statuses {
		server.Status, server.Problem = event.ServerFailed, b.Harness.Title+" stayed silent with your servers, and was started again without them"
		s.Server(server)
	}
	return s.drive(ctx, b.Harness, withoutServers)
}

// drive runs one turn with the harness's driver.
func (s *supervisor) drive(ctx context.Context, h *harness.Harness, turn harness.Turn) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	turn.TempDir = filepath.Join(s.lock.Dir, "scratch")
	if err := os.Mkdir(turn.TempDir, 0o700); err != nil {
		return "", err
	}
	defer os.RemoveAll(turn.TempDir)
	versions := harness.VersionCache{Dir: s.service.Home.Versions(), Warn: s.service.Warn}
	answer, err := versions.Drive(ctx, h, turn, s)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return s.secrets.String(answer), err
}

func (s *supervisor) snapshot(ctx context.Context) workspace.Snapshot {
	now, err := run.Snapshot(ctx, s.store, s.current())
	if err != nil && ctx.Err() == nil {
		s.progressf("warning: changed files are unknown: %v", err)
	}
	return now
}

func (s *supervisor) warnOfOtherWriters() {
	r := s.current()
	if others, _ := run.OtherWriters(s.store, r); len(others) > 0 && r.Access != access.ReadOnly {
		s.progressf("warning: %s also writes in this folder; --worktree keeps runs apart", others[0].ID)
	}
}
