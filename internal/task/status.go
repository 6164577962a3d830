package task

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/parallel"
	"handoff/internal/plumbing/paths"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// A State is where a task stands for the person.
type State string

// The states.
const (
	NeedsYou State = "needs-you"
	Conflict State = "conflict"
	Failed   State = "failed"
	Ready    State = "ready"
	Running  State = "running"
	Queued   State = "queued"
)

// states has those that need the person first.
var states = []State{NeedsYou, Conflict, Failed, Ready, Running, Queued}

// failureShownFor is how long a failed task stays in the status if it has no worktree.
const failureShownFor = 7 * 24 * time.Hour

// A Status is a task that the person is not finished with.
type Status struct {
	Task    string `json:"task"`
	Title   string `json:"title"`
	Backend string `json:"backend"`
	State   State  `json:"state"`
	Branch  string `json:"branch"`
	run.Lines
	Check  store.CheckResult `json:"check"`
	Review store.Verdict     `json:"review"`
	Next   string            `json:"next"` // the command to run
	// Reason says what it waits for, or why it failed.
	Reason string `json:"reason"`
	// Stopped is set if `retry --all` would take it up.
	Stopped bool   `json:"stopped"`
	Folder  string `json:"folder"`
	Host    string `json:"host,omitempty"`
	// AsOf is set while the host is away. It is when the state was last known.
	AsOf time.Time `json:"as_of,omitzero"`
	// Run is the one whose status is the task's.
	Run *store.Run `json:"-"`
}

// A summary is what git says of a task. It holds for as long as Stamp stays the same.
type summary struct {
	Stamp string `json:"stamp"`
	run.Lines
	workspace.Forecast
}

// Statuses returns the tasks that the person is not finished with, those that need the person
// first. It returns only those of the project that holds dir, unless that is "".
func Statuses(ctx context.Context, s *service.Service, dir string) ([]Status, error) {
	return statuses(ctx, s, dir, summarize)
}

// A summarizer returns the summary of each task.
type summarizer func(context.Context, *store.Store, []store.OpenTask) []summary

