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

	"github.com/google/uuid"

	"handoff/internal/handover"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/transfer"
	"handoff/internal/workspace"
)

// ExportOptions say what is exported, and for whom.
type ExportOptions struct {
	Source string // as for handover.FindSource
	// Have lists the ids of commits that the other side has. If it is nil, the other side is
	// taken to have what the remotes have.
	Have []string
}

// Exported says what went into an export.
type Exported struct {
	Source string `json:"source"` // the task or the session
	Bytes  int64  `json:"bytes"`
	// Contents is nil if the work was in no repository.
	*workspace.Contents
}

// Export writes a source's redacted history and its code to w, for Import on another
// machine. If it fails for any reason but w's, it has written nothing.
func Export(ctx context.Context, s *service.Service, w io.Writer, o ExportOptions) (Exported, error) {
	if i := slices.IndexFunc(o.Have, func(id string) bool { return !workspace.IsCommitID(id) }); i >= 0 {
		return Exported{}, refusal.Errorf("%q is no commit's full id\nGive what `git rev-parse HEAD` prints on the other machine.", text.Line(o.Have[i], 70))
	}
	temp, err := run.Acquire(s.Home, uuid.NewString())
	if err != nil {
		return Exported{}, err
	}
	defer temp.Release()
	x := &exporter{service: s, files: workspace.CreateOptions{Objects: temp.Dir}}
	x.export.ExportedAt = time.Now()
	if err := x.addHistory(ctx, o.Source); err != nil {
		return Exported{}, err
	}
	x.addKeys()
	work, err := x.findWork(ctx)
	if err != nil {
		return Exported{}, err
	}
	exported := Exported{Source: x.name}
	if work != nil {
		x.addRoots(work)
		if err := work.AddDetails(); err != nil {
			return Exported{}, err
		}
		if err := x.export.WriteBundle(ctx, filepath.Join(temp.Dir, "bundle"), work, o.Have); err != nil {
			return Exported{}, explainSize(err)
		}
		exported.Contents = &work.Contents
		for _, warning := range work.Contents.Warnings() {
			s.Warn(warning)
		}
	}
	exported.Bytes, err = transfer.Write(w, x.export)
	return exported, explainSize(err)
}

func explainSize(err error) error {
	if errors.Is(err, transfer.ErrTooLarge) {
		return fmt.Errorf("%w\nPush the commits first, or name one that the other machine has with --have.", err)
	}
	return err
}

// An exporter gathers one export.
type exporter struct {
	service *service.Service
	export  transfer.Export
	name    string
	history *handover.History
	task    store.Task              // nil if the source has none
	files   workspace.CreateOptions // choose the code, if the task has no worktree
}

func (x *exporter) addHistory(ctx context.Context, source string) (err error) {
	if x.history, err = handover.ReadForSwitch(ctx, x.service, source); err != nil {
		return err
	}
	if x.export.Checkpoint, err = x.history.Export(ctx, x.service); err != nil {
		return err
	}
	latest := x.history.Latest
	x.task, x.files.Dir, x.name = x.history.Task, latest.Dir, latest.SessionID
	if x.task != nil {
		x.name = x.task.ID()
		if last := x.task.Outcome(); last != nil {
			x.export.Failure = last.ExportedFailure()
		}
	} else if !strings.ContainsAny(latest.SessionID, `/\*?[`) {
		x.export.Origin = transfer.Origin{Harness: latest.Harness, Session: latest.SessionID, ReadAt: x.history.ReadAt()}
	}
	x.export.Roots = []string{latest.Dir}
	return nil
}

// addKeys names the task as this machine knows it, and then as the others do.
func (x *exporter) addKeys() {
	keys := []string{x.export.Origin.Session}
	if x.task != nil {
		keys = []string{x.task[0].UUID}
	}
	for _, r := range x.task {
		for _, origin := range r.Origins() {
			keys = append(keys, origin.Session)
		}
		if imported := r.State.Import; imported != nil {
			keys = append(keys, imported.Keys...)
			x.export.Origin = cmp.Or(x.export.Origin, imported.Origin)
		}
	}
	for _, key := range keys {
		if key != "" && !slices.Contains(x.export.Keys, key) && len(x.export.Keys) < transfer.MaxKeys {
			x.export.Keys = append(x.export.Keys, key)
		}
	}
	if x.export.Keys == nil {
		x.export.Keys = []string{uuid.NewString()}
	}
}

