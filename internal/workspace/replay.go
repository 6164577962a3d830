package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A replay puts a task's commits on the tip of a branch, without a working tree.
//
// Each new commit's files are one merge: the branch's tip with all of the task's
// work up to that commit. So the last commit's files do not depend on the way that
// the agent took, and an earlier commit that would conflict joins the next one. The
// work of a dependency stays apart even then: see conflictingWork.
type replay struct {
	*Checkout
	git              git
	branch           branch   // its start moves on with the new commits
	onto             string   // the tree of branch.start
	end              string   // the task's commit up to which work is being added
	work                      // up to end
	made             []string // the new commits, oldest first
	squash, unsigned bool
	// arrived is the task's latest commit whose work the branch already has, or "".
	arrived string
}

func (c *Checkout) newReplay(b branch) (r *replay, err error) {
	r = &replay{Checkout: c, git: c.top().git, branch: b, end: c.Tip, made: []string{}}
	if r.onto, err = r.git.treeOf(cmp.Or(b.start, c.Parts[0].Base)); err != nil {
		return nil, err
	}
	if r.work, err = c.workAt(c.Parts[0], c.Tip, b.start); err != nil {
		return nil, err
	}
	builtOn, err := c.builtOn()
	if err != nil {
		return nil, err
	}
	// The user may have applied and committed some of the work, or landed the task that it
	// came from, or one that was built on it.
	for _, earlier := range append([]string{c.Parts[0].Applied, c.Inherited}, builtOn...) {
		if err := r.skipIfArrived(earlier); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// skipIfArrived moves r.arrived on to a later commit, if the branch has the work up to it.
func (r *replay) skipIfArrived(commit string) error {
	if commit == "" || commit == r.arrived {
		return nil
	}
	if r.arrived != "" {
		if isLater, err := r.git.contains(commit, r.arrived); !isLater {
			return err
		}
	}
	arrived, err := r.hasArrived(commit)
	if arrived {
		r.arrived = commit
	}
	return err
}

// maxSearched bounds how many of a branch's commits are searched for a task's work.
const maxSearched = 50

// hasArrived reports whether the branch has the work up to a commit, by whatever
// way: a merge, a squash or a patch. It may have changed the same lines again since.
func (r *replay) hasArrived(commit string) (bool, error) {
	w, err := r.workAt(r.Parts[0], commit, r.branch.start)
	if err != nil {
		return false, err
	}
	if w.from, err = r.after(r.Parts[0], w, r.arrived, r.branch.start); err != nil {
		return false, err
	}
	merged, conflicts, err := r.git.merge(w.from, r.onto, w.to)
	if err != nil || conflicts == nil || r.branch.start == "" {
		return merged == r.onto && conflicts == nil, err
	}
	trees, err := r.git.withEnv("GIT_LITERAL_PATHSPECS=1").words("log", "--first-parent", "--reverse", "--format=%T", w.upstream+".."+r.branch.start, "--", conflicts[0])
	if err != nil {
		return false, err
	}
	for _, tree := range trees[:min(len(trees), maxSearched)] {
		if merged, conflicts, err := r.git.merge(w.from, tree, w.to); err != nil || merged == tree && conflicts == nil {
			return err == nil, err
		}
	}
	return false, nil
}

// result returns the files of the branch with the work w.
func (r *replay) result(w work, hasMerges bool) (tree string, conflicts []string, err error) {
	from, err := r.after(r.Parts[0], w, r.arrived, r.branch.start)
	if err != nil {
		return "", nil, err
	}
	if tree, conflicts, err = r.git.merge(from, r.onto, w.to); err != nil || conflicts != nil || !hasMerges {
		return tree, conflicts, err
	}
	// A merge may have been committed with its conflict markers.
	conflicts, err = r.markedFiles(tree)
	return tree, conflicts, err
}

// markedFiles returns the files in which tree would bring conflict markers to the branch.
func (r *replay) markedFiles(tree string) (paths []string, err error) {
	marked, err := r.git.diffTrees(r.onto, tree, "-G^>>>>>>> ", "--no-textconv", "--diff-filter=d")
	for _, d := range marked {
		if r.git.hasConflictMarkers(d.new.id) {
			paths = append(paths, d.Path)
		}
	}
	return paths, err
}

func (g git) hasConflictMarkers(blob string) bool {
	content, _ := g.output("", "cat-file", "blob", blob) // a file that is gone has none
	return strings.Contains("\n"+content, "\n<<<<<<< ")
}

// withUncommittedLines returns the files in which tree would bring lines of the
// user's uncommitted work to the branch. A merge keeps those out, except where the
// agent itself had to resolve a conflict between them and the user's later commits.
func (r *replay) withUncommittedLines(w work, tree string) (paths []string) {
	linesOf := func(revision, name string) map[string]bool {
		content, _ := r.git.output("", "cat-file", "blob", revision+":"+name) // it may not have the file
		lines := map[string]bool{}
		for line := range strings.Lines(content) {
			lines[strings.TrimSpace(line)] = true
		}
		return lines
	}
	top := r.Parts[0]
	for _, name := range w.superseded {
		before, onBranch, landing := linesOf(top.Base, name), linesOf(r.onto, name), linesOf(tree, name)
		for line := range linesOf(top.Start, name) {
			if landing[line] && !before[line] && !onBranch[line] && strings.ContainsFunc(line, func(c rune) bool { return unicode.In(c, unicode.L, unicode.N) }) {
				paths = append(paths, name)
				break
			}
		}
	}
	return paths
}

// A taskCommit is one of the task's commits, as it is to land.
type taskCommit struct {
	id, tree, message string
	parents           []string
	author            []string // as environment variables
}

func (r *replay) taskCommits() (commits []taskCommit, err error) {
	args := []string{"log", "--first-parent", "--reverse", "-z", "--encoding=UTF-8", "--date=raw", "--format=%H %T %P%n%an%n%ae%n%ad%n%B", r.end, "^" + r.upstream, "^" + r.Parts[0].Start}
	if r.arrived != "" {
		args = append(args, "^"+r.arrived)
	}
	entries, err := r.git.list(append(args, "--")...)
	for _, entry := range entries {
		lines := strings.SplitN(entry, "\n", 5)
		ids := strings.Fields(lines[0])
		commits = append(commits, taskCommit{id: ids[0], tree: ids[1], parents: ids[2:], message: strings.TrimSpace(lines[4]),
			author: []string{"GIT_AUTHOR_NAME=" + lines[1], "GIT_AUTHOR_EMAIL=" + lines[2], "GIT_AUTHOR_DATE=" + lines[3]}})
	}
	return commits, err
}

// addAll adds the work of the task's dependencies, and then its own.
func (r *replay) addAll(title string) error {
	if _, err := r.addDependencies(func(Dependency) bool { return false }); err != nil {
		return err
	}
	return r.addUpTo(r.Tip, title)
}

// addUpTo makes the commits that add the task's work up to its commit end.
func (r *replay) addUpTo(end, title string) (err error) {
	if end != r.end || len(r.made) > 0 {
		r.end = end
		if r.work, err = r.workAt(r.Parts[0], end, r.branch.start); err != nil {
			return err
		}
	}
	made, err := r.makeCommits(title)
	if err != nil {
		return err
	}
	r.arrived, r.made = end, append(r.made, made...)
	if len(made) > 0 {
		r.branch.start = made[len(made)-1]
		r.onto, err = r.git.treeOf(r.branch.start)
	}
	return err
}

// makeCommits returns new commits on the branch's tip that add r.work, oldest first. It
// returns none if the branch already has the work.
func (r *replay) makeCommits(title string) ([]string, error) {
	commits, err := r.taskCommits()
	if err != nil {
		return nil, err
	}
	hasMerges := r.Conflicts != nil || slices.ContainsFunc(commits, func(c taskCommit) bool { return len(c.parents) > 1 })
	final, conflicts, err := r.result(r.work, hasMerges)
	if err != nil {
		return nil, err
	}
	if conflicts != nil {
		return []string{}, r.explain(conflicts)
	}
	if paths := r.withUncommittedLines(r.work, final); paths != nil {
		return nil, fmt.Errorf("the agent kept lines of your uncommitted work in %s, which never land\nCommit those lines first, or take them out in %s.", NameFiles(paths), r.Path)
	}
	if final == r.onto {
		return []string{}, nil
	}
	signSetting, err := r.git.lookUp("config", "--type=bool", "commit.gpgSign")
	if err != nil {
		return nil, err
	}
	if len(commits) == 0 { // the agent only went back to an older commit
		commits = []taskCommit{{id: r.end}}
	}
	out := &commitWriter{replay: r, title: title, sign: signSetting == "true" && !r.unsigned, tip: r.branch.start, tree: r.onto, written: []string{}}
	var joined []taskCommit // those that land as one commit
	for _, c := range commits {
		joined = append(joined, c)
		tree := final
		if c.id != r.end {
			if r.squash && !r.endsDependency(c.id) {
				continue
			}
			w, err := r.workAt(r.Parts[0], c.id, r.branch.start)
			if err != nil {
				return nil, err
			}
			if tree, conflicts, err = r.result(w, hasMerges); err != nil {
				return nil, err
			}
			if r.withUncommittedLines(w, tree) != nil {
				continue
			}
			if conflicts != nil && r.endsDependency(c.id) {
				out.waiting, joined = append(out.waiting, conflictingWork{joined, tree, conflicts}), nil
			}
			if conflicts != nil {
				continue
			}
		}
		if err := out.add(joined, tree); err != nil {
			return nil, err
		}
		joined = nil
	}
	return out.written, nil
}

// joinMessages returns the message of a commit that stands for several.
func joinMessages(commits []taskCommit, squash bool, title string) string {
	var messages []string
	for _, c := range commits {
		// An agent's commit has this message if it amended the user's uncommitted work.
		if message := strings.TrimSpace(strings.TrimPrefix(c.message, uncommittedMessage)); message != "" && (len(c.parents) < 2 || len(commits) == 1) {
			messages = append(messages, message)
		}
	}
	if len(messages) == 0 || squash && len(messages) > 1 {
		messages = slices.Insert(messages, 0, title)
	}
	return strings.Join(messages, "\n\n")
}

// explain returns the error for conflicts, or nil if their cause is that the branch
// already has the work.
func (r *replay) explain(conflicts []string) error {
	if arrived, err := r.hasArrived(r.end); err != nil {
		return err
	} else if arrived {
		return nil
	}
	uncommitted, err := r.git.diffTrees(r.upstream, r.from)
	if err != nil {
		return err
	}
	committedSince, err := r.git.diffTrees(r.upstream, r.onto)
	if err != nil {
		return err
	}
	users, branch := byPath(uncommitted), byPath(committedSince)
	dependent := slices.DeleteFunc(slices.Clone(conflicts), func(name string) bool { return users[name].Path == "" || branch[name].Path != "" })
	if len(dependent) > 0 {
		return fmt.Errorf("the task builds on your uncommitted changes to %s, which never land\nCommit those first, or use `handoff apply`.", NameFiles(dependent))
	}
	return &ConflictError{conflicts}
}
