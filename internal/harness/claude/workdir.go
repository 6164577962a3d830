package claude

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"handoff/internal/harness"
	"handoff/internal/plumbing/paths"
	"handoff/internal/plumbing/text"
)

// worktreesFolder is where, in a repository, Claude Code makes its worktrees.
const worktreesFolder = "/.claude/worktrees"

// A dirHistory collects the folders that a session's entries name.
type dirHistory struct {
	start string // where the session began
	moved string // where Claude Code last moved it, as when it enters or leaves a worktree
	shell string // the latest entry's folder, which follows every cd
}

func (h *dirHistory) add(e *entry) {
	h.start, h.shell = cmp.Or(e.MovedFrom, h.start, e.Dir), cmp.Or(e.MovedTo, e.Dir, h.shell)
	h.moved = cmp.Or(e.MovedTo, h.moved)
}

// workDir returns the folder where the session last worked. A cd moves a session only if it
// leads into another checkout.
func (h *dirHistory) workDir(transcript string) string {
	dir := h.sessionDir(filepath.Base(filepath.Dir(transcript)))
	if !paths.Same(dir, h.shell) {
		root := checkoutRoot(h.shell)
		if root != "" && !paths.Within(root, dir) && (!paths.Within(dir, root) || mainCheckout(root) != "") {
			return root
		}
	}
	return harness.LastDir(h.start, dir)
}

// sessionDir returns the folder in which Claude Code itself has the session. It keeps the
// transcript in that folder's project, which tells of a move whose record was not read.
func (h *dirHistory) sessionDir(project string) string {
	if h.moved != "" && (paths.Within(h.moved, h.shell) || matchesProjectName(project, h.moved)) {
		return h.moved
	}
	for dir := h.shell; !matchesProjectName(project, h.start) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if matchesProjectName(project, dir) {
			return dir
		}
	}
	return h.start
}

// checkoutRoot returns the top folder of the git checkout that holds dir, or "".
func checkoutRoot(dir string) string {
	if _, err := os.Stat(dir); err != nil || !filepath.IsAbs(dir) {
		return ""
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}

// mainCheckout returns the checkout of which dir is a linked worktree, or "".
func mainCheckout(dir string) string {
	link, _ := text.ReadFile(filepath.Join(dir, ".git"), text.MB) // in any other checkout it is a folder
	repository, _, linked := strings.Cut(strings.TrimPrefix(link, "gitdir: "), "/worktrees/")
	if !linked {
		return ""
	}
	return filepath.Dir(harness.ResolvePath(dir, repository))
}

// projectMatcher returns a function that reports whether a project may hold sessions of dir:
// its own, those that went from it into a worktree, and those that came into it with a cd.
func projectMatcher(dir string) func(project string) bool {
	resolved, _ := filepath.EvalSymlinks(dir)
	dirs := []string{filepath.Clean(dir), cmp.Or(resolved, filepath.Clean(dir))}
	worktrees := []string{projectName(dirs[0] + worktreesFolder), projectName(dirs[1] + worktreesFolder)}
	if main := mainCheckout(dir); main != "" {
		dirs = append(dirs, main)
	}
	return func(project string) bool {
		return dir == "" || hasAnyPrefix(project, worktrees...) || slices.ContainsFunc(dirs, func(d string) bool { return matchesProjectName(project, d) })
	}
}

// projectName returns the name that Claude Code gives to dir, without the hash that ends a long one.
func projectName(dir string) string {
	var name []byte
	for _, unit := range utf16.Encode([]rune(dir)) {
		if letter := unit | 0x20; (letter < 'a' || letter > 'z') && (unit < '0' || unit > '9') {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	return string(name[:min(len(name), maxFolderName)])
}

// matchesProjectName reports whether project is the name that Claude Code gives to dir.
func matchesProjectName(project, dir string) bool {
	name := projectName(dir)
	if paths.IsWindows(dir) {
		project, name = strings.ToLower(project), strings.ToLower(name)
	}
	return project == name || len(name) == maxFolderName && strings.HasPrefix(project, name)
}
