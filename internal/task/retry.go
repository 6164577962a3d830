package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"handoff/internal/access"
	"handoff/internal/config"
	"handoff/internal/event"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/supervisor"
)

// Retry restarts the tasks that the selectors name from their stored jobs, and after them
// the tasks that could not begin because of those. It returns the new runs, even with an error.
func Retry(ctx context.Context, s *service.Service, selectors []string, background bool) ([]*store.Run, error) {
	named := map[string]bool{}
	for _, selector := range selectors {
		t, err := s.Runs().Task(selector)
		if err != nil {
			return nil, err
		}
		if err := settleDependent(ctx, s, &t); err != nil {
			return nil, err
		}
		if err := checkRetriable(t); err != nil {
			return nil, err
		}
		named[t.ID()] = true
	}
	return retryTasks(ctx, s, background, named, func(store.Task) bool { return false })
}

// RetryStopped is Retry for every task that a restart or a crash stopped.
func RetryStopped(ctx context.Context, s *service.Service, background bool) ([]*store.Run, error) {
	if err := access.PersonOnly("restart all stopped tasks"); err != nil {
		return nil, err
	}
	return retryTasks(ctx, s, background, nil, func(t store.Task) bool { return t.Stopped() != nil && !isClosed(t) })
}

// isClosed reports whether a task's worktree has been landed or discarded.
func isClosed(t store.Task) bool { return t.Last().Worktree != "" && t.Worktree() == nil }

func checkRetriable(t store.Task) error {
	switch {
	case isClosed(t):
		return refusal.Errorf("task %s was %s\nGo on with it with `handoff resume %[1]s`.", t.ID(), t.LastWorktree().ClosedBy())
	case t[0].ReviewOf != "":
		return refusal.Errorf("%s is a review of another task\nHave it done again with `handoff retry %s`.", t.ID(), t[0].ReviewOf)
	case t.Stopped() != nil:
		return nil
	case t.Outcome().State.Opened && t.Outcome().Status != store.Success:
		return refusal.Errorf("%s opened an interface, so there is no job to restart\nOpen it again with `handoff %s`.", t.Outcome().ID, openAgain(t.Outcome()))
	case t.Outcome().State.Import != nil:
		return refusal.Errorf("task %s was imported, so there is no job to restart\nGo on with it with `handoff resume %[1]s`.", t.ID())
	case t.Outcome().Status == store.Success:
		return refusal.Errorf("task %s has succeeded\nFollow it up with `handoff resume %[1]s`.", t.ID())
	}
	return t.CheckIdle()
}

// retryTasks restarts the named tasks and those that match. It goes through the tasks in
// the order of their dispatch, which has each after its dependencies.
func retryTasks(ctx context.Context, s *service.Service, background bool, named map[string]bool, match func(store.Task) bool) (started []*store.Run, err error) {
	tasks, err := retryCandidates(ctx, s, named)
	if err != nil {
		return nil, err
	}
	restarted := map[string]bool{}
	var failures error
	for _, t := range tasks {
		isDependent := isHeldUp(t) && slices.ContainsFunc(t[0].After, func(id string) bool { return restarted[id] })
		if !named[t.ID()] && !match(t) && !isDependent {
			continue
		}
		if cause := (firstFailures{}).of(s, t); cause != nil {
			if named[t.ID()] {
				failures = errors.Join(failures, refuseHeldUp(t, cause))
			} else {
				s.Warnf("task %s is not restarted: it depends on %s, which has not succeeded", t.ID(), cause.ID())
			}
			continue
		}
		jobs := t.Stopped()
		if jobs == nil {
			jobs = []*store.Run{t.Outcome()}
		}
		for _, last := range jobs {
			r, err := retryJob(ctx, s, last, background)
			if ctx.Err() != nil {
				return started, context.Cause(ctx)
			} else if err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s is not restarted: %w", last.ID, err))
				break
			}
			started, restarted[t.ID()] = append(started, r), true
		}
	}
	return started, failures
}

func refuseHeldUp(t, cause store.Task) error {
	if cause.Worktree() == nil {
		return refusal.Errorf("task %s depends on %s, which was discarded\nDispatch it again without that, and remove it with `handoff discard %[1]s`.", t.ID(), cause.ID())
	}
	return refusal.Errorf("task %s depends on %s, which has not succeeded\nAfter `handoff retry %[2]s`, it waits for that again.", t.ID(), cause.ID())
}

