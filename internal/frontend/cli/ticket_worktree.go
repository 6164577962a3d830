package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/store"
	"handoff/internal/ticket"
	"handoff/internal/workspace"
)

// worktreeAt returns the task's worktree that holds path, or nil.
func (a *app) worktreeAt(path string) (*workspace.Worktree, error) {
	id := workspace.TaskAt(a.Home.Worktree(""), path)
	if id == "" {
		return nil, nil
	}
	t, err := a.Runs().Task(id)
	if errors.Is(err, store.ErrNoRun) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("find the project of worktree %s: %w", id, err)
	}
	return t.LastWorktree(), nil
}

// enterProject makes a ticket command act on the user's checkout, because a task's
// worktree has only copies of its tickets. If the working folder is in a worktree, it
// changes to the same folder of the checkout, or the nearest above, and returns the worktree.
func (a *app) enterProject() (*workspace.Worktree, error) {
	w, err := a.worktreeAt(".")
	if w == nil {
		return nil, err
	}
	dir, _ := w.ToOrigin(".")
	for dir != w.Origin && !atomicfile.Exists(dir) {
		dir = filepath.Dir(dir)
	}
	if err := os.Chdir(dir); err != nil {
		return nil, fmt.Errorf("go to the project of this worktree: %w", err)
	}
	return w, nil
}

// locateTicket calls enterProject, and returns the path that a TICKET argument then has. A
// copy in a worktree stands for the project's ticket, unless the project has no such ticket.
func (a *app) locateTicket(path string) (string, *workspace.Worktree, error) {
	if path == "" {
		w, err := a.enterProject()
		return "", w, err
	}
	local, err := filepath.Abs(path)
	if err != nil {
		return "", nil, err
	}
	holder, err := a.worktreeAt(local)
	if err != nil {
		return "", nil, err
	}
	copyPath := ""
	if t, err := ticket.Open(path); err == nil {
		copyPath, _ = filepath.Abs(t.Path) // it worked just above
	}
	w, err := a.enterProject()
	if holder == nil || err != nil {
		if w != nil {
			path = local
		}
		return path, w, err
	}
	original, _ := holder.ToOrigin(local)
	if filepath.Base(path) != path {
		path = relativePath(original)
	}
	if _, err := ticket.Open(path); err != nil && copyPath != "" {
		return copyPath, w, nil
	}
	return path, w, nil
}

// explainSandbox adds a next step if a sandbox kept an agent in w from changing a ticket.
func explainSandbox(err error, w *workspace.Worktree) error {
	if w != nil && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)) {
		return fmt.Errorf("the project's tickets cannot be changed from this worktree: %w\nGo on with the task, and say in your answer what the user should consume or record.", err)
	}
	return err
}
