package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/access"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/supervisor"
	"handoff/internal/ticket"
	"handoff/internal/workspace"
)

// A worktreePlan is the new worktree that a run needs.
type worktreePlan struct {
	parent *workspace.Worktree // the one of another task whose files it starts from
	// parentTask is that task, or the one whose closed worktree it replaces.
	parentTask store.Task
	closed     *workspace.Worktree
	rival      *pendingRun // the run whose new worktree it copies

}

// planWorktree decides whether the run needs a new worktree. If so, the run's folder
// is the user's until that is made.
func (p *pendingRun) planWorktree(ctx context.Context) error {
	if p.After != nil {
		return p.planAfter()
	}
	if w := p.task.Worktree(); w != nil {
		if p.Dir != "" || p.Base != "" {
			return refusal.Errorf("task %s works in its worktree\nLeave --cwd and --base out, or start a new task.", p.run.Task)
		}
		p.run.Worktree, p.run.Branch = w.Path, w.BranchName()
		if p.run.Host != "" {
			return nil
		}
		return restoreFolder(ctx, p.service, p.task, w)
	}
	earlier := p.task
	if earlier == nil && p.forkedTask != nil {
		earlier = p.forkedTask
	} else if earlier == nil && p.history != nil {
		earlier = p.history.Task
	}
	if p.Worktree || p.Base != "" || p.Land || p.run.Host != "" {
		p.newWorktree = new(worktreePlan)
	}
	w := earlier.LastWorktree()
	if w == nil || earlier.Last().Worktree == "" {
		return nil
	}
	// A side task names the worktree's folder to work in it, and any other folder is the user's choice.
	inUse := w.ClosedBy() == ""
	if p.Dir != "" && (!w.Holds(p.Dir) || inUse && p.newWorktree == nil) {
		return nil
	}
	// A new task that is only briefed on a finished one starts where the user is.
	if !inUse && p.task == nil && p.forkedTask == nil && p.Dir == "" {
		return nil
	}
	p.Dir, p.run.Cwd = "", w.OriginDir()
	if !atomicfile.Exists(p.run.Cwd) {
		p.run.Cwd = w.Origin
	}
	p.newWorktree = &worktreePlan{parentTask: earlier}
	if !inUse {
		p.newWorktree.closed = w
	} else if p.Base == "" {
		p.newWorktree.parent = w
	}
	return nil
}

// restoreFolder checks a worktree out again if someone has deleted its folder.
func restoreFolder(ctx context.Context, s *service.Service, t store.Task, w *workspace.Worktree) error {
	if w.HasFolder() || w.IsPending() {
		return nil
	}
	c, err := w.Open(ctx, s.Home.Objects(t.ID()))
	if err != nil {
		return err
	}
	c.Unlock()
	return nil
}

func (p *pendingRun) hasWorktree() bool { return p.newWorktree != nil || p.run.Worktree != "" }

// createWorktree makes the planned worktree, if any, and moves the run into it. It
// returns what the agent must be told of it.
func (p *pendingRun) createWorktree(ctx context.Context) (note string, err error) {
	plan, s := p.newWorktree, p.service
	if plan == nil {
		return "", nil
	}
	if err := p.task.CheckIdle(); err != nil {
		return "", err
	}
	o := workspace.CreateOptions{Dir: p.run.Cwd, Path: s.Home.Worktree(p.run.Task), Name: p.run.ID, Task: p.run.Task,
		Objects: s.Home.Objects(p.run.Task), Base: p.Base, Later: p.run.Host != "" && p.run.After == nil}
	switch {
	case p.run.After != nil:
		w, err := workspace.Defer(ctx, o)
		if err == nil {
			p.run.State.Worktree, p.run.Cwd, p.run.Worktree = &w, w.Dir, w.Path
		}
		return "", err
	case plan.rival != nil:
		if o.Parent, err = plan.rival.run.State.Worktree.View(ctx, s.Home.Objects(plan.rival.run.ID)); err != nil {
			return "", err
		}
		if plan.parent != nil {
			note = copyNote(o.Path, plan.parent)
		}
	case plan.parent != nil:
		if o.Parent, err = plan.parent.View(ctx, s.Home.Objects(plan.parentTask.ID())); err != nil {
			return "", err
		}
		note = copyNote(o.Path, plan.parent)
	case plan.closed != nil:
		// Opening it finishes its removal, in case that was cut short.
		if c, err := plan.closed.Open(ctx, s.Home.Objects(plan.parentTask.ID())); err == nil {
			o.LandedOn = c.LandedOn()
			c.Unlock()
		}
		note = fmt.Sprintf("The earlier work was %s. You work in %s, which is new: look at its files again. ", plan.closed.ClosedBy(), o.Path)
	default:
		if o.TaskFiles, o.TaskMessage, err = p.halfDoneWork(); err != nil {
			return "", err
		}
	}
	made, err := workspace.Create(ctx, o)
	if errors.Is(err, workspace.ErrNoRepository) && p.run.Host != "" {
		return "", refusal.Errorf("%s is %w, and work goes to a host as commits\nRun `git init` there.", o.Dir, workspace.ErrNoRepository)
	} else if err != nil {
		return "", err
	}
	p.run.State.Worktree, p.run.Cwd, p.run.Worktree, p.run.Branch = &made.Worktree, made.Dir, made.Path, made.Branch
	if p.Land && made.Onto == "" {
		return "", refusal.Errorf("--land has no branch to land on, because the task would begin on none\nCheck out a branch, or name one with --base.")
	}
	if len(made.LeftOut) > 0 {
		s.Warnf("%d untracked file(s) are too large to copy into the worktree: %s", len(made.LeftOut), workspace.NameFiles(made.LeftOut))
	}
	if made.Uncommitted != "" {
		s.Warn(made.UncommittedWarning())
	}
	return strings.TrimSpace(note + made.Note), nil
}