func statuses(ctx context.Context, s *service.Service, dir string, summarize summarizer) ([]Status, error) {
	st, err := s.Store()
	if err != nil {
		return nil, err
	}
	_ = run.Sweep(st) // opening the database has already warned of a run that cannot be ended
	open, err := st.OpenTasks()
	if err != nil {
		return nil, err
	}
	if dir != "" {
		open = inProject(open, workspace.Project(dir))
	}
	summaries := summarize(ctx, st, open)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	rows, failures := []Status{}, firstFailures{}
	for i, t := range open {
		w := t.Worktree()
		isOpen := run.IsOpen(s.Home, t.Task)
		if isOpen || !isFinished(t.Task, w != nil, summaries[i].Taken, time.Now()) {
			row := describe(t.Task, w, summaries[i], failures.of(s, t.Task), isOpen)
			if rival := pickedRival(s, t.Task); rival != nil && t.Live() == nil && !isOpen {
				row.Next, row.Reason = "handoff discard "+t.ID(), "you picked its rival on "+rival.Outcome().Backend
			}
			rows = append(rows, row)
		} else if err := st.CloseTask(t.Task); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(rows, func(a, b Status) int { return slices.Index(states, a.State) - slices.Index(states, b.State) })
	return rows, nil
}

func inProject(tasks []store.OpenTask, project string) []store.OpenTask {
	belongs := map[string]bool{}
	return slices.DeleteFunc(tasks, func(t store.OpenTask) bool {
		folder := t.Folder()
		if _, known := belongs[folder]; !known {
			belongs[folder] = paths.Same(workspace.Project(folder), project)
		}
		return !belongs[folder]
	})
}

// summarize returns the summary of each task. It asks git only about those that have changed.
func summarize(ctx context.Context, st *store.Store, tasks []store.OpenTask) []summary {
	summaries, tips := make([]summary, len(tasks)), workspace.BranchTips{}
	var stale []int
	for i, t := range tasks {
		stamp := lastEndedID(t.Task)
		if w := t.LastWorktree(); w != nil {
			stamp += " " + tips.Stamp(ctx, *w)
		}
		_ = json.Unmarshal(t.Summary, &summaries[i])              // there is none at first
		if summaries[i].Stamp != stamp || t.Last().State.Opened { // no run ends when an interface has made its edits
			summaries[i], stale = summary{Stamp: stamp}, append(stale, i)
		}
	}
	parallel.Each(len(stale), func(n int) {
		t, sum := tasks[stale[n]].Task, &summaries[stale[n]]
		// What git cannot tell is left out, and asked again next time.
		if err := sum.askGit(ctx, st, t); err != nil {
			sum.Obstacle, _, _ = strings.Cut(err.Error(), "\n")
		} else {
			data, _ := json.Marshal(sum)
			_ = st.SaveSummary(t.ID(), data)
		}
	})
	return summaries
}

func (sum *summary) askGit(ctx context.Context, st *store.Store, t store.Task) error {
	w := t.Worktree()
	hasSnapshots := t.Newest(func(r *store.Run) bool { return len(r.ChangedFiles) > 0 }) != nil
	if w == nil && (!hasSnapshots || isFinished(t, false, false, time.Now())) || w != nil && w.IsPending() {
		return nil
	}
	diff, err := run.OwnDiff(ctx, st, t)
	if err != nil {
		return err
	}
	if sum.Lines, err = run.CountLines(diff); err != nil {
		return err
	}
	if c, ok := diff.(*workspace.Checkout); ok {
		sum.Forecast, err = c.Forecast()
	}
	return err
}

// isFinished reports whether the person has nothing more to do with a task. taken says that
// the work in its worktree has been applied, or has reached its branch.
func isFinished(t store.Task, hasWorktree, taken bool, now time.Time) bool {
	last := t.Outcome()
	switch {
	case !last.Ended():
		return false
	case hasWorktree:
		return taken && last.Status == store.Success
	case t.Last().Worktree != "" || last.Status == store.Success:
		return true
	}
	isCancelled := last.Status == store.Interrupted && !last.State.Stopped
	return isCancelled || now.Sub(*last.EndedAt) > failureShownFor
}

// describe returns the status of a task that is not finished. w is its worktree, and blocker
// the first of its dependencies to have failed. Either may be nil. isOpen says that its agent's
// own interface is open.
func describe(t store.Task, w *workspace.Worktree, sum summary, blocker store.Task, isOpen bool) Status {
	last := t.Outcome()
	row := Status{Task: t.ID(), Title: t[0].Title, Backend: last.Backend, Lines: sum.Lines, Check: t.Check(), Review: t.Review(),
		Stopped: t.Stopped() != nil, Folder: t.Folder(), Host: last.Host, Run: last}
	if last.HostIsAway() {
		row.AsOf = last.HostSeenAt
	}
	if w != nil {
		row.Branch = cmp.Or(t.Last().Branch, last.Branch)
	}
	set := func(state State, command, reason string) Status {
		row.State, row.Next, row.Reason = state, "handoff "+command, text.Line(reason, 300)
		return row
	}
	reason, _, _ := strings.Cut(last.Error, "\n")
	switch id := t.ID(); {
	case last.Pending != nil && last.Pending.Kind == event.Question:
		return set(NeedsYou, "approve "+last.ID+" ANSWER", last.Pending.Text)
	case last.Pending != nil:
		return set(NeedsYou, "approve "+last.ID, last.Pending.String())
	case isOpen:
		return set(Running, "brief "+id, "open in its own interface")
	case last.State.Opened && last.Status != store.Success:
		return set(Failed, openAgain(last), reason)
	case last.HostIsAway() && last.IsSent() && last.Status == store.Running:
		return set(Running, "wait "+last.First(), awayReason(last))
	case last.HostIsAway():
		return set(Queued, "wait "+last.First(), awayReason(last))
	case last.Status == store.Running:
		return set(Running, "tail "+last.First(), "")
	case last.WaitingFor != nil:
		return set(Queued, "wait "+last.First(), "after "+strings.Join(last.WaitingFor, ", "))
	case !last.WaitingUntil.IsZero():
		return set(Queued, "wait "+last.First(), "until "+last.WaitingUntil.Local().Format(time.DateTime))
	case !last.Ended():
		return set(Queued, "wait "+last.First(), "")
	case sum.Conflicts != nil && (last.Status == store.Success || last.ErrorKind == event.Conflict):
		return set(Conflict, "land "+id+" --resolve", "in "+workspace.NameFiles(sum.Conflicts))
	case last.ErrorKind == event.Land && sum.OnlyApplies:
		return set(Failed, "apply "+id, reason)
	case last.ErrorKind == event.Land:
		return set(Failed, "land "+id, reason)
	case blocker != nil && blocker.Worktree() == nil:
		return set(Failed, "discard "+id, "it depends on "+blocker.ID()+", which was discarded")
	case blocker != nil:
		return set(Failed, "retry "+blocker.ID(), cmp.Or(reason, "interrupted"))
	case last.Status != store.Success:
		return set(Failed, "retry "+id, cmp.Or(reason, "interrupted"))
	case importedFailure(last) != "":
		return set(Failed, "resume "+id, importedFailure(last))
	case sum.OnlyApplies:
		return set(Ready, "apply "+id, sum.Obstacle)
	case t.Newest(func(r *store.Run) bool { return len(r.ChangedFiles) > 0 }) == nil && sum.Lines == (run.Lines{}) && t[0].After == nil:
		return set(Ready, "discard "+id, "it changed nothing")
	default:
		return set(Ready, "land "+id, sum.Obstacle)
	}
}

func awayReason(r *store.Run) string {
	return "host " + r.Host + " is away: " + cmp.Or(r.HostError, "it is silent")
}
