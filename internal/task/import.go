package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/uuid"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/checkpoint"
	"handoff/internal/handover"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/paths"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/session"
	"handoff/internal/store"
	"handoff/internal/transfer"
	"handoff/internal/workspace"
)

// ImportOptions say where an export goes.
type ImportOptions struct {
	Dir string // a folder of a clone; by default the working directory
	// Managed means that Dir is the top of a repository that handoff keeps itself. It is made
	// if it does not exist, and never has files of its own. The export then replaces what the
	// task has here, and a new task gets Title.
	Managed bool
	Title   string
	// NewTask makes a new task even if the export is of one that is here.
	NewTask bool
}

// An ImportOutcome is what an import did.
type ImportOutcome string

// The outcomes.
const (
	ImportCreated   ImportOutcome = "created"   // it made a task
	ImportJoined    ImportOutcome = "joined"    // it added to the task that it is of
	ImportUnchanged ImportOutcome = "unchanged" // that task already had it
)

// Imported is the run that stands for an export, and how it came about.
type Imported struct {
	*store.Run
	Outcome ImportOutcome `json:"outcome"`
}

// Import reads what Export wrote, and makes a task of it in a worktree, or adds it to
// the task that it is of. It starts no agent, and changes none of the user's files. If
// the export is not sound, it changes nothing at all.
func Import(ctx context.Context, s *service.Service, from io.Reader, o ImportOptions) (Imported, error) {
	if caller := access.CurrentCaller(); !caller.Level.Exceeds(access.Ask) {
		return Imported{}, refusal.Errorf("access %s does not allow importing\nLeave it to the person.", caller.Level)
	}
	temp, err := run.Acquire(s.Home, uuid.NewString())
	if err != nil {
		return Imported{}, err
	}
	defer temp.Release()
	i := &importer{ImportOptions: o, service: s, temp: temp.Dir}
	if i.Dir, err = filepath.Abs(o.Dir); err != nil {
		return Imported{}, err
	}
	if i.export, err = transfer.Read(ctx, from, temp.Dir); err != nil {
		return Imported{}, err
	}
	if i.history, err = handover.ReadExported(i.export, temp.Dir); err != nil {
		return Imported{}, err
	}
	if i.store, err = s.Store(); err != nil {
		return Imported{}, err
	}
	// Imports take turns, so that two of one export make one task.
	lock := flock.New(s.Home.Join("runs", "import.lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return Imported{}, err
	}
	defer lock.Close()
	return i.importTask(ctx)
}

// An importer takes in one export.
type importer struct {
	ImportOptions
	service *service.Service
	store   *store.Store
	temp    string // a folder
	export  *transfer.Export
	history *checkpoint.Checkpoint // nil if the export has none
	task    store.Task             // the one that it joins, if any
	run     *store.Run             // the one that stands for it
}

func (i *importer) importTask(ctx context.Context) (Imported, error) {
	if err := i.findTask(i.export.Keys, i.export.Hash); err != nil {
		return Imported{}, err
	}
	if known := i.findEarlierImport(); known != nil && !i.Managed {
		return Imported{known, ImportUnchanged}, nil
	}
	if err := i.task.CheckIdle(); err != nil {
		return Imported{}, err
	}
	i.newRun()
	changed, err := i.addCode(ctx)
	if err != nil {
		return Imported{}, err
	}
	// It may have been made from this very task, or bring no history.
	if !changed && i.task != nil && (i.task[0].UUID == i.export.Keys[0] || i.history == nil) {
		return Imported{i.task.Last(), ImportUnchanged}, nil
	}
	if reason := importedFailure(i.run); reason != "" {
		i.run.Warnings = append(i.run.Warnings, "The work may be unfinished: "+reason+".")
	}
	if err := i.storeRun(context.WithoutCancel(ctx)); err != nil {
		(&pendingRun{service: i.service, run: i.run}).removeUnusedWorktree(ctx)
		return Imported{}, err
	}
	for _, warning := range i.run.Warnings {
		i.service.Warn(warning)
	}
	if i.task != nil {
		return Imported{i.run, ImportJoined}, nil
	}
	return Imported{i.run, ImportCreated}, nil
}

// importedFailure says how the work that r imported had failed, or returns "".
func importedFailure(r *store.Run) string {
	if r.State.Import == nil || r.State.Import.Failure == "" {
		return ""
	}
	return "its last run on the other machine ended as " + r.State.Import.Failure
}

// isHere reports whether dir is in the project that the export goes to. One home may serve several clones.
func (i *importer) isHere(dir string) bool {
	return paths.Same(workspace.Project(dir), workspace.Project(i.Dir))
}

// findTask finds the task in this project that an export with these keys and this hash is of,
// if there is one.
func (i *importer) findTask(keys []string, hash string) error {
	if i.NewTask {
		return nil
	}
	runs, err := i.store.WithKey(keys)
	if err != nil {
		return err
	}
	for _, r := range runs {
		t, err := i.store.Task(r.Task)
		if err != nil {
			return err
		}
		dir := t.Last().Cwd
		if w := t.LastWorktree(); w != nil {
			dir = w.Origin
		}
		// The task that had this very export comes before a newer one.
		if i.isHere(dir) && (i.task == nil || r.State.Import != nil && r.State.Import.Hash == hash) {
			i.task = t
		}
	}
	return nil
}

// findEarlierImport returns the run that imported this export, or a later one from the same
// sender. Work that was discarded since may be imported again.
func (i *importer) findEarlierImport() *store.Run {
	if w := i.task.LastWorktree(); w != nil && w.ClosedBy() == workspace.Discarded {
		return nil
	}
	return i.task.Newest(func(r *store.Run) bool {
		earlier := r.State.Import
		return earlier != nil && (earlier.Hash == i.export.Hash || earlier.Sender() == i.export.Keys[0] && earlier.ExportedAt.After(i.export.ExportedAt))
	})
}

// newRun begins the run that stands for the export. Its backend is the one that a follow-up
// goes to. Its options are this machine's, never the export's.
func (i *importer) newRun() {
	s, e := i.service, i.export
	b := i.chooseBackend()
	r := &store.Run{Cwd: i.Dir}
	if i.task != nil {
		r = nextRun(i.task, b.Name)
		r.Access, r.Mode = i.task.WorkingAccess(), ""
	} else if found, ok := session.Find(s, e.Origin.Harness, e.Origin.Session); ok && e.Origin.Session != "" && !i.NewTask && i.isHere(found.Dir) {
		name, model := backend.ForSession(s, found.Harness, found.Model)
		r.State.Origin = store.Origin{Harness: found.Harness, Session: found.ID, Backend: name, Model: model, Account: found.Account, ReadAt: e.Origin.ReadAt}
	}
	r.Title, r.Backend, r.Harness = "Imported work", b.Name, b.Type
	r.State.Import = &store.Import{Dir: i.Dir, Hash: e.Hash, ExportedAt: e.ExportedAt, Keys: e.Keys, Origin: e.Origin, Failure: text.Line(e.Failure, 60)}
	i.run = r
}

// chooseBackend returns the backend that is most like the one that worked last: by name, or by
// harness. Failing that, it is the task's own, or the default. It may be none.
func (i *importer) chooseBackend() backend.Backend {
	var last checkpoint.Source
	if i.history != nil {
		last = i.history.Source
	}
	sameHarness, _ := backend.ForSession(i.service, last.Harness, last.Model)
	for _, name := range []string{last.Backend, sameHarness} {
		if b, err := backend.Find(i.service, name); name != "" && err == nil && b.Type == last.Harness {
			return b
		}
	}
	name := ""
	if i.task != nil {
		name = i.task.Last().Backend
	}
	b, _ := backend.Find(i.service, name) // a machine with no agent can still land the work
	return b
}

// addCode puts the export's code in the task's worktree, and reports whether that changed.
func (i *importer) addCode(ctx context.Context) (changed bool, err error) {
	e, r, home := i.export, i.run, i.service.Home
	if w := i.task.Worktree(); w != nil {
		r.Cwd, r.Worktree, r.Branch = w.Dir, w.Path, w.BranchName()
	}
	if e.Commits == nil {
		r.Warnings = []string{"The export holds no code, so the task works in " + r.Cwd + " as it is."}
		_, err := run.Folder(r.Cwd)
		return false, err
	}
	fromHere := i.task != nil && !i.task.BeganElsewhere() || r.Origins() != nil
	in, err := workspace.Receive(ctx, workspace.ReceiveOptions{Commits: *e.Commits, Bundle: e.Bundle, LFS: e.LFS, Limit: transfer.MaxSize,
		Dir: i.Dir, Managed: i.Managed, Related: i.task != nil || fromHere})
	if errors.Is(err, workspace.ErrTooLarge) {
		return false, transfer.ErrTooLarge
	} else if err != nil {
		return false, err
	}
	var arrival workspace.Arrival
	if r.Worktree != "" {
		if arrival, err = i.join(ctx, in); err != nil {
			return false, err
		}
	} else {
		if err := i.store.AssignID(r, ""); err != nil {
			return false, err
		}
		if w := i.task.LastWorktree(); w != nil { // opening it finishes its removal, in case that was cut short
			if c, err := w.Open(ctx, home.Objects(r.Task)); err == nil {
				c.Unlock()
			}
		}
		var made workspace.Created
		made, arrival, err = in.Create(ctx, workspace.CreateOptions{Path: home.Worktree(r.Task), Name: r.ID, Task: r.Task, Objects: home.Objects(r.Task)}, fromHere)
		if err != nil {
			return false, err
		}
		r.State.Worktree, r.Cwd, r.Worktree, r.Branch = &made.Worktree, made.Dir, made.Path, made.Branch
	}
	r.State.Before, r.State.After, r.State.Import.Tip, r.Warnings = arrival.Before, arrival.After, in.Tip, arrival.Warnings
	return r.State.Worktree != nil || arrival.Before.Tree != arrival.After.Tree, nil
}

func (i *importer) join(ctx context.Context, in *workspace.Incoming) (workspace.Arrival, error) {
	t, c, err := openWorktree(ctx, i.service, i.task.ID(), "importing")
	if err != nil {
		return workspace.Arrival{}, err
	}
	defer c.Unlock()
	if c.IsClosed() {
		return workspace.Arrival{}, fmt.Errorf("task %s was %s just now\nImport again.", t.ID(), c.ClosedBy())
	}
	if i.Managed {
		err = c.CommitFinished()
	} else {
		err = commitLeftovers(t, c)
	}
	if err != nil {
		return workspace.Arrival{}, err
	}
	previous := ""
	for _, r := range sinceWorktree(t) {
		if earlier := r.State.Import; earlier != nil && earlier.Sender() == i.export.Keys[0] {
			previous = earlier.Tip
		}
	}
	before := c.Tip
	arrival, err := in.Join(c, previous)
	if errors.Is(err, workspace.ErrCannotJoin) {
		err = fmt.Errorf("%w; nothing was changed\nKeep it apart from %s with `handoff import --new-task`, and land both.", err, t.ID())
	} else if err == nil && !i.Managed {
		err = c.Refilter(&arrival, before, "")
	}
	return arrival, err
}

// storeRun saves the history, and stores the run as ended, with the files that every run has.
func (i *importer) storeRun(ctx context.Context) error {
	s, r := i.service, i.run
	if r.ID == "" {
		if err := i.store.AssignID(r, ""); err != nil {
			return err
		}
	}
	if i.history != nil {
		earlier := i.task
		if i.Managed { // the sender has copied the runs here into its history
			earlier = nil
		}
		if err := handover.ImportHistory(ctx, s, i.export, earlier, r, cmp.Or(r.Worktree, r.Cwd), i.temp); err != nil {
			return err
		}
	}
	r.Title = cmp.Or(i.Title, r.Title)
	changes, err := workspace.Changes(ctx, r.State.Before, r.State.After, s.Home.Objects(r.Task))
	if err != nil {
		return err
	}
	for _, change := range changes {
		r.ChangedFiles = append(r.ChangedFiles, change.Path)
	}
	prompt := "Import: " + r.Title
	answer := fmt.Sprintf("Imported from another machine, with changes to %d file(s). No agent ran here. `handoff brief %s` tells what was done.", len(changes), r.ID)
	result := strings.Join(slices.Concat([]string{answer}, r.Warnings), "\n\n") + "\n"
	for path, content := range map[string]string{s.Home.Prompt(r.ID): prompt, s.Home.Result(r.ID): result, s.Home.Progress(r.ID): "RESULT=" + s.Home.Result(r.ID) + "\n"} {
		if err := atomicfile.Write(path, []byte(content)); err != nil {
			return err
		}
	}
	now := time.Now()
	r.Status, r.StartedAt, r.EndedAt, r.State.Began, r.State.AnswerBytes = store.Success, now, &now, now, len(answer)
	return i.store.Insert(r, prompt)
}
