package chat

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"handoff/internal/handover"
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/task"
)

// repeatWindow is how many of the latest runs are searched for a repeated message.
const repeatWindow = 200

// sending makes a repeated message wait until the first has been stored as a run.
var sending sync.Mutex

// Once calls start, unless a message with this id has already started a run. Then it
// returns that run. So a front end that got no reply can safely send the message again.
// start must give its request the id. An empty id is never a repeat.
func Once(s *service.Service, messageID string, start func() (*store.Run, error)) (*store.Run, error) {
	if messageID == "" {
		return start()
	}
	sending.Lock()
	defer sending.Unlock()
	latest, err := s.Runs().List(store.Filter{Limit: repeatWindow})
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(latest, func(r *store.Run) bool { return r.State.MessageID == messageID }); i >= 0 {
		return latest[i], nil
	}
	return start()
}

// Unsent reports whether a run's message was stopped before any agent got it.
func Unsent(r *store.Run) bool {
	hadSupervisor := r.State.Supervisor != proc.ID{} // an imported run does not say when it began
	return r.Status == store.Interrupted && r.Lead == "" && hadSupervisor && r.State.Began.IsZero()
}

// CanResend reports whether Resend is offered for one of a task's runs: a message that
// was not sent, or the failure with which the task ends.
func CanResend(t store.Task, r *store.Run) bool {
	if r.Status == store.Error {
		isClosed := r.Worktree != "" && t.Worktree() == nil
		return r == t.Outcome() && r.ReviewOf == "" && !isClosed
	}
	return Unsent(r) && t.Newest(func(later *store.Run) bool {
		return later.State.MessageID == resendID(r) || later.State.RetryOf == r.ID || slices.Contains(later.State.Resends, r.ID)
	}) == nil
}

func resendID(r *store.Run) string { return "resend " + r.ID }

// Resend sends a run's message again, as a follow-up with the same backend, access and
// policy. For a run that failed it is task.Retry, unless the run is too old to have a job.
func Resend(ctx context.Context, s *service.Service, selector string) (*store.Run, error) {
	st, r, err := s.Runs().Find(selector)
	if err != nil {
		return nil, err
	}
	if r.Status != store.Error && !Unsent(r) {
		return nil, refusal.Errorf("%s has not failed, and its message was not held back\nWrite a new message instead.", r.ID)
	}
	job, err := st.Job(r)
	if err != nil {
		return nil, err
	}
	if job != nil && r.Status == store.Error {
		return retry(ctx, s, r.Task)
	}
	job = cmp.Or(job, new(store.Job))
	req := task.Request{
		Prompt: cmp.Or(job.Typed, "Go on with the task."), Backend: r.Backend, Options: store.Options{Model: r.Model, Access: r.Access},
		Policy: job.Policy, Attended: true, MessageID: resendID(r),
	}
	if req.Check == "" {
		req.CheckTimeout = 0 // a job has the default, which a request may not give without a check
	}
	if job.Attachment != "" {
		if req.Reference, err = handover.ParseReference(s, job.Attachment); err != nil {
			return nil, err
		}
	}
	return Once(s, req.MessageID, func() (*store.Run, error) { return task.Resume(ctx, s, r.Task, req) })
}

// retry returns the task's own new run. The tasks that waited for it are restarted too.
func retry(ctx context.Context, s *service.Service, id string) (*store.Run, error) {
	started, err := task.Retry(ctx, s, []string{id}, true)
	if len(started) == 0 {
		return nil, cmp.Or(err, refusal.Errorf("task %s has nothing to retry", id))
	}
	return started[0], err
}