// retryCandidates returns the open tasks and the named ones, in the order of their dispatch.
func retryCandidates(ctx context.Context, s *service.Service, named map[string]bool) (tasks []store.Task, err error) {
	st, err := s.Store()
	if err != nil {
		return nil, err
	}
	_ = run.Sweep(st) // opening the database has already warned of a run that cannot be ended
	open, err := st.OpenTasks()
	if err != nil {
		return nil, err
	}
	rest := maps.Clone(named)
	for _, t := range open {
		if err := settleDependent(ctx, s, &t.Task); err != nil {
			return nil, err
		}
		tasks = append(tasks, t.Task)
		delete(rest, t.ID())
	}
	for _, id := range slices.Sorted(maps.Keys(rest)) {
		t, err := st.Task(id)
		if err != nil {
			return nil, err
		}
		tasks = slices.Insert(tasks, 0, t)
	}
	return tasks, nil
}

// settleDependent waits for a task whose dependency has just failed, since it is about to
// fail too, and reads it again.
func settleDependent(ctx context.Context, s *service.Service, t *store.Task) error {
	st, err := s.Store()
	if err != nil {
		return err
	}
	for t.Live() != nil && t.Live().WaitingFor != nil && failedDependency(s, *t) != nil {
		limited, cancel := context.WithTimeout(ctx, time.Second)
		_, _ = run.Wait(limited, st, t.Live()) // another command may restart the dependency meanwhile
		cancel()
		if *t, err = st.Task(t.ID()); err != nil || ctx.Err() != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	return nil
}

// isHeldUp reports whether a task ended before its worktree was made, and not because the
// person cancelled it.
func isHeldUp(t store.Task) bool {
	w, last := t.Worktree(), t.Outcome()
	return w != nil && w.IsPending() && (last.ErrorKind == event.Dependency || last.State.Stopped)
}

// retryJob dispatches the job that ended with the attempt last again, with all of its attempts.
func retryJob(ctx context.Context, s *service.Service, last *store.Run, background bool) (*store.Run, error) {
	st, err := s.Store()
	if err != nil {
		return nil, err
	}
	job, err := st.Job(last)
	if err != nil {
		return nil, err
	} else if job == nil {
		return nil, refusal.Errorf("an earlier release made it, and did not store its job\nGo on with `handoff resume %s`.", last.ID)
	}
	req := Request{Backend: last.Backend, Host: cmp.Or(last.Host, config.LocalHost), Policy: job.Policy, NoProjectDefaults: true, Background: background,
		Beside: last.Beside, Attended: last.State.Attended}
	if last.Backend != job.Run.Backend {
		req.Fallback = job.Retry.Backends
	}
	p, err := newFollowUp(s, last.ID, req)
	if err != nil {
		return nil, err
	}
	p.retried, p.run.Options, p.run.State.RetryOf = job, last.Options, last.ID
	p.Prompt = supervisor.NextPrompt(*job, cmp.Or(string(last.ErrorKind), string(last.Status)))
	if last.NeverBegan() {
		p.Prompt, p.run.State.NewSession = job.Prompt, last.State.NewSession
		p.keepBriefOf(last)
	}

	return p.dispatch(ctx)
}

// keepRetriedJob gives the run's job the texts and the progress of the one that it restarts.
func (p *pendingRun) keepRetriedJob() {
	job, old := p.job, p.retried
	job.Prompt, job.Request, job.Omit, job.Budget = p.Prompt, old.Request, old.Omit, old.Budget
	job.Answer, job.Feedback, job.Retry.Escalated = old.Answer, old.Feedback, old.Retry.Escalated
	p.run.Title = old.Run.Title
	// A brief leaves out a follow-up that was interrupted in the queue.
	if first := p.task.Through(old.Run.ID).Last(); first.ID != first.Task && first.Status == store.Interrupted && first.NeverBegan() {
		job.Typed = old.Typed
	}
}

// keepBriefOf is for a run that sends the prompt of unsent, which may hold a brief.
func (p *pendingRun) keepBriefOf(unsent *store.Run) {
	if unsent.Checkpoint != "" {
		p.run.Checkpoint, p.run.Takeover = unsent.Checkpoint, store.Created
	}
}

// addUnsentPrompts puts the prompts that no agent of the task has got before the job's own.
func (p *pendingRun) addUnsentPrompts(job *store.Job) error {
	if _, _, isCommand := p.backend.Harness.SlashCommand(job.Prompt); isCommand {
		return nil
	}
	var prompts []string
	for _, r := range p.task.Unsent() {
		prompt, err := os.ReadFile(r.PromptPath)
		if err != nil {
			return err
		}
		prompts, p.run.State.Resends = append(prompts, string(prompt)), append(p.run.State.Resends, r.ID)
		p.run.Title = cmp.Or(strings.TrimSpace(p.run.Title), r.Title)
		p.keepBriefOf(r)
	}
	if prompts != nil {
		job.Prompt = strings.Join(append(prompts, job.Prompt), "\n\n")
		job.Request = job.Prompt
	}
	return nil
}
