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

// SetEnabled enables or disables every selected copy of a skill, or else none,
// and returns them as they now are. One that is so already is no error.
func SetEnabled(name string, enabled bool, sel Selection) ([]Skill, error) {
	copies, err := List(sel)
	if err != nil {
		return nil, err
	}
	copies = slices.DeleteFunc(copies, func(s Skill) bool { return !s.named(name) })
	if len(copies) == 0 {
		return nil, fmt.Errorf("no skill is named %q\nSee `handoff skills list`.", name)
	}
	// A link to another of the copies follows that one without being touched.
	paths := map[string]bool{}
	for _, s := range copies {
		paths[s.Path] = true
	}
	copies = slices.DeleteFunc(copies, func(s Skill) bool { return s.Linked && paths[Resolve(s.Path)] })

	var moves []move
	for i, s := range copies {
		dir := s.Folder
		if !enabled {
			dir += heldSuffix
		}
		to := filepath.Join(dir, filepath.Base(s.Path))
		switch {
		case s.Enabled == enabled:
			continue
		case s.Linked || Resolve(dir) != dir:
			return nil, fmt.Errorf("%s is reached through a link, and so is read-only\nChange it where the link leads, or choose another copy with --harness or --project.", home.Abbreviate(s.Path))
		case atomicfile.Exists(to):
			return nil, fmt.Errorf("%s is taken by another skill\nRename or remove one of the two.", home.Abbreviate(to))
		}
		moves = append(moves, move{s.Path, to})
		copies[i].Path, copies[i].Enabled = to, enabled
	}
	var c change
	if err := c.moveAll(moves); err != nil {
		return nil, errors.Join(err, c.undo())
	}
	for _, m := range moves {
		if enabled {
			os.Remove(filepath.Dir(m.from)) // the holding folder, if that was its last skill
		}
	}
	return copies, nil
}

type move struct{ from, to string }

// A change is steps on the disk that can be taken back.
type change struct{ reverse []func() error }

func (c *change) mkdirAll(dir string) error {
	if atomicfile.Exists(dir) || dir == filepath.Dir(dir) {
		return nil
	}
	if err := c.mkdirAll(filepath.Dir(dir)); err != nil {
		return err
	}
	return c.did(os.Mkdir(dir, 0o700), func() error { return os.Remove(dir) })
}

func (c *change) moveAll(moves []move) error {
	for _, m := range moves {
		err := c.mkdirAll(filepath.Dir(m.to))
		if err == nil {
			err = c.did(os.Rename(m.from, m.to), func() error { return os.Rename(m.to, m.from) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// did notes how to reverse a step, unless the step failed with err.
func (c *change) did(err error, reverse func() error) error {
	if err == nil {
		c.reverse = append(c.reverse, reverse)
	}
	return err
}

func (c *change) undo() (err error) {
	for _, reverse := range slices.Backward(c.reverse) {
		err = errors.Join(err, reverse())
	}
	return err
}
