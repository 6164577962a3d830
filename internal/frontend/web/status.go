package web

import (
	"strings"

	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/task"
)

// A statusView is a row of `handoff status`, with its next command taken apart.
type statusView struct {
	task.Status
	// Worktree is also set while the worktree waits for other tasks, and so has no branch yet.
	Worktree bool   `json:"worktree"`
	Action   string `json:"action"` // such as "retry"
	Target   string `json:"target"` // the run or task that Action is for
}

// listStatuses asks git about each task that has changed, which may take long. With
// quick=true it gives what git said last.
func listStatuses(c apiRequest) (any, error) {
	var statuses []task.Status
	var err error
	if c.query("quick") == "true" {
		statuses, err = task.KnownStatuses(c.request.Context(), c.Service)
	} else {
		statuses, err = task.Statuses(c.request.Context(), c.Service, "")
	}
	views := []statusView{}
	for _, status := range statuses {
		status.Folder, status.Reason = home.Abbreviate(status.Folder), text.EscapeControls(nameControls(status.Reason))
		view := statusView{Status: status, Worktree: status.Branch != ""}
		if !view.Worktree {
			t, _ := c.Runs().TaskOfRun(status.Task) // it may just have been pruned
			view.Worktree = t.Worktree() != nil
		}
		if words := strings.Fields(status.Next); len(words) > 2 {
			view.Action, view.Target = words[1], words[2]
		}
		views = append(views, view)
	}
	return views, err
}

func retry(c apiRequest) (any, error) {
	return jsonList(task.Retry(c.serving, c.Service, []string{c.path("run")}, true))
}

func retryStopped(c apiRequest) (any, error) {
	return jsonList(task.RetryStopped(c.serving, c.Service, true))
}