// findWork returns the source's code: that of the worktree in which it worked, or else what
// a new worktree would start with. It returns nil if there is no repository.
func (x *exporter) findWork(ctx context.Context) (*workspace.Outgoing, error) {
	s := x.service
	// A side task, or a session of the person's, may have worked in another task's worktree.
	owner, err := s.Runs().TaskOfRun(workspace.TaskAt(s.Home.Worktree(""), x.files.Dir))
	if err != nil {
		return nil, err
	}
	if w := owner.LastWorktree(); w != nil {
		x.export.Roots = append(x.export.Roots, w.Path)
		work, err := x.worktreeWork(ctx, owner, w)
		if work != nil || err != nil {
			return work, err
		}
	} else {
		p := &pendingRun{service: s, task: x.task, history: x.history, isSwitch: true}
		if x.files.TaskFiles, x.files.TaskMessage, err = p.halfDoneWork(); err != nil {
			return nil, err
		}
	}
	var work *workspace.Outgoing
	if atomicfile.Exists(x.files.Dir) {
		work, err = workspace.OutgoingFiles(ctx, x.files)
	}
	if work != nil || err != nil {
		return work, err
	}
	s.Warnf("the export holds no code: the work's folder %q is in no git repository here", x.files.Dir)
	return nil, nil
}

// worktreeWork returns the work in a task's worktree. If that was landed or discarded, it
// returns nil, and chooses the files that a follow-up would get.
func (x *exporter) worktreeWork(ctx context.Context, t store.Task, w *workspace.Worktree) (*workspace.Outgoing, error) {
	x.files.Dir = w.OriginDir()
	if !atomicfile.Exists(x.files.Dir) {
		x.files.Dir = w.Origin
	}
	if w.IsGone() {
		return nil, nil
	}
	st, err := x.service.Store()
	if err != nil {
		return nil, err
	}
	if err := run.CheckUnused(st, w); err != nil {
		return nil, err
	}
	c, err := w.Open(ctx, x.service.Home.Objects(t.ID()))
	if err != nil {
		return nil, err
	}
	defer c.Unlock()
	if c.IsClosed() {
		x.files.LandedOn = c.LandedOn()
		x.service.Warnf("task %s was %s, so the export has your own files", t.ID(), c.ClosedBy())
		return nil, nil
	}
	if err := commitLeftovers(t, c); err != nil {
		return nil, err
	}
	work, err := c.Outgoing()
	if err != nil {
		return nil, err
	}
	for _, r := range sinceWorktree(t) {
		if imported := r.State.Import; imported != nil && imported.Tip != "" {
			work.Received = append(work.Received, imported.Tip)
		}
	}
	work.Received = work.Received[max(0, len(work.Received)-transfer.MaxKeys):]
	return work, nil
}

// sinceWorktree returns a task's runs from the one that made its latest worktree.
func sinceWorktree(t store.Task) store.Task {
	maker := t.Newest(func(r *store.Run) bool { return r.State.Worktree != nil })
	return t[len(t.Before(maker.ID)):]
}

// addRoots replaces the folder of the work with the paths that the history has for the project's top.
func (x *exporter) addRoots(work *workspace.Outgoing) {
	roots := []string{work.Origin}
	for _, dir := range x.export.Roots {
		if rest, ok := strings.CutSuffix(filepath.ToSlash(dir), "/"+work.Dir); ok {
			dir = dir[:len(rest)] // the session may know the top by a link to it
		}
		if atomicfile.Exists(filepath.Join(dir, ".git")) || workspace.TaskAt(x.service.Home.Worktree(""), dir) == filepath.Base(dir) {
			roots = append(roots, dir)
		}
	}
	x.export.Roots = roots
}
