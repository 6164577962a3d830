package workspace

import (
	"path/filepath"
	"strings"

	"handoff/internal/plumbing/refusal"
)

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
