package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/text"
	"handoff/internal/redact"
	"handoff/internal/run"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// setupTimeout bounds a setup command.
const setupTimeout = time.Hour

// inWorktree calls use with the task's worktree locked. It does nothing if there is none.
func (s *supervisor) inWorktree(ctx context.Context, use func(*workspace.Checkout) error) error {
	if s.worktree == nil {
		return nil
	}
	c, err := s.worktree.Open(ctx, s.store.Home.Objects(s.current().Task))
	if err != nil {
		return err
	}
	defer c.Unlock()
	if c.IsClosed() {
		return &event.Failure{Kind: event.Other, Message: "the task's worktree was removed while this run waited", Next: "Send the prompt again with `handoff resume`."}
	}
	return use(c)
}

// findWorktree finds the worktree of the current run, and makes it if it was deferred.
func (s *supervisor) findWorktree(ctx context.Context) error {
	r := s.current()
	t, err := s.store.Task(r.Task)
	if err != nil {
		return err
	}
	s.worktree = t.LastWorktree()
	if s.worktree.IsPending() {
		if err := s.createDeferredWorktree(ctx, t); err != nil {
			return err
		}
	}
	if r.Branch == "" {
		s.update(func(r *store.Run) { r.Branch = s.worktree.BranchName() })
	}
	return nil
}

// prepareFolder makes the current run's folder ready for its agent. It makes a deferred
// worktree, waits for a landing that is in progress there, commits edits made by hand, and
// runs the setup command unless that has been done.
func (s *supervisor) prepareFolder(ctx context.Context) error {
	r, setup := s.current(), s.job.Policy.Setup
	if r.Worktree == "" {
		workspace.WaitForWorktree(ctx, s.store.Home.Worktree(""), r.Cwd)
	} else if err := s.findWorktree(ctx); err != nil {
		return err
	}
	isSetUp := setup == "" || r.Lead != ""
	err := s.inWorktree(ctx, func(c *workspace.Checkout) error {
		isSetUp = isSetUp || c.IsSetUp(setup)
		if r.State.Worktree != nil { // it is new
			return nil
		}
		err := c.CommitFinished() // the agent may have been asked to finish a merge
		if err == nil && s.job.Feedback != nil && s.job.Feedback.MergeFirst {
			return s.mergeBranch(c)
		}
		return err
	})
	if err != nil {
		return err
	}
	if _, err := run.Folder(r.Cwd); err != nil || isSetUp {
		return err
	}
	err = s.markingGenerated(ctx, false, func() error {
		_, err := shellCommand{event.Setup, setup, setupTimeout}.run(ctx, s.service, r, s)
		return err
	})
	if err != nil {
		return err
	}
	return s.inWorktree(ctx, func(c *workspace.Checkout) error { return c.MarkSetUp(setup) })
}

// markingGenerated calls command, and keeps the files that it writes in a worktree
// from counting as the task's work.
func (s *supervisor) markingGenerated(ctx context.Context, untrackedOnly bool, command func() error) error {
	var before map[string]string
	err := s.inWorktree(ctx, func(c *workspace.Checkout) (err error) {
		before, err = c.Uncommitted()
		return err
	})
	if err != nil {
		return err
	}
	commandErr := command()
	return cmp.Or(commandErr, s.inWorktree(context.WithoutCancel(ctx), func(c *workspace.Checkout) error { return c.MarkGenerated(before, untrackedOnly) }))
}

// guardWorktree is called before the agent starts.
func (s *supervisor) guardWorktree(ctx context.Context) (guard workspace.Guard, err error) {
	err = s.inWorktree(ctx, func(c *workspace.Checkout) error {
		guard, err = c.Guard()
		return err
	})
	return guard, err
}

// saveWork is called after the agent has ended, however that was. It commits what the
// agent left in the worktree, and records in the run what no commit of the task holds.
func (s *supervisor) saveWork(ctx context.Context, guard workspace.Guard, answer string, succeeded bool) {
	var ignored, notes []string
	err := s.inWorktree(ctx, func(c *workspace.Checkout) error {
		var stashRefs []string
		var guardErr error
		ignored, stashRefs, guardErr = c.EndGuard(guard)
		for _, ref := range stashRefs {
			notes = append(notes, fmt.Sprintf("An entry left the stash, which all worktrees share. `git stash apply %s` gets it back.", ref))
		}
		subject := CommitSubject(s.service.Redactor(), answer, s.job.Run.Title)
		commitErr := c.Commit(subject, succeeded)
		commits, err := c.LeftBehind()
		for _, commit := range commits {
			notes = append(notes, fmt.Sprintf("The agent left commit %.12s on another HEAD, so it is not on the task's branch.", commit))
		}
		return errors.Join(guardErr, commitErr, err)
	})
	if err != nil {
		notes = append(notes, "Not all of the work is committed: "+text.Line(s.secrets.String(err.Error()), 500))
	}
	for _, note := range notes {
		s.progressf("warning: %s", note)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.run.IgnoredFiles, s.run.Warnings = ignored, notes
}

// subjectWidth is the longest subject of a commit.
const subjectWidth = 72

// CommitSubject returns the subject for a commit of an agent's work. That is the first
// sentence of its answer, or the title if that sentence is too short to say anything,
// too long, or only introduces what follows. It is redacted before it is cut.
func CommitSubject(r *redact.Redactor, answer, title string) string {
	firstLine := func(s string) string {
		line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
		return strings.TrimSpace(strings.ReplaceAll(strings.TrimLeft(r.String(line), "#>*- \uFEFF"), "**", ""))
	}
	sentence, _, _ := strings.Cut(firstLine(answer), ". ")
	sentence, _, _ = strings.Cut(strings.TrimSuffix(sentence, "."), "。")
	const shortest = 16
	if width := text.Width(sentence); width < shortest || width > subjectWidth || strings.HasSuffix(sentence, ":") || strings.HasSuffix(sentence, "：") || strings.HasPrefix(sentence, "```") {
		sentence = cmp.Or(firstLine(title), "Carry out the task")
	}
	return text.Line(sentence, subjectWidth)
}
