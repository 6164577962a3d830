package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/refusal"
)

// CreateOptions say where a new worktree goes, and which files it starts with.
type CreateOptions struct {
	Dir     string // a folder of the user's checkout
	Path    string // must not exist
	Name    string // see Worktree
	Task    string // names its branch
	Objects string // the task's folder for snapshots

	// By default it starts from the user's files as they are. Base makes it start
	// from a commit instead, and Parent from another worktree's files.
	Base   string
	Parent *Checkout
	// After makes it start from the merged work of other tasks.
	After []EarlierTask
	// LandedOn is the branch that has the task's earlier work. It serves as Base,
	// unless the user has it checked out or it is gone.
	LandedOn string
	// TaskFiles lists the absolute paths of files whose uncommitted changes are the
	// task's own work, and not the user's. TaskMessage describes them.
	TaskFiles   []string
	TaskMessage string
	// Later leaves checking out the files to the first Open, unless that would lose something.
	Later bool
}

// Created is a new worktree, with what the user should be told of it.
type Created struct {
	Worktree
	Branch string
	Onto   string // the branch that it lands on by default, if any
	// Uncommitted is the commit that holds the user's uncommitted work, if any.
	Uncommitted string
	Note        string // for the agent
	// LeftOut names the untracked files that were too large or too many to include.
	LeftOut []string
}

// UncommittedWarning tells the user of c.Uncommitted.
func (c Created) UncommittedWarning() string {
	return fmt.Sprintf("branch %s holds your uncommitted work, in commit %.12s, which will never land", c.Branch, c.Uncommitted)
}

// UncommittedNote tells an agent of the commit with the user's uncommitted work, if there is one.
func (rec record) UncommittedNote() string {
	if top := rec.Parts[0]; top.Start != top.Base {
		return fmt.Sprintf("Commit %.12s on this branch holds the user's uncommitted work. It is not part of your task: do not amend or undo it.", top.Start)
	}
	return ""
}

// uncommittedMessage is the message of the commit that holds the user's uncommitted work.
const uncommittedMessage = "Uncommitted work from before the task (handoff never lands this)"

// Create makes a worktree on a new branch. It changes none of the user's files,
// nor their index or HEAD.
func Create(ctx context.Context, o CreateOptions) (Created, error) {
	w, err := locateWorktree(ctx, o)
	if err != nil {
		return Created{}, err
	}
	return w.Create(ctx, o)
}

func locateWorktree(ctx context.Context, o CreateOptions) (Worktree, error) {
	found, within, err := locate(ctx, o.Dir)
	if err != nil {
		return Worktree{}, err
	}
	if found == nil {
		return Worktree{}, refusal.Errorf("%s is %w, so it can have no worktree\nRun `git init` there, or leave out --worktree.", o.Dir, ErrNoRepository)
	}
	return Worktree{Path: o.Path, Dir: filepath.Join(o.Path, within), Origin: found.root, Name: o.Name}, nil
}

// Create makes a worktree that was deferred. It ignores o's Dir, Path and Name.
func (w Worktree) Create(ctx context.Context, o CreateOptions) (Created, error) {
	c, err := w.newCheckout(ctx, o.Objects)
	if err != nil {
		return Created{}, err
	}
	user, err := openUsers(ctx, w.Origin, c.objects)
	if err != nil {
		return Created{}, err
	}
	if err := c.removeIncomplete(); err != nil {
		return Created{}, err
	}
	if atomicfile.Exists(w.Path) {
		return Created{}, fmt.Errorf("%s is in the way of a new worktree\nMove it aside.", w.Path)
	}
	if err := c.chooseNames(user, o.Task); err != nil {
		return Created{}, err
	}
	b := &builder{Checkout: c, options: o, user: user}
	if err := b.findStart(); err != nil {
		return Created{}, err
	}
	if err := b.fill(); err != nil {
		c.ctx = context.WithoutCancel(ctx)
		return Created{}, errors.Join(err, c.Delete())
	}
	created := Created{Worktree: c.Worktree, Branch: c.Branch, Onto: c.Onto, LeftOut: b.leftOut, Note: c.UncommittedNote()}
	if top := c.Parts[0]; top.Start != top.Base {
		created.Uncommitted = top.Start
	}
	return created, nil
}

