package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"handoff/internal/plumbing/atomicfile"
)

// A ConflictError names the files that both the user and a worktree changed, in
// ways that do not merge.
type ConflictError struct{ Paths []string }

func (e *ConflictError) Error() string {
	return fmt.Sprintf("conflict in %s; nothing was changed\nUndo your changes there and apply again, or merge the diff by hand.", nameFiles(e.Paths))
}

// Apply brings what is not yet applied into the user's files, merging it with what
// they have changed since, and returns it. It changes all of the files or none; a
// conflict is a *ConflictError. If it is killed, applying again finishes the job.
func (w Worktree) Apply(ctx context.Context, objects string) ([]Change, error) {
	if _, err := os.Stat(w.Origin); err != nil {
		return nil, fmt.Errorf("%w\nThe work is still in %s.", err, w.Path)
	}
	objects, err := prepare(objects)
	if err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(objects, "apply.lock"))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()

	l, err := w.readLedger()
	if err != nil {
		return nil, err
	}
	// The staging folder is in the user's tree so that a rename can reach any file.
	staging := filepath.Join(w.Origin, ".handoff-apply")
	if err := os.RemoveAll(staging); err != nil {
		return nil, err
	}
	now, theirs, err := w.since(ctx, l.Base, objects)
	if err != nil || len(theirs.deltas) == 0 {
		return nil, err
	}
	deltas := splitRenames(theirs.deltas)
	ours, err := w.userVersions(ctx, l.Base, deltas, objects)
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(staging, 0o700); err != nil {
		return nil, err
	}
	defer os.RemoveAll(staging)
	if err := os.WriteFile(filepath.Join(staging, ".gitignore"), []byte("*\n"), 0o600); err != nil {
		return nil, err
	}
	p := plan{git: theirs.git, user: newDisk(w.Origin), work: newDisk(w.Path), staging: staging, merged: l.Merged}
	if err := p.prepare(deltas, ours); err != nil {
		return nil, err
	}
	if err := w.writeLedger(l); err != nil {
		return nil, err
	}
	if err := p.carryOut(func() error { return w.writeLedger(ledger{Base: now}) }); err != nil {
		return nil, err
	}
	return theirs.changes(), nil
}

// userVersions returns the user's version of each file that differs from base.
// It sees the paths of deltas even if they are ignored.
func (w Worktree) userVersions(ctx context.Context, base Snapshot, deltas []delta, objects string) (map[string]version, error) {
	also := slices.Clone(base.Nested)
	for _, d := range deltas {
		also = append(also, d.Path)
	}
	user, err := takeAt(ctx, w.Origin, objects, also)
	if err != nil {
		return nil, err
	}
	c, err := compareTrees(ctx, base, user, objects)
	if err != nil {
		return nil, err
	}
	versions := map[string]version{}
	for _, d := range splitRenames(c.deltas) {
		versions[d.Path] = d.new
	}
	return versions, nil
}

const ledgerVersion = 1

// A ledger is the file beside a worktree that says how much of it is applied.
type ledger struct {
	Version int      `json:"version"`
	Base    Snapshot `json:"base"` // the worktree when it was last applied
	// Merged holds a digest of each merge that an unfinished Apply may have put in
	// place, so that the next does not merge it twice.
	Merged map[string]bool `json:"merged"`
}

func (w Worktree) ledgerPath() string { return w.Path + ".applied.json" }

func (w Worktree) readLedger() (ledger, error) {
	var l ledger
	data, err := os.ReadFile(w.ledgerPath())
	if errors.Is(err, fs.ErrNotExist) {
		l.Base = w.Start
	} else if err != nil {
		return l, err
	} else if err := json.Unmarshal(data, &l); err != nil {
		return l, fmt.Errorf("%s: %w", w.ledgerPath(), err)
	}
	if l.Version > ledgerVersion {
		return l, fmt.Errorf("%s was written by a newer handoff\nUpgrade handoff.", w.ledgerPath())
	}
	if l.Merged == nil {
		l.Merged = map[string]bool{}
	}
	return l, nil
}

func (w Worktree) writeLedger(l ledger) error {
	l.Version = ledgerVersion
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return atomicfile.Write(w.ledgerPath(), data)
}
