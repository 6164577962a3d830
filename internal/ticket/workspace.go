package ticket

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
	"handoff/internal/workspace"
)

const (
	// maxRecordedFiles is how many changed files a ticket lists. If there are more, it stores
	// only a digest.
	maxRecordedFiles = 200
	// noCommit is stored as the head of a repository that has no commits.
	noCommit = "none"
	// hashDigits is how many digits of a file's hash a ticket keeps.
	hashDigits = 8
)

// recordWorkspace stores the state of the repository in the front matter.
func (t *Ticket) recordWorkspace(state workspace.State) {
	for _, key := range []string{"git_head", "git_branch", "git_changed", "git_digest"} {
		t.frontMatter.remove(key)
	}
	if state.Root == "" {
		return
	}
	state = normalizeState(state)
	t.frontMatter.set("git_head", quoteYAML(cmp.Or(state.Head, noCommit)))
	t.frontMatter.set("git_branch", quoteYAML(state.Branch))
	if len(state.Files) > maxRecordedFiles {
		t.frontMatter.set("git_digest", quoteYAML(state.DiffDigest))
		return
	}
	var files []string
	for _, f := range state.Files {
		files = append(files, quoteYAML(fmt.Sprintf("%s %s %s", f.Status, cmp.Or(f.Hash, "-"), f.Path)))
	}
	t.frontMatter.set("git_changed", "["+strings.Join(files, ", ")+"]")
}

// Drift describes how the repository has changed since the ticket was written. known is
// false if the ticket recorded no repository state.
func (t *Ticket) Drift(now workspace.State) (drift []string, known bool) {
	head := t.frontMatter.get("git_head")
	if head == "" {
		return nil, false
	}
	now = normalizeState(now)
	// A ticket is moved or cloned with its repository, so a different root is not a change.
	recorded := workspace.State{Root: cmp.Or(now.Root, "."), Head: strings.TrimPrefix(head, noCommit), Branch: t.frontMatter.get("git_branch"), DiffDigest: t.frontMatter.get("git_digest")}
	var files []string
	if _, _, list := t.frontMatter.find("git_changed"); jsonl.Decode([]byte(list), &files) != nil {
		now.Files = nil
	}
	for _, file := range files {
		if parts := strings.SplitN(file, " ", 3); len(parts) == 3 {
			recorded.Files = append(recorded.Files, workspace.File{Status: workspace.Kind(parts[0]), Hash: strings.TrimPrefix(parts[1], "-"), Path: parts[2]})
		}
	}
	return recorded.Drift(now), true
}

// normalizeState shortens hashes and removes ticket files, so that writing a ticket does
// not count as a change.
func normalizeState(state workspace.State) workspace.State {
	files, digest := state.Files, sha256.New()
	state.Files = nil
	for _, f := range files {
		if !IsFile(f.Path) {
			f.Path, f.Hash = text.EscapeControls(f.Path), text.Head(f.Hash, hashDigits)
			state.Files = append(state.Files, f)
			fmt.Fprintln(digest, f.Hash, f.Path)
		}
	}
	state.DiffDigest = fmt.Sprintf("%.8x", digest.Sum(nil))
	return state
}