// chooseNames names the branch and the refs. Another home may have used the same ids.
func (c *Checkout) chooseNames(r *repository, task string) error {
	taken, err := r.words("for-each-ref", "--format=%(refname)", "refs/heads/handoff", "refs/handoff/"+c.name()+"*/start")
	if err != nil {
		return err
	}
	if slices.Contains(taken, "refs/heads/handoff") {
		return refusal.Errorf("git cannot have both a branch handoff and a branch handoff/%s\nRename yours with `git branch -m handoff NAME`.", task)
	}
	unused := func(name, suffix string) string {
		candidate := name
		for n := 2; slices.Contains(taken, candidate+suffix); n++ {
			candidate = fmt.Sprintf("%s-%d", name, n)
		}
		return candidate
	}
	c.Branch = strings.TrimPrefix(unused("refs/heads/handoff/"+task, ""), "refs/heads/")
	c.Refs = unused("refs/handoff/"+c.name(), "/start")
	return nil
}

// A builder makes one worktree.
type builder struct {
	*Checkout
	options CreateOptions
	user    *repository
	// model is the checkout whose files the new one must match, byte for byte. It is
	// nil when the worktree starts from a commit.
	model   *repository
	nested  []nestedScan // the user's
	leftOut []string
}

// findStart works out the commits that the worktree starts with.
func (b *builder) findStart() (err error) {
	top := &part{Store: b.user.store}
	b.Parts = []*part{top}
	if parent := b.options.Parent; parent != nil {
		*top, b.Onto = *parent.Parts[0], parent.Onto
		top.GitDir, b.Dependencies, b.Conflicts = "", parent.Dependencies, parent.Conflicts
		if parent.hasFiles() {
			b.model = parent.top()
		}
		b.Tip, err = parent.currentTip(parent.Parts[0])
		b.Inherited = b.Tip
		return err
	}
	if b.options.After != nil {
		return b.startFromDependencies(top)
	}
	if b.Onto, err = b.user.currentBranch(); err != nil {
		return err
	}
	if landedOn := b.options.LandedOn; b.options.Base == "" && landedOn != "" && landedOn != b.Onto {
		if tip, _ := b.user.findCommit("refs/heads/" + landedOn); tip != "" {
			b.options.Base = "refs/heads/" + landedOn
		}
	}
	if b.options.Base != "" {
		return b.startFromBase(top)
	}
	b.model = b.user
	start, err := b.commitUsersFiles(b.user)
	if err != nil {
		return err
	}
	top.Base, top.Start, b.Tip, b.nested = start.head, start.users, start.all, start.nested
	if start.all != start.users {
		top.Applied, b.Inherited = start.all, start.all
	}
	return nil
}

func (b *builder) startFromBase(top *part) (err error) {
	base := b.options.Base
	if b.Tip, err = b.user.findCommit(base); err != nil || b.Tip == "" {
		return refusal.Errorf("--base %s names no commit in %s\nGive a branch, a tag or a commit's id.", base, b.Origin)
	}
	top.Base, top.Start = b.Tip, b.Tip
	full, _ := b.user.line("", "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", base) // empty for an id
	if branch, ok := strings.CutPrefix(full, "refs/heads/"); ok {
		b.Onto = branch
	}
	b.findSubmodules()
	return nil
}

// findSubmodules finds those that the user has checked out, for a worktree that starts from a commit.
func (b *builder) findSubmodules() {
	for _, name := range b.user.submodules() {
		if inner, _ := open(b.ctx, filepath.Join(b.Origin, name)); inner != nil {
			b.nested = append(b.nested, nestedScan{path: name})
		}
	}
}

// usersCommits holds a checkout's files as up to three commits, each on the one before.
type usersCommits struct {
	head   string
	users  string // adds the user's uncommitted work
	all    string // adds the task's own uncommitted work
	nested []nestedScan
}

