package run

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"handoff/internal/access"
	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/plumbing/paths"
	"handoff/internal/price"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// These are the Tool of a command that handoff itself ran.
const (
	CheckTool = string(event.Check)
	SetupTool = string(event.Setup)
)

// observations are what handoff saw of a run, whatever its agent claimed.
type observations struct {
	changed, unattributed []string // paths
	failed, checks        []string // Markdown
	denied                []string
	ignored, warnings     []string // see store.Run
}

// observe reads a run's events and asks git, and stores in r what --json shows.
// A run must always be able to end, so what cannot be read is left out, and a run
// that was cancelled is observed like any other.
func observe(st *store.Store, r *store.Run) observations {
	seen := observations{ignored: slices.Clone(r.IgnoredFiles), warnings: slices.Clone(r.Warnings)}
	var commands checkpoint.FailureTracker
	ctx := context.Background()
	var usage event.Tokens
	meter := price.Meter{Terms: r.State.Pricing, Model: r.Model}
	_ = Events(ctx, st, r, func(e event.Event) {
		meter.Add(e)
		switch {
		case e.Kind == event.Usage && e.Usage != nil:
			usage.Add(*e.Usage)
		case e.Kind == event.Permission && e.Outcome == event.NotRun && e.Request != nil:
			if request := e.Request.String(); !slices.Contains(seen.denied, request) {
				seen.denied = append(seen.denied, request)
			}
		case e.Kind == event.Command && e.Tool == CheckTool:
			commands.Add(e)
			if e.Outcome == event.OK {
				seen.checks = append(seen.checks, code(e.Text)+" passed")
			}
		default:
			commands.Add(e)
		}
	})
	seen.changed = slices.Clone(r.ChangedFiles)
	if r.Host == "" { // else the host has worked these out, with its own prices and its own git
		r.Usage, r.State.HarnessCost = usage, new(usage.Cost)
		r.Usage.Cost, r.Label = meter.Cost()
		seen.changed, seen.unattributed = attributeChanges(ctx, st, r)
	}
	for _, e := range commands.Failed() {
		seen.failed = append(seen.failed, code(e.Text)+exitNote(e))
	}
	if r.Review == store.Approved && r.Host != "" {
		seen.checks = append(seen.checks, "The review on host "+r.Host+" approved")
	} else if r.Review == store.Approved {
		seen.checks = append(seen.checks, "The review approved: `handoff show "+r.ReviewRun+"`")
	}
	r.ChangedFiles, r.Unattributed, r.Denied = append([]string{}, seen.changed...), seen.unattributed, append([]string{}, seen.denied...)
	return seen
}

func exitNote(e event.Event) string {
	if e.ExitCode == nil {
		return ""
	}
	return fmt.Sprintf(" (exit %d)", *e.ExitCode)
}

// include adds what was observed of a job's earlier attempts.
func (seen *observations) include(attempts []*store.Run) {
	for _, r := range attempts {
		seen.changed = append(seen.changed, r.ChangedFiles...)
		seen.unattributed = append(seen.unattributed, r.Unattributed...)
		seen.denied = append(seen.denied, r.Denied...)
		seen.ignored = append(seen.ignored, r.IgnoredFiles...)
		seen.warnings = append(seen.warnings, r.Warnings...)
	}
	for _, list := range []*[]string{&seen.changed, &seen.unattributed, &seen.denied, &seen.ignored, &seen.warnings} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
}

// attributeChanges returns the files that r changed. Git shows what changed but not by
// whom, so if another run wrote there too, a change is r's only if r's events name it.
func attributeChanges(ctx context.Context, st *store.Store, r *store.Run) (own, unattributed []string) {
	changes, _ := workspace.Changes(ctx, r.State.Before, r.State.After, st.Home.Objects(r.Task))
	if len(changes) == 0 {
		return nil, nil
	}
	others, _ := OtherWriters(st, r)
	mine, theirs := map[string]bool{}, map[string]bool{}
	for _, other := range others {
		addEditedPaths(ctx, st, other, theirs)
	}
	if len(others) > 0 {
		addEditedPaths(ctx, st, r, mine)
	}
	for _, change := range changes {
		for _, name := range []string{change.OldPath, change.Path} {
			switch path := filepath.Join(r.State.Before.Root, name); {
			case name == "":
			case len(others) == 0 || mine[path]:
				own = append(own, name)
			case !theirs[path]:
				unattributed = append(unattributed, name)
			}
		}
	}
	return own, unattributed
}

// OtherWriters returns the other tasks' runs that could write in r's repository while
// r was at work. What r's agent dispatched is r's own work.
func OtherWriters(st *store.Store, r *store.Run) ([]*store.Run, error) {
	runs, err := st.Since(r.State.Began)
	return slices.DeleteFunc(runs, func(other *store.Run) bool {
		later := r.Ended() && other.State.Began.After(*r.EndedAt)
		return later || other.Task == r.Task || other.Parent == r.ID || other.ID == r.Parent || other.Access == access.ReadOnly ||
			other.State.Began.IsZero() || other.State.Before.Root != r.State.Before.Root || r.State.Before.Root == "" && !paths.Same(other.Cwd, r.Cwd)
	}), err
}

func addEditedPaths(ctx context.Context, st *store.Store, r *store.Run, edited map[string]bool) {
	_ = Events(ctx, st, r, func(e event.Event) {
		if e.Kind != event.Edit || e.Outcome != event.OK {
			return
		}
		if !filepath.IsAbs(e.Path) {
			e.Path = filepath.Join(r.Cwd, e.Path)
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(e.Path)); err == nil {
			e.Path = filepath.Join(dir, filepath.Base(e.Path))
		}
		edited[e.Path] = true
	})
}

// LiveIn returns the runs of any task that have not ended, and whose folder is in a worktree.
func LiveIn(st *store.Store, w *workspace.Worktree) (store.Task, error) {
	_ = Sweep(st) // a run that cannot be ended counts as live
	live, err := st.Live()
	return slices.DeleteFunc(live, func(r *store.Run) bool { return !w.Holds(r.Cwd) }), err
}

// CheckUnused refuses a worktree in which a run of any task has not ended.
func CheckUnused(st *store.Store, w *workspace.Worktree) error {
	live, err := LiveIn(st, w)
	if err != nil {
		return err
	}
	return live.CheckIdle()
}

// OpenUnused opens a task's worktree, unless a run or the task's open interface works in it.
func OpenUnused(ctx context.Context, st *store.Store, w *workspace.Worktree, task string) (*workspace.Checkout, error) {
	t, err := st.Task(task)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(CheckClosed(st.Home, t), CheckUnused(st, w)); err != nil {
		return nil, err
	}
	c, err := w.Open(ctx, st.Home.Objects(task))
	if err != nil {
		return nil, err
	}
	// A run that is stored after this second look waits for the lock before its agent starts.
	if err := CheckUnused(st, w); err != nil {
		c.Unlock()
		return nil, err
	}
	return c, nil
}

// Snapshot records the files of r's folder as they are now.
func Snapshot(ctx context.Context, st *store.Store, r *store.Run) (workspace.Snapshot, error) {
	objects := st.Home.Objects(r.Task)
	if r.Worktree == "" {
		return workspace.Take(ctx, r.Cwd, objects)
	}
	t, err := st.Task(r.Task)
	if err != nil {
		return workspace.Snapshot{}, err
	}
	c, err := t.LastWorktree().View(ctx, objects)
	if err != nil {
		return workspace.Snapshot{}, err
	}
	return c.Snapshot()
}
