// Package skills lists, adds, disables and enables the skills in every harness's
// folders.
//
// The folders are all the state. A skill is disabled by renaming it into a
// holding folder beside its own, which no harness scans and which is on the same
// file system, so the move is atomic and changes no byte. A change that touches
// several folders is undone if any part of it fails.
package skills

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/atomicfile"
)

// Main is the file that makes a folder a skill.
const Main = "SKILL.md"

// heldSuffix turns a skill folder's path into that of its holding folder.
const heldSuffix = "-disabled"

// A Scope says whether a skill serves every project or one.
type Scope string

// The scopes.
const (
	Global  Scope = "global"
	Project Scope = "project"
)

// A Selection narrows what a call concerns.
type Selection struct {
	Dir     string // an absolute path inside the project; empty for no project
	Harness string // one harness's type; empty for all
	Project bool   // only the project's folders
}

// A folder is one place where harnesses look for skills.
type folder struct {
	path      string // resolved, unless it is linked
	scope     Scope
	harnesses []string
	linked    bool
	nested    bool // in a project, but below its root
}

// folders returns the selected folders: the user's and then the project's, each
// in the order in which the harnesses declare them.
func (sel Selection) folders() ([]folder, error) {
	if h := all.Lookup(strings.ToLower(sel.Harness)); sel.Harness != "" && (h == nil || h.Folders == nil) {
		return nil, fmt.Errorf("%q is no harness with skill folders\nUse one of %s.", sel.Harness, strings.Join(Harnesses(), ", "))
	}
	projects := projectFolders(sel.Dir)
	if sel.Project && len(projects) == 0 {
		return nil, errors.New("this is not a project's folder\nChange to one, or leave --project out.")
	}
	var folders []folder
	add := func(path string, scope Scope, nested bool, harnessType string) {
		resolved := Resolve(path)
		i := slices.IndexFunc(folders, func(f folder) bool { return Resolve(f.path) == resolved })
		if i < 0 {
			i, folders = len(folders), append(folders, folder{path: path, scope: scope, linked: true, nested: nested})
		}
		f := &folders[i]
		if f.scope == scope && path == resolved { // a link to another harness's folder shares that one
			f.path, f.linked = path, false
		}
		if !slices.Contains(f.harnesses, harnessType) {
			f.harnesses = append(f.harnesses, harnessType)
		}
	}
	for _, name := range Harnesses() {
		for _, path := range all.Lookup(name).Folders(os.Getenv).Skills {
			add(filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path)), Global, false, name) // a harness's home may be a link
		}
	}
	for _, project := range projects {
		for _, name := range Harnesses() {
			for _, path := range all.Lookup(name).Folders(os.Getenv).ProjectSkills {
				add(filepath.Join(project, path), Project, project != projects[0], name)
			}
		}
	}
	return slices.DeleteFunc(folders, func(f folder) bool {
		return sel.Project && f.scope != Project || sel.Harness != "" && !f.serves(sel.Harness)
	}), nil
}

func (f folder) serves(harnessType string) bool {
	return slices.Contains(f.harnesses, strings.ToLower(harnessType))
}

// Harnesses returns the type of each harness that names its folders.
func Harnesses() []string {
	var types []string
	for _, h := range all.Harnesses() {
		if h.Folders != nil {
			types = append(types, h.Type)
		}
	}
	return types
}

// projectFolders returns the folders from the root of dir's repository down to
// dir, or dir alone outside one. The user's home is no project.
func projectFolders(dir string) []string {
	if dir == "" {
		return nil
	}
	var chain []string
	user := Resolve(harness.Env(os.Getenv).UserHome())
	for at := Resolve(dir); at != user && at != filepath.Dir(at); at = filepath.Dir(at) {
		chain = slices.Insert(chain, 0, at)
		if atomicfile.Exists(filepath.Join(at, ".git")) {
			return chain
		}
	}
	return chain[max(len(chain)-1, 0):]
}

// Held returns where the main file of a skill lies while the skill is disabled.
func Held(main string) string {
	skill := filepath.Dir(main)
	return filepath.Join(Resolve(filepath.Dir(skill))+heldSuffix, filepath.Base(skill), filepath.Base(main))
}

// Resolve follows the links in as much of a path as exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}
