package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/plumbing/atomicfile"
)

// LeftoverMessage describes changes that were made between runs.
const LeftoverMessage = "Add the changes made in the worktree between runs"

// currentTip returns a commit of a part's files as they are now. It moves no ref.
func (c *Checkout) currentTip(p *part) (string, error) {
	r := c.repo(p)
	switch {
	case c.IsClosed() || c.TemporaryCommit != "":
		return c.Tip, nil
	case !c.hasFiles():
		tip, err := r.findCommit("refs/heads/" + c.Branch)
		return cmp.Or(tip, c.Tip), err
	}
	s, err := r.scanOwnFiles("", nil)
	if err != nil {
		return "", err
	}
	return c.commitFiles(p, s, LeftoverMessage)
}

// commitFiles returns a commit of the scanned files on top of HEAD, or HEAD if they
// match it. It leaves out files that are not the task's work, and moves no ref.
func (c *Checkout) commitFiles(p *part, s *scan, message string) (string, error) {
	var edit treeEdit
	for _, f := range s.files {
		if !c.isGenerated(path.Join(p.Path, f.path), f) {
			f.addTo(&edit, s.repository)
		}
	}
	for _, n := range s.nested {
		known := slices.ContainsFunc(c.Parts, func(other *part) bool { return other.Path == path.Join(p.Path, n.path) })
		switch {
		case n.status == "" || n.status == Untracked && (known || c.Generated[path.Join(p.Path, n.path)] != ""):
		case n.status != Untracked:
			edit.read = append(edit.read, n.path) // which records its commit
		default: // a tool such as `cargo new` made a repository, and its files are ordinary work
			names, err := n.list("ls-files", "-z", "--cached", "--others", "--exclude-standard")
			if err != nil {
				return "", err
			}
			for _, name := range names {
				if isFile(newDisk(n.root).stat(name)) {
					edit.read = append(edit.read, path.Join(n.path, name))
				}
			}
		}
	}
	parents := []string{cmp.Or(s.head, p.Start)}
	if s.operation() == "merge" {
		merging, err := s.findCommit("MERGE_HEAD")
		if err != nil {
			return "", err
		}
		parents = append(parents, merging)
	}
	return commitEdit(s.git, edit, message, parents...)
}

// isGenerated reports whether a file is still as a setup command or a check left it,
// or as it was copied for includeFile. A copy counts even if it is no longer ignored.
func (c *Checkout) isGenerated(name string, f *file) bool {
	if generated, ok := c.Generated[name]; ok && generated == f.stamp() {
		return true
	}
	if !c.HasIncludes || f.status != Untracked || f.info == nil {
		return false
	}
	original, err := os.Lstat(filepath.Join(c.Origin, name))
	return err == nil && stamp(original) == f.stamp()
}

func (f *file) stamp() string {
	if f.info == nil {
		return "deleted"
	}
	return stamp(f.info)
}

// An UnfinishedError reports a merge or a rebase that was left unfinished in a worktree.
type UnfinishedError struct {
	Operation string
	Conflicts []string
}

func (e *UnfinishedError) Error() string {
	if len(e.Conflicts) == 0 {
		return "the worktree has an unfinished " + e.Operation
	}
	return fmt.Sprintf("the worktree has an unfinished %s, with conflicts in %s", e.Operation, NameFiles(e.Conflicts))
}

// Commit puts the worktree's files on its branch, after the agent's own commits. If
// the agent went to another HEAD, the branch follows, and keeps what it had under a
// ref. Conflicts are committed only if resolved is true. Otherwise, and during a
// rebase, it returns an *UnfinishedError.
func (c *Checkout) Commit(message string, resolved bool) error {
	top, r := c.Parts[0], c.top()
	s, err := r.refreshing().scanOwnFiles("", nil)
	if err != nil {
		return err
	}
	s.repository = r // only the status is detached
	if operation := r.operation(); operation == "rebase" || !resolved && s.conflicts() != nil {
		return &UnfinishedError{cmp.Or(operation, "merge"), s.conflicts()}
	}
	tip, err := c.commitFiles(top, s, message)
	unchanged := s.branch == c.Branch && s.head == c.Tip && tip == s.head
	if err != nil || unchanged {
		return err
	}
	if err := c.keepLeftBehind(s, tip); err != nil {
		return err
	}
	if err := c.moveBranch(tip); err != nil {
		return err
	}
	if tip == s.head {
		return nil
	}
	removeStaleLock(r)
	return r.uninterruptible().do("reset", "--quiet")
}

