package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/refusal"
)

// A Worktree is a git worktree in which a task works apart from the user's files.
// It is stored with the run that made it, and never changes. What does change is
// in its record.
type Worktree struct {
	Path   string `json:"path"`   // its top
	Dir    string `json:"dir"`    // the folder in it that the task works in
	Origin string `json:"origin"` // the top of the user's checkout
	// Name tells it from earlier worktrees at the same Path.
	Name string `json:"name,omitempty"`
	// Deferred is set if it is made only when the tasks that it builds on have ended.
	Deferred bool `json:"deferred,omitempty"`
	// Start is set only in a worktree that was made before tasks had branches.
	Start Snapshot `json:"start,omitzero"`
}

// An Outcome is why a worktree was closed.
type Outcome string

// The outcomes. A worktree that is in use has none.
const (
	Landed    Outcome = "landed"
	Discarded Outcome = "discarded"
)

// recordVersion is the format of a record. Version 1 is read by upgrade.
const recordVersion = 2

// A record is the file beside a worktree that holds its state. Every commit that
// it names is kept by a ref.
type record struct {
	Version int    `json:"version"`
	Branch  string `json:"branch"`
	Refs    string `json:"refs"` // the prefix of its other refs
	Onto    string `json:"onto"` // the branch that it lands on by default, if any
	// Parts holds the top repository, and then those nested in it.
	Parts []*part `json:"parts"`
	// Tip is the branch when handoff last committed to it.
	Tip string `json:"tip"`
	// NoLFSDownloads is set once work from another machine has had a say in which server Git LFS asks.
	NoLFSDownloads bool `json:"no_lfs_downloads,omitempty"`
	// Inherited is the work that it took over from a session or from another task.
	Inherited string `json:"inherited,omitempty"`
	// Dependencies divide that work by task, oldest first. Conflicts lists the files in
	// which they did not merge.
	Dependencies []Dependency `json:"dependencies,omitempty"`
	Conflicts    []string     `json:"conflicts,omitempty"`
	// Incomplete is set while a deferred worktree is being made.
	Incomplete bool `json:"incomplete,omitempty"`
	// NoFolder is set until the branch has been checked out in full. Open does that.
	NoFolder    bool           `json:"no_folder,omitempty"`
	LastLanding *landingRecord `json:"last_landing,omitempty"`

	Setup       string `json:"setup,omitempty"`        // a digest of the setup command that has succeeded in it
	HasIncludes bool   `json:"has_includes,omitempty"` // whether ignored files were copied into it
	// Generated holds the stamps of the files that a setup command or a check wrote.
	// They are not the task's work unless they change again.
	Generated map[string]string `json:"generated,omitempty"`
	Ignored   []string          `json:"ignored,omitempty"` // the ignored paths that agents wrote
	// Baselines holds the result of each check command on the starting commit.
	Baselines map[string]CheckResult `json:"baselines,omitempty"`

	// TemporaryCommit is the commit that is checked out in place of Tip, while a check runs.
	TemporaryCommit string `json:"borrowed,omitempty"`
	// Merged holds a digest of each merged file that an unfinished Apply may have
	// written, so that the next one does not merge it twice.
	Merged []string `json:"merged,omitempty"`

	Outcome Outcome `json:"outcome,omitempty"`
	// Upstream and NestedChanges let a closed worktree still be shown as a diff.
	Upstream      string   `json:"upstream,omitempty"`
	NestedChanges []Change `json:"nested_changes,omitempty"`
	Removed       bool     `json:"removed,omitempty"` // whether closing it has finished
}

// A landingRecord says that the worktree's commit From landed as the branch's commit To,
// with these new commits.
type landingRecord struct {
	From    string   `json:"from"`
	To      string   `json:"to"`
	Commits []string `json:"commits"`
}

// A part is one repository in a worktree: the top one, a submodule, or another
// repository that the user keeps inside theirs.
type part struct {
	Path   string `json:"path"` // empty for the top
	GitDir string `json:"git_dir"`
	Store  string `json:"store"`
	// Base is the user's commit that it began at. Start is the same, or a commit
	// that adds the user's uncommitted work to it.
	Base  string `json:"base"`
	Start string `json:"start"`
	// Applied is the task's latest commit whose changes are in the user's files.
	Applied string `json:"applied,omitempty"`
	// Discovered marks a submodule that the agent checked out. Its filters are not run.
	Discovered bool `json:"discovered,omitempty"`
}

func (w Worktree) name() string { return cmp.Or(w.Name, filepath.Base(w.Path)) }

