// Package skills lists, adds, removes, disables and enables the skills in every
// harness's folders.
//
// The folders are the only state. To disable a skill, the package moves it to a folder
// for disabled skills, next to its skill folder. No harness reads that folder. It is on
// the same file system, so the move is atomic and does not change the files. If a change
// to several folders fails at any point, all of it is undone. A removed or replaced skill
// is moved aside in the same way. An account has links to the user's skills: see Mirror.
package skills

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/account"
	"handoff/internal/backend"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/atomicfile"
)

// MainFile is the file that makes a folder a skill.
const MainFile = "SKILL.md"

// disabledSuffix is appended to a skill folder's path to get the folder for its disabled
// skills.
const disabledSuffix = "-disabled"

// A Scope says whether a skill is available in every project or in one.
type Scope string

// The scopes.
const (
	Global  Scope = "global"
	Project Scope = "project"
)

// A Selection limits which skill folders a call uses.
type Selection struct {
	Dir     string // an absolute path inside the project; empty for no project
	Harness string // one harness's type; empty for all
	Project bool   // only the project's folders
	Global  bool   // only the user's folders
	// Accounts, if it is set, holds the accounts that follow a change to the user's skills.
	Accounts account.Registry
}

// A folder is one place where harnesses look for skills.
type folder struct {
	path      string // has no links in it, unless linked is true
	scope     Scope
	harnesses []string
	linked    bool
	nested    bool // in a project, but below its root
}

// folders returns the selected folders, first the user's and then the project's. Each
// group is in the order in which the harnesses declare them.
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
		if f.scope == scope && path == resolved { // if harnesses share a folder through a link, use the real path
			f.path, f.linked = path, false
		}
		if !slices.Contains(f.harnesses, harnessType) {
			f.harnesses = append(f.harnesses, harnessType)
		}
	}
	for _, name := range Harnesses() {
		for _, path := range all.Lookup(name).Folders(backend.UserGetenv).Skills {
			add(filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path)), Global, false, name) // a harness's home may be a link
		}
	}
	for _, project := range projects {
		for _, name := range Harnesses() {
			for _, path := range all.Lookup(name).Folders(backend.UserGetenv).ProjectSkills {
				add(filepath.Join(project, path), Project, project != projects[0], name)
			}
		}
	}
	return slices.DeleteFunc(folders, func(f folder) bool {
		return sel.Project && f.scope != Project || sel.Global && f.scope != Global || sel.Harness != "" && !f.usedBy(sel.Harness)
	}), nil
}

func (f folder) usedBy(harnessType string) bool {
	return slices.Contains(f.harnesses, strings.ToLower(harnessType))
}

// Harnesses returns the type of each harness that declares its folders.
func Harnesses() []string {
	var types []string
	for _, h := range all.Harnesses() {
		if h.Folders != nil {
			types = append(types, h.Type)
		}
	}
	return types
}

// projectFolders returns the folders from the root of dir's repository down to dir.
// Outside a repository it returns only dir. The user's home does not count as a project.
func projectFolders(dir string) []string {
	if dir == "" {
		return nil
	}
	var dirs []string
	user := Resolve(harness.Env(backend.UserGetenv).UserHome())
	for at := Resolve(dir); at != user && at != filepath.Dir(at); at = filepath.Dir(at) {
		dirs = slices.Insert(dirs, 0, at)
		if atomicfile.Exists(filepath.Join(at, ".git")) {
			return dirs
		}
	}
	return dirs[max(len(dirs)-1, 0):]
}

// DisabledPath returns the path that a skill's main file has while the skill is
// disabled.
func DisabledPath(main string) string {
	skill := filepath.Dir(main)
	return filepath.Join(Resolve(filepath.Dir(skill))+disabledSuffix, filepath.Base(skill), filepath.Base(main))
}

// Resolve resolves the links in the part of path that exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}
