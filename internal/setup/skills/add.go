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

// Add installs a skill for the selected harness, or for every installed harness if none
// is selected. It returns the new copies. If it fails, it leaves no files behind.
//
// files is either one Markdown file or the files of a folder. Their paths may start with
// the name of that folder.
func Add(files []File, sel Selection) ([]Skill, error) { return add(files, sel, false) }

// Replace is like Add, but the skill takes the place of each copy that has its name. The
// old copies are kept as Remove keeps them. A copy that was disabled stays disabled.
func Replace(files []File, sel Selection) ([]Skill, error) { return add(files, sel, true) }

func add(files []File, sel Selection, replace bool) ([]Skill, error) {
	files, meta, err := prepare(files)
	if err != nil {
		return nil, err
	}
	folders, err := sel.folders()
	if err != nil {
		return nil, err
	}
	var old []Skill
	if replace {
		if old, err = sel.replaceable(meta.Name); err != nil {
			return nil, err
		}
	}
	targets, err := sel.targets(folders, meta.Name, old)
	if err != nil {
		return nil, err
	}
	var c transaction
	var added []Skill
	var moves []move
	for _, s := range old {
		if s.Linked { // to another of the copies, so it follows that one
			continue
		}
		tempDir, err := c.writeTemp(files, filepath.Dir(s.Folder))
		if err != nil {
			return nil, errors.Join(err, c.undo())
		}
		if s.Replaced, err = c.keep(s); err != nil {
			return nil, errors.Join(err, c.undo())
		}
		s.Name, s.Description = meta.Name, meta.Description
		moves, added = append(moves, move{tempDir, s.Path}), append(added, s)
	}
	for _, f := range targets {
		path := filepath.Join(f.path, meta.Name)
		tempDir, err := c.writeTemp(files, filepath.Dir(f.path))
		if err != nil {
			return nil, errors.Join(err, c.undo())
		}
		moves = append(moves, move{tempDir, path})
		added = append(added, Skill{Name: meta.Name, Description: meta.Description, Path: path, Folder: f.path, Scope: f.scope, Harnesses: f.harnesses, Enabled: true})
	}
	if err := c.moveAll(moves); err != nil {
		return nil, errors.Join(err, c.undo())
	}
	return added, sel.syncAccounts()
}

// replaceable returns the copies that a new skill with a given name would replace.
func (sel Selection) replaceable(name string) ([]Skill, error) {
	copies, err := List(sel)
	if err != nil {
		return nil, err
	}
	copies = slices.DeleteFunc(copies, func(s Skill) bool { return !s.hasName(name) || !sel.Project && s.Scope == Project })
	return copies, checkMovable(copies)
}

// targets chooses the folders for a new skill, so that each harness finds it once. A
// harness that reads one of the replaced copies needs no other.
func (sel Selection) targets(folders []folder, name string, replaced []Skill) (targets []folder, err error) {
	folders = slices.DeleteFunc(folders, func(f folder) bool { return !sel.Project && f.scope == Project })
	harnesses := []string{strings.ToLower(sel.Harness)}
	if sel.Harness == "" {
		harnesses = slices.DeleteFunc(Harnesses(), func(harnessType string) bool {
			h := all.Lookup(harnessType)
			_, err := h.Find(h.Command)
			return err != nil || !slices.ContainsFunc(folders, func(f folder) bool { return f.usedBy(harnessType) })
		})
	} else {
		// For a single harness, prefer the folder that the fewest other harnesses read.
		slices.SortStableFunc(folders, func(a, b folder) int { return cmp.Compare(len(a.harnesses), len(b.harnesses)) })
	}
	if len(harnesses) == 0 {
		return nil, errors.New("no harness is installed\nInstall one, or name one with --harness.")
	}
	for _, h := range harnesses {
		if slices.ContainsFunc(replaced, func(s Skill) bool { return slices.Contains(s.Harnesses, h) }) {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(folders), func(f folder) bool { return !f.usedBy(h) })
		for _, f := range own {
			if path := f.pathUsingName(name); path != "" {
				return nil, fmt.Errorf("the name %q is taken by %s\nChange the name in the front matter, or replace that skill with `handoff skills add --replace`.", name, home.Abbreviate(path))
			}
		}
		if slices.ContainsFunc(targets, func(f folder) bool { return f.usedBy(h) }) {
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

// pathUsingName returns the path of the skill or file in f that already uses name, or
// "". Disabled skills count too.
func (f folder) pathUsingName(name string) string {
	for _, s := range slices.Concat(f.skills(f.path), f.skills(f.path+disabledSuffix)) {
		if s.hasName(name) {
			return s.Path
		}
	}
	if path := filepath.Join(f.path, name); atomicfile.Exists(path) {
		return path
	}
	return ""
}

// writeTemp writes files to a new temporary folder in dir, and returns its path. No
// harness looks for skills there.
func (c *transaction) writeTemp(files []File, dir string) (string, error) {
	if err := c.mkdirAll(dir); err != nil {
		return "", err
	}
	tempDir, err := os.MkdirTemp(dir, ".handoff-skill-")
	if err != nil {
		return "", err
	}
	c.onUndo(func() error { return os.RemoveAll(tempDir) })
	for _, f := range files {
		path, mode := filepath.Join(tempDir, f.Path), fs.FileMode(0o600)
		if f.Executable {
			mode = 0o700
		}
		if atomicfile.Exists(path) {
			return "", fmt.Errorf("the skill has %q twice\nRename one of the two.", f.Path)
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return "", err
		}
		if err := os.WriteFile(path, f.Data, mode); err != nil {
			return "", err
		}
	}
	return tempDir, nil
}
