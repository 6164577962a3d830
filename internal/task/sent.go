package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"handoff/internal/backend"
	"handoff/internal/event"
	"handoff/internal/handover"
	"handoff/internal/host"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/supervisor"
	"handoff/internal/workspace"
)

// This file is what a host does with the tasks that other machines send it. Each is an
// ordinary task here, in a worktree of a repository that handoff keeps.

// ValidateSent refuses a job that could not run here, and changes nothing.
func ValidateSent(s *service.Service, job host.Job) (host.Validated, error) {
	b, err := backend.Find(s, job.Backend)
	if err != nil {
		return host.Validated{}, err
	}
	p := &pendingRun{Request: sentRequest(job), service: s, backend: b, run: &store.Run{Cwd: os.TempDir()}}
	if err := p.resolveOptions(); err != nil {
		return host.Validated{}, err
	}
	accepted, err := p.newJob()
	if err != nil {
		return host.Validated{}, err
	}
	return host.Validated{Backend: b.Name, Harness: b.Harness.Type, Backends: accepted.Retry.Backends}, nil
}

func sentRequest(job host.Job) Request {
	return Request{Prompt: job.Prompt, Backend: job.Backend, Options: job.Options, MaxAccess: job.MaxAccess, Attended: job.Attended,
		Policy: job.Policy, Feedback: job.Feedback, NoProjectDefaults: true, Background: true}
}

// findSent returns the folder of a sent task's repository, and the task if it is here.
func findSent(s *service.Service, named host.Task) (dir string, t store.Task, err error) {
	if !workspace.IsCommitID(named.Repository) || named.Key == "" {
		return "", nil, refusal.Errorf("the request names no repository or no task")
	}
	i := &importer{ImportOptions: ImportOptions{Dir: s.Home.Repository(named.Repository)}, service: s}
	if i.store, err = s.Store(); err != nil {
		return "", nil, err
	}
	err = i.findTask([]string{named.Key}, "")
	return i.Dir, i.task, err
}

// FindSent says what this machine has of a task, once a job that is being started has its run.
func FindSent(ctx context.Context, s *service.Service, named host.Task) (host.Offered, error) {
	lock, err := lockSent(ctx, s, named)
	if err != nil {
		return host.Offered{}, err
	}
	defer lock.Close()
	dir, t, err := findSent(s, named)
	if err != nil {
		return host.Offered{}, err
	}
	have, err := workspace.KnownCommits(ctx, dir)
	return host.Offered{Have: have, HasTask: t != nil, Started: startedBy(t, named.SentBy)}, err
}

func startedBy(t store.Task, sender string) host.Started {
	if r := t.Newest(func(r *store.Run) bool { return r.State.SentBy == sender }); r != nil && sender != "" {
		return host.Started{Run: r.ID, Worktree: r.Worktree}
	}
	return host.Started{}
}

// lockSent makes the requests about a repository take turns. After a cut, a repeated
// request may come while the first is still being carried out.
func lockSent(ctx context.Context, s *service.Service, named host.Task) (*flock.Flock, error) {
	dir, _, err := findSent(s, named)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.Home.Repository(""), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(dir + ".lock")
	_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	return lock, err
}

// StartSent imports a task's work and dispatches a job on it, unless that job has been dispatched before.
func StartSent(ctx context.Context, s *service.Service, job host.Job, export *host.Download) (host.Started, error) {
	lock, err := lockSent(ctx, s, job.Task)
	if err != nil {
		return host.Started{}, err
	}
	defer lock.Close()
	dir, t, err := findSent(s, job.Task)
	if started := startedBy(t, job.Task.SentBy); err != nil || started.Run != "" {
		return started, err
	}
	imported, err := Import(ctx, s, export, ImportOptions{Dir: dir, Managed: true, Title: job.Title})
	if err != nil {
		return host.Started{}, err
	}
	p, err := newSentRun(ctx, s, imported.Task, job)
	if err != nil {
		return host.Started{}, err
	}
	if err := p.accept(ctx); err != nil {
		return host.Started{}, err
	}
	if err := p.prepare(ctx); err != nil {
		return host.Started{}, err
	}
	// With the sender's Typed and Attachment, the events here begin as the sender's do.
	p.job.Request, p.job.Typed, p.job.Attachment, p.job.Omit, p.job.Budget = job.Request, job.Typed, job.Attachment, job.Omit, job.Budget
	p.run.Title, p.run.State.SentBy = cmp.Or(job.Title, p.run.Title), job.Task.SentBy
	r, err := p.start(ctx)
	if err != nil {
		return host.Started{}, err
	}
	return host.Started{Run: r.ID, Worktree: r.Worktree}, nil
}

