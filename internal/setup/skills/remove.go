package skills

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/plumbing/home"
)

// removedSuffix is appended to a skill folder's path to get the folder that keeps its
// removed and replaced skills.
const removedSuffix = "-removed"

// Remove moves every selected copy of a skill, enabled or not, to a folder for removed
// skills. It returns the copies, with their new paths. If any copy cannot be moved, none is.
func Remove(name string, sel Selection) ([]Skill, error) {
	copies, err := find(name, sel)
	if err != nil {
		return nil, err
	}
	if err := checkMovable(copies); err != nil {
		return nil, err
	}
	var c transaction
	removed := slices.Clone(copies)
	for i, s := range copies {
		kept, err := c.keep(s)
		if err != nil {
			return nil, errors.Join(err, c.undo())
		}
		removed[i].Path, removed[i].Enabled, removed[i].Removed = kept, false, true
	}
	for _, s := range copies {
		if !s.Enabled {
			os.Remove(filepath.Dir(s.Path)) // removes the folder for disabled skills if it is now empty
		}
	}
	return removed, sel.syncAccounts()
}

// checkMovable refuses a copy that is reached through a link, unless it is itself a link
// to another of the copies.
func checkMovable(copies []Skill) error {
	for _, s := range copies {
		dir := filepath.Dir(s.Path)
		follows := Resolve(dir) == dir && slices.ContainsFunc(copies, func(other Skill) bool { return other.Path == Resolve(s.Path) })
		if s.Linked && !follows {
			return errReadOnly(s)
		}
	}
	return nil
}

func errReadOnly(s Skill) error {
	return fmt.Errorf("%s is reached through a link, and so is read-only\nChange it where the link leads, or choose another copy with --harness or --project.", home.Abbreviate(s.Path))
}

// keep moves a skill into a new dated folder, and returns its path there. It never
// overwrites a skill that was removed earlier.
func (c *transaction) keep(s Skill) (string, error) {
	if err := c.mkdirAll(s.Folder + removedSuffix); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(s.Folder+removedSuffix, time.Now().Format("20060102-150405-"))
	if err != nil {
		return "", err
	}
	c.onUndo(func() error { return os.Remove(dir) })
	kept := filepath.Join(dir, filepath.Base(s.Path))
	return kept, c.moveAll([]move{{s.Path, kept}})
}