func (w Worktree) recordPath() string { return filepath.Join(filepath.Dir(w.Path), w.name()+".json") }

func (w Worktree) lockPath() string { return w.Path + ".lock" }

func (w Worktree) readRecord() (rec record, err error) {
	data, err := os.ReadFile(w.recordPath())
	if err != nil {
		return rec, err
	}
	err = json.Unmarshal(data, &rec)
	switch {
	case rec.Version > recordVersion:
		return rec, fmt.Errorf("%s was written by a newer handoff\nUpgrade handoff.", w.recordPath())
	case err != nil || len(rec.Parts) == 0:
		return rec, fmt.Errorf("%s is damaged\nThe task's commits are still on its branch, and its files in %s.", w.recordPath(), w.Path)
	}
	return rec, nil
}

// ClosedBy returns why the worktree was closed, or "" while it is in use.
func (w Worktree) ClosedBy() Outcome {
	rec, err := w.readRecord()
	if rec.Incomplete {
		return ""
	}
	if errors.Is(err, fs.ErrNotExist) && !w.Deferred && !atomicfile.Exists(w.Path) {
		return Discarded // by a release that kept no record
	}
	return rec.Outcome
}

// HasCommits reports whether the worktree can be opened. It cannot if it is pending, or
// if an earlier release discarded it.
func (w Worktree) HasCommits() bool {
	if w.IsPending() {
		return false
	}
	return atomicfile.Exists(w.recordPath()) || w.Name == "" && atomicfile.Exists(w.Path)
}

// IsGone reports whether nothing is left of the worktree that git could be asked about.
func (w Worktree) IsGone() bool {
	rec, err := w.readRecord()
	if err != nil || rec.Incomplete {
		return !w.HasCommits()
	}
	return !atomicfile.Exists(rec.Parts[0].Store) && (rec.Removed || !atomicfile.Exists(w.Path))
}

// HasFolder reports whether the worktree's files have been checked out, and not deleted since.
func (w Worktree) HasFolder() bool {
	rec, _ := w.readRecord() // whoever opens it is told why
	return !rec.NoFolder && atomicfile.Exists(w.Path)
}

// BranchName returns the name of the worktree's branch, or "" if it has none yet.
func (w Worktree) BranchName() string {
	rec, _ := w.readRecord() // whoever opens it is told why
	return rec.Branch
}

// WaitForWorktree waits while another command has the worktree that holds dir open.
// It returns at once if dir is not in the folder worktrees.
func WaitForWorktree(ctx context.Context, worktrees, dir string) {
	if name := TaskAt(worktrees, dir); name != "" {
		if lock, err := lockFile(ctx, Worktree{Path: filepath.Join(worktrees, name)}.lockPath()); err == nil {
			lock.Close()
		}
	}
}

// OriginDir returns the folder of the user's checkout that corresponds to Dir.
func (w Worktree) OriginDir() string {
	dir, _ := w.ToOrigin(w.Dir) // Dir is always in the worktree
	return dir
}

// Holds reports whether dir is in the worktree.
func (w Worktree) Holds(dir string) bool {
	_, ok := relativeTo(w.Path, dir)
	return ok
}

func realPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

// A Checkout is a worktree that has been opened. Its methods use the context that
// it was opened with.
type Checkout struct {
	Worktree
	record
	ctx                 context.Context
	objects             string       // the task's folder for snapshots and temporary files
	lock                *flock.Flock // nil if it is only viewed
	withoutDependencies bool         // see OwnWork
}

// View opens a worktree to read it, even while an agent or a check is at work in it.
func (w Worktree) View(ctx context.Context, objects string) (*Checkout, error) {
	if !atomicfile.Exists(w.recordPath()) || w.IsPending() { // Open upgrades it, or explains
		c, err := w.Open(ctx, objects)
		if err != nil {
			return nil, err
		}
		c.Unlock()
		return c, nil
	}
	c, err := w.newCheckout(ctx, objects)
	if err != nil {
		return nil, err
	}
	c.record, err = w.readRecord()
	return c, err
}

// Open locks a worktree to change it, and finishes whatever a killed command left
// half done. The caller must call Unlock.
func (w Worktree) Open(ctx context.Context, objects string) (*Checkout, error) {
	if w.IsPending() {
		return nil, refusal.Errorf("task %s has no files until the tasks that it depends on have succeeded\nSee `handoff status`.", w.name())
	}
	c, err := w.newCheckout(ctx, objects)
	if err != nil {
		return nil, err
	}
	if c.lock, err = lockFile(ctx, w.lockPath()); err != nil {
		return nil, err
	}
	if err := c.load(); err != nil {
		c.Unlock()
		return nil, err
	}
	return c, nil
}

