package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/handover"
	"handoff/internal/host"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// hostJob returns what a host is asked to do for the attempt r.
func (s *supervisor) hostJob(r *store.Run) host.Job {
	job := host.Job{Title: r.Title, Backend: r.Backend, Options: r.Options, MaxAccess: accessLimit(r), Attended: r.State.Attended, Policy: s.job.Policy,
		Prompt: s.job.Prompt, Request: s.job.Request, Feedback: s.job.Feedback, Omit: s.job.Omit, Budget: s.job.Budget}
	if r.Lead == "" {
		job.Typed, job.Attachment, job.IsSwitch = s.job.Typed, s.job.Attachment, r.Checkpoint != ""
	}
	job.Policy.Land, job.Policy.Attempts = false, max(1, job.Policy.Attempts-s.job.Retry.FailedChecks)
	if job.Policy.Check == "" && job.Policy.Review == "" { // the attempts are for what is found here
		job.Policy.Attempts, job.Policy.Escalate = 1, ""
	}
	if job.Policy.Check == "" {
		job.Policy.CheckTimeout = 0
	}
	return job
}

// accessLimit returns the most access that a host may give r. A host's own default never exceeds workspace.
func accessLimit(r *store.Run) access.Level { return cmp.Or(r.Access, access.Workspace) }

// sendJob sends the worktree and the job, unless the host has had them.
func (s *supervisor) sendJob(ctx context.Context) error {
	r := s.current()
	t, err := s.store.Task(r.Task)
	if err != nil {
		return err
	}
	c, err := s.committedWorktree(ctx)
	if err != nil {
		return err
	}
	work, err := c.Outgoing()
	if err != nil {
		return err
	}
	job := s.hostJob(r)
	if job.Task, err = host.TaskOf(t, c); err != nil {
		return err
	}
	job.Task.SentBy = r.UUID
	var offered host.Offered
	if err := s.conn.Call(ctx, host.Offer, job.Task, &offered); err != nil {
		return err
	}
	if offered.Started.Run != "" && r.IsSent() {
		return s.recordStart(offered.Started)
	}
	if s.lock.CancelRequested() {
		return run.ErrInterrupted
	}
	handover.MarkMoved(s.service, t.Through(r.ID))
	out := host.Outgoing{Work: work, Have: offered.Have, Key: job.Task.Key, Roots: []string{c.Path, c.Origin}}
	if err := s.addHistory(ctx, t, &job, &out, offered.HasTask); err != nil {
		return err
	}
	branch, err := s.sendBranch(ctx, c, job.Task, out)
	if err != nil {
		return err
	}
	if err := s.conn.Send(ctx, out, s.lock.Dir); err != nil {
		return err
	}
	if err := s.recordSending(c, work, branch); err != nil {
		return err
	}
	if !c.HasFolder() {
		go checkOutMeanwhile(ctx, c.Worktree, s.store.Home.Objects(r.Task))
	}
	var started host.Started
	if err := s.conn.Call(ctx, host.Start, job, &started); err != nil {
		return err
	}
	return s.recordStart(started)
}

// checkOutMeanwhile gives a new worktree its files while the host is at work, so that the work
// can join it at once. It ignores errors, because whoever opens the worktree next tries again.
func checkOutMeanwhile(ctx context.Context, w workspace.Worktree, objects string) {
	if c, err := w.Open(ctx, objects); err == nil {
		c.Unlock()
		_ = c.AdvanceIndexTime()
	}
}

// committedWorktree returns the task's worktree, with the edits that were made by hand committed.
func (s *supervisor) committedWorktree(ctx context.Context) (*workspace.Checkout, error) {
	if s.worktree.HasFolder() {
		if err := s.inWorktree(ctx, func(c *workspace.Checkout) error { return c.Commit(workspace.LeftoverMessage, false) }); err != nil {
			return nil, err
		}
	}
	return s.worktree.View(ctx, s.store.Home.Objects(s.current().Task))
}

// addHistory adds what the host has not seen of a task: its history, and what its dependencies did.
func (s *supervisor) addHistory(ctx context.Context, t store.Task, job *host.Job, out *host.Outgoing, hostHasTask bool) error {
	r := s.current()
	earlier := t.Before(r.ID)
	worked := earlier.Newest(func(r *store.Run) bool { return !r.NeverBegan() })
	if worked == nil {
		preface, err := s.dependencyPreface(ctx, t)
		if err != nil {
			return err
		}
		job.Prompt = preface + job.Prompt
	}
	source := handover.Source{Task: earlier}
	if job.IsSwitch {
		c, err := s.service.Checkpoints().Load(r.Checkpoint)
		if err != nil {
			return err
		}
		source, job.Note = handover.Source{Checkpoint: c}, c.Note
	}
	isUpToDate := hostHasTask && worked != nil && worked.Host == r.Host && r.Origins() == nil
	if isUpToDate || worked == nil && !job.IsSwitch {
		return nil
	}
	history, err := handover.Read(ctx, s.service, source)
	if err != nil {
		return err
	}
	out.Checkpoint, err = history.Export(ctx, s.service)
	if source.Checkpoint != nil && source.Checkpoint.Workspace != nil && source.Checkpoint.Workspace.Root != "" {
		out.Roots = append(out.Roots, source.Checkpoint.Workspace.Root)
	}
	return err
}

