package supervisor

import (
	"context"
	"slices"
	"time"

	"handoff/internal/backend"
	"handoff/internal/checkpoint"
	"handoff/internal/handover"
	"handoff/internal/harness"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/run"
	"handoff/internal/store"
)

// runAttempts makes attempts until one succeeds or the policy allows no other.
func (s *supervisor) runAttempts(ctx context.Context) (answer string, err error) {
	for {
		answer, err = s.attempt(ctx)
		s.recordQuota(err)
		if err == nil || ctx.Err() != nil {
			return answer, err
		}
		policy := s.job.Policy
		if s.brokenEnvironment {
			policy.Escalate, s.brokenEnvironment = "", false
		}
		next, ok := nextAttempt(policy, &s.job.Retry, s.current().Backend, run.Classify(err), feedbackFor(err) != nil, s.resetTime, time.Now())
		if !ok {
			return answer, err
		}
		if retryErr := s.startRetry(next, answer, err); retryErr != nil {
			s.progressf("cannot go on with %s: %v", next.backend, retryErr)
			return answer, err
		}
	}
}

// attempt waits for the current run's turn, has its agent do the work, and verifies it.
func (s *supervisor) attempt(ctx context.Context) (answer string, err error) {
	b, err := backend.Find(s.service, s.current().Backend)
	if err != nil {
		return "", err
	}
	if err := s.waitForDependencies(ctx); err != nil {
		return "", err
	}
	if err := s.waitUntil(ctx, s.job.Retry.NotBefore); err != nil {
		return "", err
	}
	if err := s.waitForTurn(ctx, b.MaxParallel); err != nil {
		return "", err
	}
	if err := s.prepareFolder(ctx); err != nil {
		return "", err
	}
	turn, err := s.buildTurn(ctx, b)
	if err != nil {
		return "", err
	}
	turn.HasFallback = hasFallback(s.job.Retry, b.Name, s.resetTime, time.Now())
	answer, err = s.observeAgent(ctx, b, turn)
	if err != nil {
		return answer, err
	}
	return answer, s.verify(ctx, answer)
}

// buildTurn returns the current run's turn. Its session, and what that session has
// missed, are known only now: the task may have moved on while the run was queued.
func (s *supervisor) buildTurn(ctx context.Context, b backend.Backend) (harness.Turn, error) {
	r := s.current()
	t, err := s.store.Task(r.Task)
	if err != nil {
		return harness.Turn{}, err
	}
	earlier := t.Before(r.ID)
	handover.MarkMoved(s.service, earlier.With(r))
	target, err := handover.FindTarget(s.service, earlier, r, b)
	if err != nil {
		return harness.Turn{}, err
	}
	prompt, err := s.buildPrompt(ctx, t, r, target)
	if err != nil {
		return harness.Turn{}, err
	}
	if prompt != s.job.Prompt || s.job.Feedback != nil {
		if err := atomicfile.Write(r.PromptPath, []byte(s.secrets.String(prompt))); err != nil {
			return harness.Turn{}, err
		}
	}
	return target.Turn(s.service, r, prompt)
}

// buildPrompt returns the job's prompt, with what the target's session has yet to be told.
func (s *supervisor) buildPrompt(ctx context.Context, t store.Task, r *store.Run, target handover.Target) (string, error) {
	prompt, earlier := s.job.Prompt, t.Before(r.ID)
	if s.job.Answer != nil { // nothing is sent
		return prompt, nil
	}
	_, _, isCommand := target.Backend.Harness.SlashCommand(prompt)
	hasAnswered := earlier.Newest(func(r *store.Run) bool { return r.Status == store.Success || r.Check != "" || r.Review != "" }) != nil
	if !isCommand && (target.Session == "" || !hasAnswered) {
		preface, err := s.dependencyPreface(ctx, t)
		if err != nil {
			return "", err
		}
		prompt = preface + prompt
	}
	if r.Checkpoint == "" && !target.UpToDate(earlier) {
		return s.briefOnMissedWork(ctx, earlier, r, target, prompt)
	}
	return prompt, nil
}

// briefOnMissedWork returns r's prompt after a brief of what its session has missed.
func (s *supervisor) briefOnMissedWork(ctx context.Context, earlier store.Task, r *store.Run, target handover.Target, prompt string) (string, error) {
	history, err := handover.Read(ctx, s.service, handover.Source{Task: earlier})
	if err != nil {
		return "", err
	}
	o := handover.Options{Omit: s.job.Omit, Budget: s.job.Budget}
	// Work that began with a fresh analysis is continued like any other.
	if r.Mode != checkpoint.Reanalyze {
		o.Mode = r.Mode
	}
	prompt, c, err := history.BriefRun(ctx, s.service, handover.Request{Options: o, Run: r, Target: target, Prompt: prompt})
	if err != nil {
		return "", err
	}
	s.update(func(stored *store.Run) { stored.Checkpoint, stored.Takeover = r.Checkpoint, r.Takeover })
	s.progressf("briefed from checkpoint %s", c.ID)
	return prompt, nil
}

// recordQuota stores when the current backend's quota resets, or that it has.
func (s *supervisor) recordQuota(cause error) {
	r := s.current()
	key := backend.QuotaKey(r.Backend, r.Account)
	known, err := s.store.Reset(key)
	if cause == nil && !known.IsZero() {
		err = s.store.SetReset(key, time.Time{})
	} else if cause != nil && run.Classify(cause).ResetAt.After(time.Now()) {
		err = s.store.SetReset(key, run.Classify(cause).ResetAt)
	}
	if err != nil {
		s.service.Warn(err.Error())
	}
}

// resetTime is the backend.ResetTime of the job's task.
func (s *supervisor) resetTime(name string) (time.Time, error) {
	r := s.current()
	t, err := s.store.Task(r.Task)
	if err != nil {
		return time.Time{}, err
	}
	return backend.ResetTimes(s.service, t, r.Backend, r.Account)(name)
}

// startRetry ends the current attempt, which failed with cause, and makes next the current one.
func (s *supervisor) startRetry(next retry, answer string, cause error) error {
	ended := s.current()
	b, err := backend.Find(s.service, next.backend)
	if err != nil {
		return err
	}
	t, err := s.store.Task(ended.Task)
	if err != nil {
		return err
	}
	r := nextAttemptOf(ended, next.reason)
	r.Backend, r.Harness = b.Name, b.Harness.Type
	r.Options = b.TakeoverOptions(t.Through(ended.ID), ended.Options)
	if r.Account, err = backend.ReadyAccount(s.service, t, b, ""); err != nil {
		return err
	}
	if err := s.store.AssignID(r, ""); err != nil {
		return err
	}
	kind := run.Classify(cause).Kind
	s.job.Prompt = NextPrompt(s.job, string(kind))
	s.progressf("%s failed (%s): %s", ended.ID, kind, cause)
	if err := s.continueWith(r, answer, cause); err != nil {
		return err
	}
	s.progressf("%s on %s: %s", r.ID, b.Name, next.reason)
	if slices.Contains(transient, kind) && b.Name != ended.Backend {
		s.store.Announce(s.current(), store.Failover)
	}
	return nil
}

// nextAttemptOf returns a run that goes on from ended, in the same place and for the same caller.
func nextAttemptOf(ended *store.Run, title string) *store.Run {
	return &store.Run{Task: ended.Task, Title: title, Cwd: ended.Cwd, Worktree: ended.Worktree, Branch: ended.Branch,
		Parent: ended.Parent, Beside: ended.Beside, ReviewOf: ended.ReviewOf, State: store.State{Attended: ended.State.Attended}}
}
