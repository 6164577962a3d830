package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/text"
)

// A repository is one working tree. It is found by reading files, because a git
// process costs more than all else that a run does before its agent starts.
type repository struct {
	git
	root     string
	gitDir   string // the git folder with its HEAD and its index
	store    string // the git folder with the objects, which all its worktrees share
	idLength int    // of an object's name, in hexadecimal
}

// locate returns the repository that holds dir, or nil, and dir's path within it.
func locate(ctx context.Context, dir string) (r *repository, within string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, "", err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, "", err
	}
	for root := dir; ; root = filepath.Dir(root) {
		if r, err = open(ctx, root); err != nil {
			return nil, "", err
		}
		if r != nil {
			within, err = filepath.Rel(root, dir)
			return r, within, err
		}
		if root == filepath.Dir(root) {
			return nil, "", nil
		}
	}
}

// Project returns the top of the project that holds dir: its repository's first
// working tree, which all the others share, or else dir itself.
func Project(dir string) string {
	r, _, _ := locate(context.Background(), dir) // a folder that cannot be read is no repository
	if r != nil && filepath.Base(r.store) == ".git" {
		dir = filepath.Dir(r.store)
	} else if r != nil {
		dir = r.root
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

// open returns the repository whose top is root, or nil if there is none or git
// is not installed. The filters that the repository itself defines are turned off.
func open(ctx context.Context, root string) (*repository, error) {
	gitDir := readPointer(root, ".git", filepath.Join(root, ".git"))
	if !atomicfile.Exists(filepath.Join(gitDir, "HEAD")) || !hasGit() {
		return nil, nil
	}
	r := newRepository(git{ctx: ctx, dir: root}.withEnv("GIT_WORK_TREE="+root), gitDir)
	config, err := r.configText()
	if err != nil || strings.Contains(config, "[filter") || strings.Contains(config, "[include") || strings.Contains(config, "worktreeconfig") {
		return r, r.disableFilters()
	}
	return r, nil
}

func newRepository(g git, gitDir string) *repository {
	r := &repository{git: g, root: g.dir, gitDir: gitDir, store: readPointer(gitDir, "commondir", gitDir), idLength: 40}
	if config, _ := r.configText(); strings.Contains(config, "objectformat = sha256") {
		r.idLength = 64
	}
	return r
}

func (r *repository) configText() (string, error) {
	data, err := text.ReadBytes(filepath.Join(r.store, "config"), text.MB)
	return strings.ToLower(string(data)), err
}

// openUsers is open for a checkout of the user's own, whose filters are run.
func openUsers(ctx context.Context, root, temp string) (*repository, error) {
	r, err := open(ctx, root)
	if r == nil || err != nil {
		return nil, cmp.Or(err, fmt.Errorf("%s is %w", root, ErrNoRepository))
	}
	r.config, r.temp = nil, temp
	return r, nil
}

// absent is the version of a path that a tree does not have.
func (r *repository) absent() version { return version{modeAbsent, strings.Repeat("0", r.idLength)} }

// currentBranch returns the branch that is checked out or being rebased, or "".
func (r *repository) currentBranch() (string, error) {
	if name := rebasingBranch(r.gitDir); name != "" {
		return name, nil
	}
	ref, err := r.lookUp("symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

func rebasingBranch(gitDir string) string {
	for _, dir := range []string{"rebase-merge", "rebase-apply"} {
		data, _ := os.ReadFile(filepath.Join(gitDir, dir, "head-name"))
		if name, ok := strings.CutPrefix(strings.TrimSpace(string(data)), "refs/heads/"); ok {
			return name
		}
	}
	return ""
}

// operation names the git operation that is in progress, or returns "".
func (r *repository) operation() string {
	for _, sign := range [][2]string{{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}} {
		if atomicfile.Exists(filepath.Join(r.gitDir, sign[0])) {
			return sign[1]
		}
	}
	return ""
}

// trackedFiles returns the paths in the index, and those among them that `git status`
// does not look at because they are marked skip-worktree or assume-unchanged.
func (r *repository) trackedFiles() (tracked, unwatched []string, err error) {
	entries, err := r.list("ls-files", "-z", "-v")
	for _, entry := range entries {
		tracked = append(tracked, entry[2:])
		if tag := rune(entry[0]); tag == 'S' || unicode.IsLower(tag) {
			unwatched = append(unwatched, entry[2:])
		}
	}
	return tracked, unwatched, err
}

func hasGit() bool {
	_, err := exec.LookPath("git")
	return err == nil
}

// readPointer returns the folder that a file in dir points to, or else otherwise.
func readPointer(dir, file, otherwise string) string {
	data, err := text.ReadBytes(filepath.Join(dir, file), text.MB)
	if err != nil {
		return otherwise
	}
	target := strings.TrimRight(strings.TrimPrefix(string(data), "gitdir: "), "\r\n")
	if filepath.IsAbs(target) {
		return filepath.Clean(target)
	}
	return filepath.Join(dir, target)
}

// disableFilters turns off the filters that the repository itself defines, but
// for Git LFS as its installer writes it. The user's global ones stay.
func (r *repository) disableFilters() error {
	out, err := r.output("", "config", "-z", "--show-scope", "--get-regexp", `^filter\..*\.(clean|smudge|process)$`)
	if err != nil && exitCode(err) != 1 { // 1 says that there are none
		return err
	}
	lfs := []string{"git-lfs clean -- %f", "git-lfs smudge -- %f", "git-lfs filter-process"}
	for pair := range slices.Chunk(records(out), 2) {
		key, command, _ := strings.Cut(pair[len(pair)-1], "\n")
		if scope := pair[0]; scope != "global" && scope != "system" && !slices.Contains(lfs, command) {
			r.git = r.withConfig(key, "").withConfig(key[:strings.LastIndexByte(key, '.')]+".required", "false")
		}
	}
	return nil
}

// submodules returns the paths that .gitmodules names.
func (r *repository) submodules() []string {
	file := filepath.Join(r.root, ".gitmodules")
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	source, _ := text.ReadFile(file, text.MB) // git status still names those that moved
	var paths []string
	for line := range strings.Lines(source) {
		key, value, _ := strings.Cut(line, "=")
		path := filepath.Clean(strings.Trim(strings.TrimSpace(value), `"`))
		if strings.EqualFold(strings.TrimSpace(key), "path") && filepath.IsLocal(path) && path != "." {
			paths = append(paths, filepath.ToSlash(path))
		}
	}
	return paths
}