func newSentRun(ctx context.Context, s *service.Service, taskID string, job host.Job) (*pendingRun, error) {
	req := sentRequest(job)
	if job.IsSwitch {
		req.From = &handover.Options{Source: taskID, Mode: job.Options.Mode, Omit: job.Omit, Note: job.Note, Budget: job.Budget}
		return newSwitch(ctx, s, req)
	}
	t, err := s.Runs().Task(taskID)
	if err != nil {
		return nil, err
	}
	b, err := backend.Find(s, job.Backend)
	return &pendingRun{Request: req, service: s, backend: b, run: nextRun(t, b.Name), task: t}, err
}

// SetSentBranch makes the branch that an export names point to its commit, so that a task can merge it.
func SetSentBranch(ctx context.Context, s *service.Service, named host.Task, export *host.Download) error {
	lock, err := lockSent(ctx, s, named)
	if err != nil {
		return err
	}
	defer lock.Close()
	in, err := export.Receive(ctx, s.Home.Repository(named.Repository), true)
	if err != nil {
		return err
	}
	return in.SetBranch()
}

// SentWork returns the work of a sent task, for its sender.
func SentWork(ctx context.Context, s *service.Service, wanted host.Wanted) (out host.Outgoing, err error) {
	t, err := s.Runs().Task(wanted.Run)
	if err != nil {
		return out, err
	}
	out.Have, out.Key = wanted.Have, t[0].UUID
	if w := t.Worktree(); w != nil && wanted.InProgress {
		c, err := w.View(ctx, s.Home.Objects(t.ID()))
		if err != nil {
			return out, err
		}
		out.Work, err = c.OutgoingInProgress()
		return out, err
	}
	err = useSentWorktree(ctx, s, t, func(c *workspace.Checkout) (err error) {
		out.Work, err = c.Outgoing()
		return err
	})
	return out, err
}

// MarkReturned records that the sender has the work of a run's task. It is then finished with here.
func MarkReturned(ctx context.Context, s *service.Service, selector string) error {
	t, err := s.Runs().Task(selector)
	if err != nil {
		return err
	}
	st, err := s.Store()
	if err != nil {
		return err
	}
	c, err := run.OpenUnused(ctx, st, t.LastWorktree(), t.ID())
	if err != nil {
		return err
	}
	defer c.Unlock()
	return errors.Join(c.MarkApplied(), st.CloseTask(t))
}

// CheckSentCommit runs a check on the commit in an export, in the worktree of a sent task. It
// returns how the check failed, or nil.
func CheckSentCommit(ctx context.Context, s *service.Service, check host.Check, export *host.Download) (*event.Failure, error) {
	dir, t, err := findSent(s, check.Task)
	if err != nil || t == nil {
		return nil, cmp.Or(err, errors.New("the task is not here"))
	}
	in, err := export.Receive(ctx, dir, true)
	if err != nil {
		return nil, err
	}
	err = useSentWorktree(ctx, s, t, func(c *workspace.Checkout) error {
		return supervisor.CheckCommit(ctx, s, c, in.Tip, store.Policy{Check: check.Command, CheckTimeout: check.Timeout})
	})
	if failure, failed := errors.AsType[*event.Failure](err); failed {
		return failure, nil
	}
	return nil, err
}

// useSentWorktree calls use with a task's worktree locked, and all committed that can be. A
// merge that the agent did not finish stays out of the commits.
func useSentWorktree(ctx context.Context, s *service.Service, t store.Task, use func(*workspace.Checkout) error) error {
	_, c, err := openWorktree(ctx, s, t.ID(), "sending")
	if err != nil {
		return err
	}
	defer c.Unlock()
	if c.IsClosed() {
		return fmt.Errorf("its copy of the task, %s, was %s", t.ID(), c.ClosedBy())
	}
	if err := c.CommitFinished(); err != nil {
		return err
	}
	return use(c)
}