// commitUsersFiles records the files of one of the user's repositories, and moves no ref.
func (b *builder) commitUsersFiles(r *repository) (commits usersCommits, err error) {
	_, unwatched, err := r.trackedFiles()
	if err != nil {
		return commits, err
	}
	handoffHome := filepath.Dir(filepath.Dir(b.objects))
	if !strings.HasPrefix(handoffHome, r.root+string(filepath.Separator)) {
		handoffHome = ""
	}
	s, err := r.scanOwnFiles(handoffHome, unwatched)
	if err != nil {
		return commits, err
	}
	commits.head, commits.nested = s.head, s.nested
	if s.head == "" {
		if commits.head, err = r.emptyCommit(); err != nil {
			return commits, err
		}
	}
	taskFiles := map[string]bool{}
	for _, name := range b.options.TaskFiles {
		taskFiles[filepath.Join(realPath(filepath.Dir(name)), filepath.Base(name))] = true
	}
	var users, tasks treeEdit
	s.applyLimits()
	for _, f := range s.files {
		switch full := filepath.Join(r.root, f.path); {
		case f.omitted && f.status == Untracked:
			b.leftOut = append(b.leftOut, strings.TrimPrefix(full, b.Origin+string(filepath.Separator)))
		case taskFiles[full]:
			f.addTo(&tasks, r)
		default:
			f.addTo(&users, r)
		}
	}
	for _, n := range s.nested {
		if n.status != "" && n.status != Untracked {
			users.read = append(users.read, n.path)
		}
	}
	if commits.users, err = commitEdit(r.git, users, uncommittedMessage, commits.head); err != nil {
		return commits, err
	}
	commits.all, err = commitEdit(r.git, tasks, b.options.TaskMessage, commits.users)
	return commits, err
}

// commitEdit returns a commit that makes an edit to its first parent, or that
// parent if the commit would add nothing.
func commitEdit(g git, edit treeEdit, message string, parents ...string) (string, error) {
	if edit.isEmpty() && len(parents) == 1 {
		return parents[0], nil
	}
	edit.base = parents[0]
	tree, err := edit.write(g)
	if err != nil {
		return "", err
	}
	if before, err := g.treeOf(parents[0]); err != nil || before == tree && len(parents) == 1 {
		return parents[0], err
	}
	return g.commitTree(tree, message, false, parents...)
}

// fill makes the refs, the folder and its files.
func (b *builder) fill() error {
	if err := os.MkdirAll(filepath.Dir(b.Path), 0o700); err != nil {
		return err
	}
	b.Incomplete = b.Deferred
	if b.Incomplete {
		if err := b.save(); err != nil {
			return err
		}
	}
	top := b.Parts[0]
	refs := fmt.Sprintf("create refs/heads/%s %s\nupdate %s/start %s\nupdate %[3]s/tip %[2]s\n", b.Branch, b.Tip, b.Refs, top.Start)
	kept := map[string]bool{top.Applied: true}
	for _, d := range b.Dependencies {
		kept[d.Source], kept[d.End] = true, true
	}
	delete(kept, "")
	for commit := range kept {
		refs += fmt.Sprintf("update %s/kept/%s %[2]s\n", b.Refs, commit)
	}
	if _, err := b.user.output(refs, "update-ref", "--stdin"); err != nil {
		b.Removed = true // the branch, if there is one, is someone else's
		return err
	}
	if b.options.Later && b.nested == nil && b.options.Parent == nil {
		b.NoFolder = true
		return b.save()
	}
	if err := b.addWorktree(b.user); err != nil {
		return err
	}
	if err := matchBytes(b.top(), b.model); err != nil {
		return err
	}
	if err := b.addNestedRepositories(); err != nil {
		return err
	}
	if err := b.copyIncludes(b.user); err != nil {
		return err
	}
	if err := os.MkdirAll(b.Dir, 0o777); err != nil { // it may be empty or ignored
		return err
	}
	b.Incomplete = false
	return b.save()
}

// addWorktree checks out the branch at Path. Git gives it user's sparse checkout.
func (c *Checkout) addWorktree(user *repository) error {
	if err := os.Mkdir(c.Path, 0o700); err != nil {
		return err
	}
	// The second --force replaces git's note of an earlier attempt that was killed.
	if err := user.do("worktree", "add", "--quiet", "--force", "--force", "--no-checkout", c.Path, c.Branch); err != nil {
		return err
	}
	top := c.Parts[0]
	top.GitDir = readPointer(c.Path, ".git", "")
	// git-crypt looks for its key in the worktree's own git folder.
	if keys := filepath.Join(user.gitDir, "git-crypt"); atomicfile.Exists(keys) {
		if err := copyTree(filepath.Join(top.GitDir, "git-crypt"), keys); err != nil {
			return err
		}
	}
	return checkOutHead(c.top())
}

