package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/harness/all"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
)

// Add installs a skill for the selected harness, or else for every installed one,
// and returns the new copies. A failure leaves nothing behind. The files are one
// Markdown file, or a folder's files with or without the folder's own name.
func Add(files []File, sel Selection) ([]Skill, error) {
	files, head, err := prepare(files)
	if err != nil {
		return nil, err
	}
	folders, err := sel.folders()
	if err != nil {
		return nil, err
	}
	targets, err := sel.targets(folders, head.Name)
	if err != nil {
		return nil, err
	}
	var c change
	var added []Skill
	var moves []move
	for _, f := range targets {
		path := filepath.Join(f.path, head.Name)
		staged, err := c.stage(files, filepath.Dir(f.path))
		if err != nil {
			return nil, errors.Join(err, c.undo())
		}
		moves = append(moves, move{staged, path})
		added = append(added, Skill{Name: head.Name, Description: head.Description, Path: path, Folder: f.path, Scope: f.scope, Harnesses: f.harnesses, Enabled: true})
	}
	if err := c.moveAll(moves); err != nil {
		return nil, errors.Join(err, c.undo())
	}
	return added, nil
}

// targets chooses the folders for a new skill, so that each harness finds it once.
func (sel Selection) targets(folders []folder, name string) (targets []folder, err error) {
	folders = slices.DeleteFunc(folders, func(f folder) bool { return !sel.Project && f.scope == Project })
	harnesses := []string{strings.ToLower(sel.Harness)}
	if sel.Harness == "" {
		harnesses = slices.DeleteFunc(Harnesses(), func(harnessType string) bool {
			h := all.Lookup(harnessType)
			_, err := h.Find(h.Command)
			return err != nil || !slices.ContainsFunc(folders, func(f folder) bool { return f.serves(harnessType) })
		})
	} else {
		// What is meant for one harness goes where the fewest others see it.
		slices.SortStableFunc(folders, func(a, b folder) int { return cmp.Compare(len(a.harnesses), len(b.harnesses)) })
	}
	if len(harnesses) == 0 {
		return nil, errors.New("no harness is installed\nInstall one, or name one with --harness.")
	}
	for _, h := range harnesses {
		own := slices.DeleteFunc(slices.Clone(folders), func(f folder) bool { return !f.serves(h) })
		for _, f := range own {
			if path := f.holder(name); path != "" {
				return nil, fmt.Errorf("the name %q is taken by %s\nChange the name in the front matter, or remove that skill.", name, home.Abbreviate(path))
			}
		}
		if slices.ContainsFunc(targets, func(f folder) bool { return f.serves(h) }) {
			continue
		}
		i := slices.IndexFunc(own, func(f folder) bool { return !f.linked && !f.nested })
		if i < 0 {
			return nil, fmt.Errorf("%s has no skill folder that is not a link, and those are read-only\nAdd the skill where the link leads, or name another harness with --harness.", h)
		}
		targets = append(targets, own[i])
	}
	return targets, nil
}

// holder returns the path of what has a name in f, even while it is disabled.
func (f folder) holder(name string) string {
	for _, s := range slices.Concat(f.skills(f.path), f.skills(f.path+heldSuffix)) {
		if s.named(name) {
			return s.Path
		}
	}
	if path := filepath.Join(f.path, name); atomicfile.Exists(path) {
		return path
	}
	return ""
}

// stage writes files to a new folder in dir, where no harness looks for skills.
func (c *change) stage(files []File, dir string) (string, error) {
	if err := c.mkdirAll(dir); err != nil {
		return "", err
	}
	staged, err := os.MkdirTemp(dir, ".handoff-skill-")
	if err := c.did(err, func() error { return os.RemoveAll(staged) }); err != nil {
		return "", err
	}
	for _, f := range files {
		path, mode := filepath.Join(staged, f.Path), fs.FileMode(0o600)
		if f.Executable {
			mode = 0o700
		}
		if atomicfile.Exists(path) {
			return "", fmt.Errorf("the skill has %q twice\nRename one of the two.", f.Path)
		}
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, f.Data, mode)); err != nil {
			return "", err
		}
	}
	return staged, nil
}
