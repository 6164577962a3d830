package skills

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
)

// SetEnabled enables or disables every selected copy of a skill, and returns the copies
// in their new state. If any copy cannot be changed, none is changed. A copy that is
// already in that state is not an error.
func SetEnabled(name string, enabled bool, sel Selection) ([]Skill, error) {
	copies, err := find(name, sel)
	if err != nil {
		return nil, err
	}
	// Skip a link to another of the copies: it changes together with that copy.
	paths := map[string]bool{}
	for _, s := range copies {
		paths[s.Path] = true
	}
	copies = slices.DeleteFunc(copies, func(s Skill) bool { return s.Linked && paths[Resolve(s.Path)] })

	var moves []move
	for i, s := range copies {
		dir := s.Folder
		if !enabled {
			dir += disabledSuffix
		}
		to := filepath.Join(dir, filepath.Base(s.Path))
		switch {
		case s.Enabled == enabled:
			continue
		case s.Linked || Resolve(dir) != dir:
			return nil, errReadOnly(s)
		case atomicfile.Exists(to):
			return nil, fmt.Errorf("%s is taken by another skill\nRename or remove one of the two.", home.Abbreviate(to))
		}
		moves = append(moves, move{s.Path, to})
		copies[i].Path, copies[i].Enabled = to, enabled
	}
	var c transaction
	if err := c.moveAll(moves); err != nil {
		return nil, errors.Join(err, c.undo())
	}
	for _, m := range moves {
		if enabled {
			os.Remove(filepath.Dir(m.from)) // removes the folder for disabled skills if it is now empty
		}
	}
	return copies, sel.syncAccounts()
}

type move struct{ from, to string }

// A transaction is a series of file operations that can be undone.
type transaction struct{ undoSteps []func() error }

func (c *transaction) mkdirAll(dir string) error {
	if atomicfile.Exists(dir) || dir == filepath.Dir(dir) {
		return nil
	}
	if err := c.mkdirAll(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	c.onUndo(func() error { return os.Remove(dir) })
	return nil
}

func (c *transaction) moveAll(moves []move) error {
	for _, m := range moves {
		if err := c.mkdirAll(filepath.Dir(m.to)); err != nil {
			return err
		}
		if err := os.Rename(m.from, m.to); err != nil {
			return err
		}
		c.onUndo(func() error { return os.Rename(m.to, m.from) })
	}
	return nil
}

// onUndo records how to undo a step that has succeeded.
func (c *transaction) onUndo(step func() error) { c.undoSteps = append(c.undoSteps, step) }

func (c *transaction) undo() (err error) {
	for _, step := range slices.Backward(c.undoSteps) {
		err = errors.Join(err, step())
	}
	return err
}
