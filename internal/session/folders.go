package session

import (
	"cmp"
	"os"
	"path/filepath"

	"handoff/internal/access"
	"handoff/internal/plumbing/paths"
	"handoff/internal/service"
	"handoff/internal/workspace"
)

// Folders tells which project a folder belongs to. It remembers its answers, and is not
// safe for concurrent use.
type Folders struct {
	service *service.Service
	known   map[string]place
}

// A place is where a folder is in its project's main checkout.
type place struct{ project, folder string }

// NewFolders returns a Folders that also knows the worktrees that tasks no longer have.
func NewFolders(s *service.Service) Folders { return Folders{s, map[string]place{}} }

// Project returns the top of the main checkout of dir's repository, or else dir.
func (f Folders) Project(dir string) string { return f.locate(dir).project }

// Within reports whether dir is folder or lies below it, in any worktree of its
// repository. Every dir is within "".
func (f Folders) Within(folder, dir string) bool {
	return folder == "" || dir != "" && (paths.Within(folder, dir) || paths.Within(f.locate(folder).folder, f.locate(dir).folder))
}

func (f Folders) locate(dir string) place {
	p, ok := f.known[dir]
	if !ok && dir != "" {
		p.project, p.folder = workspace.InMainCheckout(cmp.Or(f.originOf(dir), dir))
		f.known[dir] = p
	}
	return p
}

// originOf returns the user's folder for one in a task's worktree, or else "".
func (f Folders) originOf(dir string) string {
	worktrees := f.service.Home.Worktree("")
	resolved, _ := filepath.EvalSymlinks(worktrees)
	if !paths.Within(worktrees, dir) && !paths.Within(cmp.Or(resolved, worktrees), dir) {
		return ""
	}
	t, _ := f.service.Runs().TaskOfRun(workspace.TaskAt(worktrees, dir)) // git still knows a worktree that exists
	if w := t.LastWorktree(); w != nil {
		if origin, ok := w.ToOrigin(dir); ok {
			return origin
		}
	}
	return ""
}

// CallersProject returns the only project whose sessions the caller may see. It is "" for
// a person, who sees all.
func (f Folders) CallersProject() (string, error) {
	id := access.CurrentCaller().Run
	if id == "" {
		return "", nil
	}
	if t, _ := f.service.Runs().TaskOfRun(id); t != nil { // a sandbox may keep the history closed
		return f.Project(t.Through(id).Last().Cwd), nil
	}
	dir, err := os.Getwd()
	return f.Project(dir), err
}