// moveBranch points the branch and HEAD at tip. It leaves the index and the files alone.
func (c *Checkout) moveBranch(tip string) error {
	g := c.top().uninterruptible()
	if contained, err := g.contains(tip, c.Tip); err != nil {
		return err
	} else if !contained {
		if err := c.keep(c.Parts[0], c.Tip); err != nil {
			return err
		}
	}
	refs := fmt.Sprintf("update refs/heads/%s %s\nupdate %s/tip %[2]s\n", c.Branch, tip, c.Refs)
	if _, err := g.output(refs, "update-ref", "-m", "handoff: commit", "--stdin"); err != nil {
		return err
	}
	if err := g.do("symbolic-ref", "HEAD", "refs/heads/"+c.Branch); err != nil {
		return err
	}
	c.Tip = tip
	return c.save()
}

// removeStaleLock removes the index lock of a git that was killed in the worktree.
func removeStaleLock(r *repository) {
	if lock := filepath.Join(r.gitDir, "index.lock"); !waitUntilGone(lock) {
		os.Remove(lock)
	}
}

// waitUntilGone gives a git that is at work a moment to release a lock file, and
// reports whether it did.
func waitUntilGone(lock string) bool {
	for deadline := time.Now().Add(2 * time.Second); atomicfile.Exists(lock); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// keepLeftBehind puts the branch's commits under a ref if the agent is on another HEAD.
func (c *Checkout) keepLeftBehind(s *scan, tip string) error {
	if s.branch == c.Branch {
		return nil
	}
	left, err := s.findCommit("refs/heads/" + c.Branch)
	if err != nil || left == "" || left == tip {
		return err
	}
	return s.do("update-ref", c.Refs+"/left/"+left, left)
}

// LeftBehind returns the commits that the agent made and then left by checking out
// something else, and that no branch has. Each is kept by a ref until the task is pruned.
func (c *Checkout) LeftBehind() (commits []string, err error) {
	r := c.top()
	candidates, err := r.words("for-each-ref", "--format=%(objectname)", c.Refs+"/left")
	if err != nil {
		return nil, err
	}
	log, _ := os.ReadFile(filepath.Join(r.gitDir, "logs", "HEAD")) // reflogs may be turned off
	for line := range strings.Lines(string(log)) {
		previous, _, _ := strings.Cut(line, " ")
		if strings.Contains(line, "\tcheckout: moving from "+previous+" to ") { // from a detached HEAD
			candidates = append(candidates, previous)
		}
	}
	slices.Sort(candidates)
	for _, commit := range slices.Compact(candidates) {
		only, err := r.line("", "rev-list", "--max-count=1", "--ignore-missing", commit, "--not", c.Tip, c.Parts[0].Start, "--branches", "--tags", "--remotes")
		if err != nil {
			return nil, err
		} else if only == "" {
			continue
		}
		if err := r.do("update-ref", c.Refs+"/left/"+commit, commit); err != nil {
			return nil, err
		}
		commits = append(commits, commit)
	}
	return commits, nil
}

// Uncommitted returns the stamp of each uncommitted file, for MarkGenerated.
func (c *Checkout) Uncommitted() (map[string]string, error) {
	return c.stamps(func(Kind) bool { return true })
}

func (c *Checkout) stamps(include func(Kind) bool) (map[string]string, error) {
	s, err := c.top().scanOwnFiles("", nil)
	if err != nil {
		return nil, err
	}
	stamps := map[string]string{}
	for _, f := range s.files {
		if include(f.status) {
			stamps[f.path] = f.stamp()
		}
	}
	for _, n := range s.nested {
		if n.status == Untracked {
			stamps[n.path] = "repository"
		}
	}
	return stamps, nil
}

// MarkGenerated records that a command wrote the files that have changed since
// Uncommitted returned before, so that they do not count as the task's work.
func (c *Checkout) MarkGenerated(before map[string]string, untrackedOnly bool) error {
	now, err := c.stamps(func(status Kind) bool { return status == Untracked || !untrackedOnly })
	if err != nil {
		return err
	}
	maps.DeleteFunc(now, func(name, stamp string) bool { return before[name] == stamp })
	if c.Generated == nil {
		c.Generated = map[string]string{}
	}
	maps.Copy(c.Generated, now)
	return c.save()
}

// MarkSetUp records that a setup command has succeeded.
func (c *Checkout) MarkSetUp(command string) error {
	c.Setup = hashText(command) // the command may hold a token
	return c.save()
}

// IsSetUp reports whether MarkSetUp was last called with this command.
func (c *Checkout) IsSetUp(command string) bool { return c.Setup == hashText(command) }
