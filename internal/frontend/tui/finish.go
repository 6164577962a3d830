package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/supervisor"
	"handoff/internal/task"
)

// confirm asks a question, and then runs an action as runInBackground does.
func (m *model) confirm(question, body, doing string, do func(*service.Service) (done string, err error)) tea.Cmd {
	m.dialog = &confirmDialog{title: question, body: body, confirm: func(string) tea.Cmd { return m.runInBackground(doing, do) }}
	return nil
}

func (m *model) apply(r *store.Run) tea.Cmd {
	return m.confirm("Bring the changes in this task's worktree into your files?", r.Worktree, "Applying…", func(s *service.Service) (string, error) {
		changes, err := task.Apply(m.ctx, s, r.ID, false)
		return fmt.Sprintf("Applied %d file(s).", len(changes)), err
	})
}

// land puts a task on its branch. With resolve, its agent mends what is in the way.
func (m *model) land(r *store.Run, resolve bool) tea.Cmd {
	body := "Its commits go on the branch that it began on, after those of the tasks that it builds on. Its check runs there first, if it has one."
	if resolve {
		body += "\n\nIf they conflict with the branch or the check fails, its agent is asked to mend that."
	}
	o := task.LandOptions{Resolve: resolve, Background: true}
	o.Progress = func(line string) {
		m.send(update(func(m *model) tea.Cmd { m.notice = line; return nil }))
	}
	return m.confirm("Land "+r.Task+"?", body, "Landing…", func(s *service.Service) (string, error) {
		landing, err := task.Land(m.ctx, s, r.Task, o)
		if _, resolvable := supervisor.ClassifyLandError(err); resolvable && !resolve {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			return "", fmt.Errorf("%s did not land: %s\nPress L to have its agent mend that.", r.Task, cause)
		} else if err != nil {
			return "", fmt.Errorf("%s did not land: %w", r.Task, err)
		}
		if len(landing.Commits) == 0 {
			return fmt.Sprintf("%s is already on %s.", r.Task, landing.Branch), nil
		}
		return fmt.Sprintf("%s landed on %s: %d commit(s).", r.Task, landing.Branch, len(landing.Commits)), nil
	})
}

func (m *model) discard(r *store.Run) tea.Cmd {
	return m.confirm("Discard "+r.Task+"?", "Its worktree and its branch are removed. You can get its commits back until it is pruned.", "Discarding…",
		func(s *service.Service) (string, error) {
			advice, err := task.Discard(m.ctx, s, r.Task)
			return r.Task + " is discarded. " + advice, err
		})
}

func (m *model) retry(r *store.Run) tea.Cmd {
	return m.confirm("Retry "+r.Task+"?", "It restarts with the same prompt and policy. The tasks that could not begin because of it wait for it again.", "Restarting…",
		func(s *service.Service) (string, error) {
			return describeRestart(task.Retry(m.ctx, s, []string{r.Task}, false))
		})
}

func (m *model) retryStopped(*store.Run) tea.Cmd {
	return m.confirm("Retry every task that a restart or a crash stopped?", "That includes the tasks of other folders.", "Restarting…",
		func(s *service.Service) (string, error) {
			return describeRestart(task.RetryStopped(m.ctx, s, false))
		})
}

// describeRestart names the runs that have started, even if others have not.
func describeRestart(started []*store.Run, err error) (string, error) {
	if len(started) == 0 {
		return "No task was restarted.", err
	}
	var ids []string
	for _, r := range started {
		ids = append(ids, r.ID)
	}
	done := "Started " + strings.Join(ids, ", ") + "."
	if err != nil {
		return "", fmt.Errorf("%s But %w", done, err)
	}
	return done, nil
}
