package workspace

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Commits name a task's work so that another repository can take it over. They come
// from an export, so nothing in them is trusted until Receive has checked it.
type Commits struct {
	// Repository is the first commit of Base's history. It is empty in a shallow clone, and
	// in work that goes to or from a host.
	Repository string `json:"repository,omitempty"`
	// Base is the user's commit, Start adds the user's uncommitted work to it, and Tip
	// has the task's work too. Any two may be the same.
	Base  string `json:"base"`
	Start string `json:"start"`
	Tip   string `json:"tip"`
	// Received lists the tips of the imports that the work was built on, oldest first.
	Received []string `json:"received,omitempty"`
	Onto     string   `json:"onto,omitempty"` // the branch that the work lands on
	Dir      string   `json:"dir"`            // the folder that the task works in, from the top

	// Needs lists the commits that the bundle builds on, and does not hold.
	Needs []string `json:"needs,omitempty"`
	// Shallow lists the bundle's commits whose parents the sender does not have.
	Shallow []string `json:"shallow,omitempty"`
}

// Contents tell the user what code leaves the machine, and what does not.
type Contents struct {
	Commits   int      `json:"commits"`         // how many the bundle holds
	Changed   []string `json:"changed_files"`   // those that differ from the user's commit
	Untracked []string `json:"untracked_files"` // those that the user's checkout does not track

	// These stay behind.
	TooLarge     []string `json:"too_large_files,omitempty"`     // untracked files past the limits
	SkipWorktree []string `json:"skip_worktree_files,omitempty"` // edits that git does not watch
	Submodules   []string `json:"submodules,omitempty"`          // those that have edits
	MissingLFS   []string `json:"missing_lfs_objects,omitempty"` // those that were never fetched
}

// Warnings tells the user what stays behind.
func (c Contents) Warnings() (warnings []string) {
	warn := func(format string, paths []string) {
		if paths != nil {
			warnings = append(warnings, fmt.Sprintf(format, NameFiles(paths)))
		}
	}
	warn("these untracked files are too large or too many, and stay behind: %s", c.TooLarge)
	warn("your edits to these skip-worktree or assume-unchanged files stay behind: %s", c.SkipWorktree)
	warn("the edits and commits inside these nested repositories stay behind: %s\nCommit and push them there.", c.Submodules)
	if c.MissingLFS != nil {
		warnings = append(warnings, fmt.Sprintf("%d Git LFS object(s) of these commits were never fetched here, so the export has only their pointers", len(c.MissingLFS)))
	}
	return warnings
}

// Outgoing is work that is about to be exported. Making it moves no ref.
type Outgoing struct {
	Commits
	Contents Contents
	Origin   string // the top of the user's checkout

	repo *repository
}

// OutgoingFiles returns the work that a worktree made with o would start with. It
// uses only o's Dir and Objects, and the options that choose files. It returns nil
// for a folder that is in no repository.
func OutgoingFiles(ctx context.Context, o CreateOptions) (*Outgoing, error) {
	found, within, err := locate(ctx, o.Dir)
	if found == nil || err != nil {
		return nil, err
	}
	c, err := Worktree{Origin: found.root}.newCheckout(ctx, o.Objects)
	if err != nil {
		return nil, err
	}
	user, err := openUsers(ctx, found.root, c.objects)
	if err != nil {
		return nil, err
	}
	_, unwatched, err := user.trackedFiles()
	if err != nil {
		return nil, err
	}
	// Such a file has edits of the user's, whatever the session added to them.
	o.TaskFiles = slices.DeleteFunc(slices.Clone(o.TaskFiles), func(name string) bool {
		rest, _ := relativeTo(found.root, name)
		return slices.Contains(unwatched, filepath.ToSlash(rest))
	})
	b := &builder{Checkout: c, options: o, user: user}
	if err := b.findStart(); err != nil {
		return nil, err
	}
	out, err := c.outgoing(user, within)
	if err != nil {
		return nil, err
	}
	out.Contents.TooLarge = b.leftOut
	for _, n := range b.nested {
		if n.scan == nil { // it starts from a commit
			continue
		}
		inner, err := n.scanOwnFiles("", nil)
		if err != nil {
			return nil, err
		}
		if n.status != "" || len(inner.files) > 0 {
			out.Contents.Submodules = append(out.Contents.Submodules, n.path)
		}
	}
	return out, nil
}

// Outgoing returns the worktree's work. The caller must have called Commit.
func (c *Checkout) Outgoing() (*Outgoing, error) {
	user, err := openUsers(c.ctx, c.Origin, c.objects)
	if err != nil {
		return nil, err
	}
	within, _ := relativeTo(c.Path, c.Dir) // Dir is always in the worktree
	out, err := c.outgoing(user, within)
	if err != nil {
		return nil, err
	}
	if parts, err := c.checkedOutParts(); err != nil || len(parts) == 1 {
		return out, err
	}
	all, err := c.currentWork()
	if err != nil {
		return nil, err
	}
	for _, w := range all[1:] {
		if w.from != w.to || w.Start != w.Base {
			out.Contents.Submodules = append(out.Contents.Submodules, w.Path)
		}
	}
	return out, nil
}