// checkOutHead makes a new working tree's files those of its HEAD. An LFS file whose
// content cannot be had stays a pointer, as it is for the user.
func checkOutHead(r *repository) error {
	return r.withEnv("GIT_LFS_SKIP_DOWNLOAD_ERRORS=1").do("read-tree", "--reset", "-u", "HEAD")
}

// recreate checks out the branch, if that was left for later or someone deleted the worktree's folder.
func (c *Checkout) recreate() error {
	user, err := openUsers(c.ctx, c.Origin, c.objects)
	if err != nil {
		return err
	}
	tip, err := c.currentTip(c.Parts[0])
	if err != nil {
		return err
	}
	if err := user.do("update-ref", "refs/heads/"+c.Branch, tip); err != nil {
		return err
	}
	// Until the last save, a folder is what a killed checkout left, and holds nobody's work.
	c.Parts, c.TemporaryCommit, c.Setup, c.NoFolder = c.Parts[:1], "", "", true
	if err := cmp.Or(c.save(), c.moveToTrash()); err != nil {
		return err
	}
	c.NoFolder = false
	if err := c.addWorktree(user); err != nil {
		return errors.Join(err, removeTree(c.Path))
	}
	if err := c.copyIncludes(user); err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(c.Dir, 0o777), c.save())
}

// matchBytes replaces each file of a new checkout that differs from the model's,
// although git stores the same for both. Usually the line endings differ.
func matchBytes(r, model *repository) error {
	if model == nil {
		return nil
	}
	tracked, _, err := r.trackedFiles()
	if err != nil {
		return err
	}
	// Files are converted only by attributes, or by core.autocrlf.
	settings, err := r.lookUp("config", "--get-regexp", `^core\.(autocrlf|attributesfile)$`)
	if err != nil {
		return err
	}
	if settings == "" && !atomicfile.Exists(filepath.Join(r.store, "info", "attributes")) &&
		!slices.ContainsFunc(tracked, func(name string) bool { return path.Base(name) == ".gitattributes" }) {
		return nil
	}
	ours, theirs := newDisk(r.root), newDisk(model.root)
	var copied []string
	for _, name := range tracked {
		have, want := ours.stat(name), theirs.stat(name)
		if have == nil || want == nil || !have.Mode().IsRegular() || !want.Mode().IsRegular() || have.Size() == want.Size() {
			continue
		}
		if err := errors.Join(os.Remove(ours.path(name)), copyFile(ours.path(name), theirs.path(name))); err != nil {
			return err
		}
		copied = append(copied, name)
	}
	if err := r.forPaths(copied, "update-index", "-z", "--stdin"); err != nil || copied == nil {
		return err
	}
	return checkOutHead(r) // for a file that the user has edited in the meantime
}

// includeFile names the ignored files that a new worktree gets, in the syntax of .gitignore.
const includeFile = ".worktreeinclude"

// copyIncludes copies the user's files that includeFile matches and git ignores. It
// overwrites nothing.
func (c *Checkout) copyIncludes(user *repository) error {
	patterns := filepath.Join(user.root, includeFile)
	if !atomicfile.Exists(patterns) {
		return nil
	}
	matched, err := user.list("ls-files", "-z", "--others", "--ignored", "--exclude-from="+patterns)
	if err != nil || len(matched) == 0 {
		return err
	}
	ignored, err := user.output("./"+strings.Join(matched, "\x00./"), "check-ignore", "-z", "--stdin")
	if err != nil && exitCode(err) != 1 { // 1 says that none is
		return err
	}
	target := newDisk(c.Path)
	for _, name := range records(ignored) {
		name = path.Clean(name)
		from := filepath.Join(user.root, name)
		if target.stat(name) != nil || target.blockedParent(name) != "" || strings.HasPrefix(from, filepath.Dir(c.Path)) {
			continue
		}
		if c.ctx.Err() != nil {
			return context.Cause(c.ctx)
		}
		if err := errors.Join(makeParents(target.path(name)), copyTree(target.path(name), from)); err != nil {
			return fmt.Errorf("copy what %s names: %w", includeFile, err)
		}
		c.HasIncludes = true
	}
	return nil
}