func copyNote(path string, parent *workspace.Worktree) string {
	return fmt.Sprintf("You work in %s, which began as a copy of %s. Read and edit only the copy. ", path, parent.Path)
}

// halfDoneWork returns the files that the task edited before it had a worktree, and
// a message for their commit.
func (p *pendingRun) halfDoneWork() (files []string, message string, err error) {
	for _, r := range slices.Concat(p.forkedTask, p.task) {
		for _, name := range r.ChangedFiles {
			files = append(files, filepath.Join(r.State.Before.Root, name))
		}
		message = cmp.Or(message, r.Title)
	}
	if p.isSwitch {
		edited, title, err := p.history.EditedFiles()
		if err != nil {
			return nil, "", err
		}
		files, message = append(files, edited...), cmp.Or(message, title)
	}
	// A ticket belongs to the project. Landing it would bring back one that has been consumed.
	return slices.DeleteFunc(files, ticket.IsFile), supervisor.CommitSubject(p.service.Redactor(), "", "Begin: "+message), nil
}

// removeUnusedWorktree removes the worktree that was made for the run, if the run was never stored.
func (p *pendingRun) removeUnusedWorktree(ctx context.Context) {
	s, w := p.service, p.run.State.Worktree
	if w == nil {
		return
	}
	if _, _, err := s.Runs().Find(p.run.ID); !errors.Is(err, store.ErrNoRun) {
		return
	}
	if err := deleteWorktree(context.WithoutCancel(ctx), s, p.run.Task, w); err != nil {
		s.Warn(err.Error())
	}
}

// openWorktree returns a task and its worktree, locked, for an action that changes
// the user's repository. It refuses while any run works in the worktree's folder.
// The worktree may turn out to have been closed.
func openWorktree(ctx context.Context, s *service.Service, selector, action string) (store.Task, *workspace.Checkout, error) {
	if caller := access.CurrentCaller(); !caller.Level.Exceeds(access.Ask) {
		return nil, nil, refusal.Errorf("access %s does not allow %s changes\nLeave it to the person.", caller.Level, action)
	}
	t, err := s.Runs().Task(selector)
	if err != nil {
		return nil, nil, err
	}
	w := t.LastWorktree()
	if w == nil || !w.HasCommits() && !w.IsPending() {
		return nil, nil, errNoWorktree(t)
	}
	st, err := s.Store()
	if err != nil {
		return nil, nil, err
	}
	c, err := run.OpenUnused(ctx, st, w, t.ID())
	return t, c, err
}

func errNoWorktree(t store.Task) error {
	return fmt.Errorf("task %s has no worktree: it worked in your own files, or was landed or discarded\nSee what it changed with `handoff diff %[1]s --task`.", t.ID())
}

// commitLeftovers commits what was changed in a worktree since its last run.
func commitLeftovers(t store.Task, c *workspace.Checkout) error {
	err := c.Commit(workspace.LeftoverMessage, false)
	if _, unfinished := errors.AsType[*workspace.UnfinishedError](err); unfinished {
		return fmt.Errorf("%w\nFinish it in %s, or have the agent do that with `handoff resume %s`.", err, c.Path, t.ID())
	}
	return err
}
