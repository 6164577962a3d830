package ticket

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"strings"

	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
	"handoff/internal/workspace"
)

const (
	// maxRecorded is how many changed files a ticket names. More have only a digest.
	maxRecorded = 200
	// noCommit is the head of a repository that has none.
	noCommit = "none"
	// hashKept is how many digits of a file's hash a ticket keeps.
	hashKept = 8
)

// record keeps the state of the repository in the front matter.
func (t *Ticket) record(state workspace.State) {
	for _, key := range []string{"git_head", "git_branch", "git_changed", "git_digest"} {
		t.front.remove(key)
	}
	if state.Root == "" {
		return
	}
	state = abridge(state)
	t.front.set("git_head", quote(cmp.Or(state.Head, noCommit)))
	t.front.set("git_branch", quote(state.Branch))
	if len(state.Files) > maxRecorded {
		t.front.set("git_digest", quote(state.DiffDigest))
		return
	}
	var files []string
	for _, f := range state.Files {
		files = append(files, quote(fmt.Sprintf("%s %s %s", f.Status, cmp.Or(f.Hash, "-"), f.Path)))
	}
	t.front.set("git_changed", "["+strings.Join(files, ", ")+"]")
}

// Drift says how a repository has moved since the ticket was written. It is not
// known for a ticket that recorded none.
func (t *Ticket) Drift(now workspace.State) (drift []string, known bool) {
	head := t.front.get("git_head")
	if head == "" {
		return nil, false
	}
	now = abridge(now)
	// A ticket travels with its repository, so the root is no difference.
	then := workspace.State{Root: cmp.Or(now.Root, "."), Head: strings.TrimPrefix(head, noCommit), Branch: t.front.get("git_branch"), DiffDigest: t.front.get("git_digest")}
	var files []string
	if _, _, list := t.front.find("git_changed"); jsonl.Decode([]byte(list), &files) != nil {
		now.Files = nil
	}
	for _, file := range files {
		if parts := strings.SplitN(file, " ", 3); len(parts) == 3 {
			then.Files = append(then.Files, workspace.File{Status: workspace.Kind(parts[0]), Hash: strings.TrimPrefix(parts[1], "-"), Path: parts[2]})
		}
	}
	return then.Drift(now), true
}

// abridge shortens hashes, and leaves out tickets: writing one moves nothing.
func abridge(state workspace.State) workspace.State {
	files, digest := state.Files, sha256.New()
	state.Files = nil
	for _, f := range files {
		if !isTicketName(path.Base(f.Path)) {
			f.Path, f.Hash = text.Plain(f.Path), text.Head(f.Hash, hashKept)
			state.Files = append(state.Files, f)
			fmt.Fprintln(digest, f.Hash, f.Path)
		}
	}
	state.DiffDigest = fmt.Sprintf("%.8x", digest.Sum(nil))
	return state
}