func (c *Checkout) outgoing(user *repository, within string) (*Outgoing, error) {
	top := c.Parts[0]
	local, err := c.findLocalEdits(user)
	if err != nil {
		return nil, err
	}
	return &Outgoing{Origin: user.root, repo: user,
		Commits:  Commits{Base: top.Base, Start: local.without(top.Start), Tip: local.without(c.Tip), Onto: c.Onto, Dir: filepath.ToSlash(within)},
		Contents: Contents{SkipWorktree: local.paths}}, nil
}

// AddDetails sets Repository, and the changed and untracked files of Contents. `handoff export`
// needs them, and a host does not.
func (o *Outgoing) AddDetails() (err error) {
	if o.repo.shallowCommits() == nil {
		if o.Repository, err = o.repo.firstCommit(o.Base); err != nil {
			return err
		}
	}
	tracked, _, err := o.repo.trackedFiles()
	if err != nil {
		return err
	}
	changed := map[string]delta{}
	for _, commit := range []string{o.Start, o.Tip} { // the task may have deleted a file that Start holds
		deltas, err := o.repo.diffTrees(o.Base, commit)
		if err != nil {
			return err
		}
		maps.Copy(changed, byPath(deltas))
	}
	o.Contents.Changed, o.Contents.Untracked = []string{}, []string{}
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		o.Contents.Changed = append(o.Contents.Changed, name)
		if _, isTracked := slices.BinarySearch(tracked, name); !isTracked && changed[name].Kind == Added {
			o.Contents.Untracked = append(o.Contents.Untracked, name)
		}
	}
	return nil
}

// RepositoryID returns an id that the clones of the user's repository share: its first
// commit, or the oldest that a shallow clone has.
func (c *Checkout) RepositoryID() (string, error) {
	user, err := openUsers(c.ctx, c.Origin, c.objects)
	if err != nil {
		return "", err
	}
	if user.shallowCommits() != nil {
		return user.firstCommit("HEAD")
	}
	return user.firstCommit(c.Parts[0].Base)
}

func (g git) firstCommit(revision string) (string, error) {
	return g.line("", "rev-list", "--first-parent", "--max-parents=0", "--ignore-missing", revision, "--")
}

// shallowCommits returns the commits at which a shallow clone's history is cut off.
func (r *repository) shallowCommits() []string {
	data, _ := os.ReadFile(filepath.Join(r.store, "shallow")) // only a shallow clone has it
	if len(data) == 0 {
		return nil
	}
	return strings.Fields(string(data))
}

// WriteBundle writes a git bundle of the work, and sets Needs, Shallow and the rest of
// Contents. The bundle leaves out the history of the commits in have, or of the remotes
// if have is nil. Commits that are unknown here are ignored.
//
// It returns the files of the Git LFS objects that the bundle points to, by their ids.
func (o *Outgoing) WriteBundle(w io.Writer, have []string) (lfs map[string]string, err error) {
	r, shallow := o.repo, o.repo.shallowCommits()
	if have == nil {
		if have, err = r.words("for-each-ref", "--format=%(objectname)", "refs/remotes"); err != nil {
			return nil, err
		}
		have = append(have, shallow...) // they were fetched from somewhere
	}
	heads := []string{o.Base, o.Start, o.Tip}
	listed, err := r.output(revisions(heads, have), "rev-list", "--boundary", "--ignore-missing", "--stdin")
	if err != nil {
		return nil, err
	}
	bundled, needs := map[string]bool{}, map[string]bool{}
	for id := range strings.FieldsSeq(listed) {
		if boundary, ok := strings.CutPrefix(id, "-"); ok {
			needs[boundary] = true
		} else {
			bundled[id] = true
		}
	}
	for _, id := range heads {
		if !bundled[id] {
			needs[id] = true
		}
	}
	o.Needs, o.Contents.Commits = slices.Sorted(maps.Keys(needs)), len(bundled)
	o.Shallow = slices.DeleteFunc(shallow, func(id string) bool { return !bundled[id] })

	// `git bundle create` takes only commits that have refs, so the header is written here.
	header := "# v2 git bundle\n"
	if r.idLength == 64 {
		header = "# v3 git bundle\n@object-format=sha256\n"
	}
	for _, id := range o.Needs {
		header += "-" + id + "\n"
	}
	if _, err := fmt.Fprintf(w, "%s%s refs/heads/start\n%s refs/heads/task\n\n", header, o.Start, o.Tip); err != nil {
		return nil, err
	}
	// Only Needs are left out: the other side may lack what else the remotes have.
	wanted := revisions(heads, o.Needs)
	if err := r.run(w, wanted, "pack-objects", "--revs", "--thin", "--delta-base-offset", "--stdout", "--quiet"); err != nil {
		return nil, err
	}
	lfs, o.Contents.MissingLFS, err = r.findLFSObjects(wanted)
	return lfs, err
}

// revisions returns the input of a command that walks from include, and stops at exclude.
func revisions(include, exclude []string) string {
	var b strings.Builder
	for _, id := range include {
		b.WriteString(id + "\n")
	}
	for _, id := range exclude {
		b.WriteString("^" + id + "\n")
	}
	return b.String()
}
