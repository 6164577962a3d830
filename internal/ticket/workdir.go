package ticket

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"handoff/internal/workspace"
)

// CreateHere writes a draft as a ticket of the working directory, as Create does,
// with the state of its repository. It sets o's Project, Workspace and Now.
func CreateHere(ctx context.Context, d *Draft, o Options, warn func(string)) (t *Ticket, merged bool, err error) {
	o.Project, err = os.Getwd()
	if err != nil {
		return nil, false, err
	}
	o.Workspace, err = workspace.Describe(ctx, o.Project)
	if err != nil {
		warn("the ticket does not record the state of the repository: " + err.Error())
	}
	if w := o.Worktree; w != nil {
		d.Add(IDs, fmt.Sprintf(d.Language.Pick(
			"%s | the task that wrote this ticket; until it lands, its work is on branch %s, and `handoff resume %[1]s` continues it",
			"%s | 写下本交接单的任务；合入之前，其工作在分支 %s 上，可用 `handoff resume %[1]s` 继续"), o.task(), w.BranchName()))
	}
	o.Now = time.Now()
	return Create(d, o)
}

// ConsumeWithDrift archives a ticket, as Consume does, and says how its repository
// has changed since it was written. Drift is nil if that is not known.
func ConsumeWithDrift(ctx context.Context, path string, warn func(string)) (t *Ticket, drift []string, err error) {
	t, err = Consume(path, time.Now())
	if err != nil {
		return nil, nil, err
	}
	state, err := workspace.Describe(ctx, filepath.Dir(t.Path))
	if err != nil {
		warn("the state of the repository is unknown: " + err.Error())
	} else if changes, known := t.Drift(state); known {
		drift = append([]string{}, changes...)
	}
	return t, drift, nil
}