// sendBranch sends the user's branch if the job begins by merging it, and returns its commit.
func (s *supervisor) sendBranch(ctx context.Context, c *workspace.Checkout, t host.Task, out host.Outgoing) (string, error) {
	feedback := s.job.Feedback
	if feedback == nil || !feedback.MergeFirst {
		return "", nil
	}
	work, err := c.OutgoingBranch(feedback.Onto)
	if err != nil {
		return "", err
	}
	if err := s.conn.Send(ctx, host.Outgoing{Work: work, Have: out.Have, Key: out.Key}, s.lock.Dir); err != nil {
		return "", err
	}
	return work.Tip, s.conn.Call(ctx, host.SetBranch, t, nil)
}

// recordSending stores that the host may have the job from now on.
func (s *supervisor) recordSending(c *workspace.Checkout, work *workspace.Outgoing, branch string) error {
	if !s.current().IsSent() {
		s.progressf("sending the task to host %s", s.conn.Name)
		for _, warning := range work.Contents.Warnings() {
			s.progressf("warning: %s", warning)
		}
		if s.conn.Banner != "" {
			s.progressf("warning: %s", s.conn.BannerWarning())
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	lines, err := run.CountWholeLines(s.store.Home.Progress(s.run.ID))
	if err != nil {
		return err
	}
	s.run.State.Remote, s.run.State.Before = store.Remote{Sender: s.run.ID, Tip: work.Tip, Branch: branch, OwnLines: lines}, c.TipSnapshot()
	s.run.HostSeenAt = s.conn.HeardAt()
	return s.store.Save(s.run)
}

func (s *supervisor) recordStart(started host.Started) error {
	if store.Number(started.Run) == 0 || hostName(started.Run) != started.Run {
		return fmt.Errorf("host %s: %q is no run's id", s.conn.Name, text.Line(started.Run, 60))
	}
	for _, warning := range started.Warnings {
		s.hostProgressf("warning: on host %s: %s", s.conn.Name, warning)
	}
	s.update(func(r *store.Run) {
		r.HostRun, r.State.Remote.Lead, r.State.Remote.Worktree = started.Run, started.Run, started.Worktree
	})
	return nil
}

// checkOnHost runs a policy's check on the commit that the worktree c is about to land. The
// task's host has what the check needs, and this machine may not.
func checkOnHost(ctx context.Context, s *service.Service, t store.Task, c *workspace.Checkout, policy store.Policy, progress func(string)) error {
	checked := t.Newest(func(r *store.Run) bool { return r.State.Remote.Returned != "" })
	if checked != nil && checked.Check == store.CheckPassed && PolicyOf(s, checked).Check == policy.Check && c.IsLandingFilesOf(checked.State.Remote.Returned) {
		return nil
	}
	progress(fmt.Sprintf("%s: check on host %s $ %s", t.ID(), t.Host(), policy.Check))
	failure, err := sendCheck(ctx, s, t, c, policy)
	switch {
	case err != nil && ctx.Err() == nil:
		return fmt.Errorf("the check cannot run: %s\nLand again later, or give a check to run on this machine with --check COMMAND.", firstLine(err))
	case err != nil || failure == nil:
		return err
	}
	return &event.Failure{Kind: event.Check, Message: "on host " + t.Host() + ", " + text.EscapeControls(failure.Message)}
}

func sendCheck(ctx context.Context, s *service.Service, t store.Task, c *workspace.Checkout, policy store.Policy) (failure *event.Failure, err error) {
	work, err := c.OutgoingLanding()
	if err != nil {
		return nil, err
	}
	check := host.Check{Command: policy.Check, Timeout: policy.CheckTimeout}
	if check.Task, err = host.TaskOf(t, c); err != nil {
		return nil, err
	}
	conn, err := host.Dial(ctx, s, t.Host())
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	var offered host.Offered
	if err := conn.Call(ctx, host.Offer, check.Task, &offered); err != nil {
		return nil, err
	}
	if !offered.HasTask {
		return nil, errors.New("host " + conn.Name + " no longer has the task")
	}
	if err := conn.Send(ctx, host.Outgoing{Work: work, Have: offered.Have, Key: check.Task.Key}, s.Home.Objects(t.ID())); err != nil {
		return nil, err
	}
	err = conn.Call(ctx, host.CheckCommit, check, &failure)
	return failure, err
}