func (w Worktree) newCheckout(ctx context.Context, objects string) (*Checkout, error) {
	if _, err := CheckGitVersion(ctx); err != nil {
		return nil, err
	}
	objects, err := makeObjectFolder(objects)
	return &Checkout{Worktree: w, ctx: ctx, objects: objects}, err
}

func (c *Checkout) load() (err error) {
	c.record, err = c.readRecord()
	switch {
	case errors.Is(err, fs.ErrNotExist) && c.Name == "":
		return c.upgrade()
	case err != nil:
		return err
	case !atomicfile.Exists(c.Parts[0].Store):
		return fmt.Errorf("%s is %w any more\nPut it back. Whatever is left of the task's files is in %s.", c.Origin, ErrNoRepository, c.Path)
	case c.IsClosed():
		return c.remove()
	case !c.hasFolder():
		return c.recreate()
	case c.TemporaryCommit != "":
		return c.restoreBranch()
	}
	return nil
}

// Unlock ends what Open began. It may be repeated.
func (c *Checkout) Unlock() {
	if c.lock != nil {
		c.lock.Close()
		c.lock = nil
	}
}

// IsClosed reports whether the worktree has been landed or discarded.
func (c *Checkout) IsClosed() bool { return c.Outcome != "" }

// LandedOn returns the branch on which the worktree was closed by landing, or "".
func (c *Checkout) LandedOn() string {
	if c.Outcome != Landed {
		return ""
	}
	return c.Onto
}

// LastLanded returns the worktree's latest landing, or nil.
func (c *Checkout) LastLanded() *Landing {
	if c.LastLanding == nil {
		return nil
	}
	return &Landing{Branch: c.Onto, Commit: c.LastLanding.To, Commits: c.LastLanding.Commits}
}

func lockFile(ctx context.Context, name string) (*flock.Flock, error) {
	lock := flock.New(name)
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return lock, nil
}

// lockRepository makes the commands that change the user's files or branches take turns.
func (c *Checkout) lockRepository() (*flock.Flock, error) {
	return lockFile(c.ctx, filepath.Join(c.Parts[0].Store, "handoff-turn"))
}

func (c *Checkout) save() error {
	c.Version = recordVersion
	data, err := json.Marshal(c.record)
	if err != nil {
		return err
	}
	return atomicfile.Write(c.recordPath(), data)
}

// hasFiles reports whether the worktree's folder holds the task's files now.
func (c *Checkout) hasFiles() bool {
	return !c.IsClosed() && c.TemporaryCommit == "" && c.hasFolder()
}

func (c *Checkout) hasFolder() bool { return !c.NoFolder && atomicfile.Exists(c.Path) }

// repo returns a part's repository. Once its folder is gone, that serves only for
// objects and refs.
func (c *Checkout) repo(p *part) *repository {
	root := filepath.Join(c.Path, p.Path)
	if c.IsClosed() || c.NoFolder || !atomicfile.Exists(root) {
		return newRepository(gitAt(c.ctx, c.objects, p.Store, c.objects), p.Store)
	}
	if p.Discovered {
		if r, err := open(c.ctx, root); r != nil && err == nil {
			r.temp = c.objects
			return r
		}
		return newRepository(gitAt(c.ctx, c.objects, c.objects, c.objects), c.objects) // every command fails
	}
	g := gitAt(c.ctx, realPath(root), p.GitDir, c.objects)
	if c.NoLFSDownloads && p == c.Parts[0] {
		g = g.withoutLFSDownloads()
	}
	return newRepository(g, p.GitDir)
}

func (c *Checkout) top() *repository { return c.repo(c.Parts[0]) }

// keep makes commits of a part reachable until the task is pruned.
func (c *Checkout) keep(p *part, commits ...string) error {
	updates := ""
	for _, commit := range slices.Compact(slices.Sorted(slices.Values(commits))) { // git refuses a repeat
		updates += fmt.Sprintf("update %s/kept/%s %[2]s\n", c.Refs, commit)
	}
	_, err := c.repo(p).output(updates, "update-ref", "--stdin")
	return err
}

// Snapshot is Take for the worktree, with the repository's filters.
func (c *Checkout) Snapshot() (Snapshot, error) { return c.top().take(c.objects) }
