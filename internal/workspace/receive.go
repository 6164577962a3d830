package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/parallel"
	"handoff/internal/plumbing/text"
)

// ReceiveOptions say what work arrives, and in which repository.
type ReceiveOptions struct {
	Commits
	Bundle string            // the file that WriteBundle wrote
	LFS    map[string]string // the files of LFS objects, by their ids
	Limit  int64             // in bytes, when unpacked

	Dir string // a folder of the repository
	// Managed means that the repository is handoff's own. It is made if Dir does not exist.
	Managed bool
	// Related means that the work is known to have come from this repository.
	Related bool
}

// Incoming is work whose commits are now in a repository, with no ref to them yet.
type Incoming struct {
	Commits
	repo    *repository
	managed bool
}

// lenientChecks are the flaws of old histories that do no harm. Every other flaw that
// git knows, such as a path with ".." or ".git" in it, is an error.
const lenientChecks = "zeroPaddedFilemode=ignore,badFilemode=ignore,zeroPaddedDate=ignore,badDate=ignore,badTimezone=ignore,badName=ignore," +
	"badEmail=ignore,missingEmail=ignore,missingNameBeforeEmail=ignore,missingSpaceBeforeEmail=ignore,missingSpaceBeforeDate=ignore"

var errOtherRepository = errors.New("the export is for another repository\nImport it in a clone of the one that it was made in.")

// Receive checks exported work and adds its objects to a repository. If the work
// fails a check, nothing is added. It runs no filter and no hook.
func Receive(ctx context.Context, o ReceiveOptions) (*Incoming, error) {
	if err := o.validate(); err != nil {
		return nil, fmt.Errorf("the export is damaged: %w", err)
	}
	if _, err := CheckGitVersion(ctx); err != nil {
		return nil, err
	}
	isNew := o.Managed && !atomicfile.Exists(o.Dir)
	in, err := o.receive(ctx, isNew)
	if err != nil && isNew {
		return nil, errors.Join(err, os.RemoveAll(o.Dir))
	}
	return in, err
}

// validate makes the names safe to give to git.
func (c Commits) validate() error {
	for _, id := range slices.Concat([]string{c.Base, c.Start, c.Tip, cmp.Or(c.Repository, c.Tip)}, c.Received, c.Needs, c.Shallow) {
		if !IsCommitID(id) || len(id) != len(c.Tip) {
			return fmt.Errorf("%q is no commit's id", text.Line(id, 70))
		}
	}
	if !fs.ValidPath(c.Dir) || !filepath.IsLocal(c.Dir) {
		return fmt.Errorf("its folder %q is outside the repository", text.Line(c.Dir, 200))
	}
	return nil
}

// IsCommitID reports whether s has the form of a commit's full id.
func IsCommitID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

func (o ReceiveOptions) receive(ctx context.Context, isNew bool) (*Incoming, error) {
	if isNew {
		format := map[int]string{40: "sha1", 64: "sha256"}[len(o.Tip)]
		if err := (git{ctx: ctx}).do("init", "--quiet", "--template=", "--object-format="+format, "--", o.Dir); err != nil {
			return nil, err
		}
	}
	r, within, err := locate(ctx, o.Dir)
	if err != nil {
		return nil, err
	}
	if r == nil || o.Managed && within != "." {
		return nil, fmt.Errorf("the export holds code, and %s is %w\nImport it in a clone.", o.Dir, ErrNoRepository)
	}
	if len(o.Tip) != r.idLength {
		return nil, errOtherRepository
	}
	if o.Onto != "" && r.do("check-ref-format", "refs/heads/"+o.Onto) != nil {
		return nil, fmt.Errorf("the export is damaged: %q cannot name a branch", text.Line(o.Onto, 200))
	}
	if err := o.checkNeeds(r); err != nil {
		return nil, err
	}
	// Git keeps pushed objects apart in the same way, and `git gc` removes such a folder in time.
	quarantine, err := os.MkdirTemp(filepath.Join(r.store, "objects"), "tmp_objdir-handoff-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(quarantine)
	if err := o.unpack(r, quarantine); err != nil {
		return nil, err
	}
	if err := o.admit(r, quarantine); err != nil {
		return nil, err
	}
	return &Incoming{o.Commits, r, o.Managed}, nil
}

// checkNeeds refuses a bundle that builds on commits which r lacks.
func (o ReceiveOptions) checkNeeds(r *repository) error {
	have, err := r.existingCommits(o.Needs)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(o.Needs, func(id string) bool { return !slices.Contains(have, id) })
	if i < 0 {
		return nil
	}
	head, err := r.findCommit("HEAD")
	if err != nil {
		return err
	}
	fetch := "git fetch --all"
	if r.shallowCommits() != nil {
		fetch = "git fetch --unshallow"
	} else if o.Repository != "" && head != "" && !o.Related {
		if first, err := r.findCommit(o.Repository); err != nil || first == "" {
			return cmp.Or(err, errOtherRepository)
		}
	}
	return fmt.Errorf("the export's base commit %.12s is missing here\nGet it with `%s`, or export again with `--have %s`.", o.Needs[i], fetch, cmp.Or(head, "none"))
}

// existingCommits returns those of ids that name a commit here.
func (g git) existingCommits(ids []string) (commits []string, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	out, err := g.output(revisions(ids, nil), "cat-file", "--batch-check=%(objectname) %(objecttype)")
	for line := range strings.Lines(out) {
		if id, ok := strings.CutSuffix(line, " commit\n"); ok {
			commits = append(commits, id)
		}
	}
	return commits, err
}

// unpack puts the bundle's objects in the folder quarantine, and checks them there.
func (o ReceiveOptions) unpack(r *repository, quarantine string) error {
	g := r.withEnv("GIT_OBJECT_DIRECTORY=" + quarantine).readingFrom(r.store)
	if o.Managed && o.Shallow != nil {
		shallow := filepath.Join(quarantine, "shallow")
		ids := slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.shallowCommits(), o.Shallow))))
		if err := os.WriteFile(shallow, []byte(revisions(ids, nil)), 0o600); err != nil {
			return err
		}
		g = g.withEnv("GIT_SHALLOW_FILE=" + shallow)
	}
	err := o.checkObjects(g)
	switch {
	case r.ctx.Err() != nil || errors.Is(err, ErrTooLarge):
		return cmp.Or(context.Cause(r.ctx), err)
	case err != nil && o.Shallow != nil && !o.Managed:
		return fmt.Errorf("the export comes from a shallow clone, and the history before its commit %.12s is missing here\nRun `git fetch --unshallow` there, and export again.", o.Shallow[0])
	case err != nil:
		return fmt.Errorf("the export's commits are refused: %w", err)
	case o.Managed || o.Related || o.Needs != nil:
		return nil
	}
	// It holds its whole history. A clone shares some of that, unless it has no commit yet.
	if own, err := r.line("", "rev-list", "--max-count=1", "--all"); err != nil || own == "" {
		return err
	}
	first, err := g.firstCommit(o.Base)
	if err != nil {
		return err
	}
	history, err := g.words("rev-list", o.Base, "--")
	if err != nil {
		return err
	}
	if r.shallowCommits() == nil {
		history = []string{first}
	}
	if shared, err := r.existingCommits(history); err != nil || shared == nil {
		return cmp.Or(err, errOtherRepository)
	}
	return nil
}

func (o ReceiveOptions) checkObjects(g git) error {
	if err := cmp.Or(o.CheckBundleSize(g.ctx, o.Bundle, o.Limit), checkLFSObjects(o.LFS)); err != nil {
		return err
	}
	pack, f, err := openPack(o.Bundle)
	if err != nil {
		return err
	}
	defer f.Close()
	indexer := g
	indexer.stdin = pack
	if err := indexer.do("index-pack", "--stdin", "--fix-thin", "--strict="+lenientChecks); err != nil {
		return err
	}
	heads := []string{o.Base, o.Start, o.Tip}
	if found, err := g.existingCommits(heads); err != nil || len(found) < len(heads) {
		return cmp.Or(err, errors.New("it names a commit that it does not hold"))
	}
	checks := []func() error{func() error { return o.checkHistory(g) }}
	for _, commit := range slices.Compact([]string{o.Start, o.Tip}) { // a check may check out Start
		checks = append(checks, func() error { return g.checkFilesSize(commit, o.Limit) })
	}
	errs := make([]error, len(checks))
	parallel.Each(len(checks), func(i int) { errs[i] = checks[i]() })
	return cmp.Or(errs...)
}

// checkHistory refuses commits that are in the wrong order, or that lack an object.
func (o ReceiveOptions) checkHistory(g git) error {
	if ordered, err := g.contains(o.Start, o.Base); err != nil || !ordered {
		return cmp.Or(err, errors.New("its start is not built on its base"))
	}
	return g.do("rev-list", "--objects", "--quiet", o.Base, o.Start, o.Tip, "--not", "--all", "--")
}

// admit moves what has passed the checks into the repository.
func (o ReceiveOptions) admit(r *repository, quarantine string) error {
	if err := r.addLFSObjects(o.LFS); err != nil {
		return err
	}
	packs, err := os.ReadDir(filepath.Join(quarantine, "pack"))
	if err != nil {
		return err
	}
	for _, entry := range slices.Backward(packs) { // the index last, since git finds a pack by that
		to := filepath.Join(r.store, "objects", "pack", entry.Name())
		if atomicfile.Exists(to) {
			continue
		}
		if err := cmp.Or(makeParents(to), os.Rename(filepath.Join(quarantine, "pack", entry.Name()), to)); err != nil {
			return err
		}
	}
	if !o.Managed {
		return nil
	}
	if shallow := filepath.Join(quarantine, "shallow"); atomicfile.Exists(shallow) {
		if err := os.Rename(shallow, filepath.Join(r.store, "shallow")); err != nil {
			return err
		}
	}
	// The sender is this repository's remote. The ref keeps its history after tasks are
	// pruned, and tells an export what the sender has.
	return r.do("update-ref", "refs/remotes/sender/"+o.Base, o.Base)
}

// KnownCommits returns the newest commits that a repository's refs point to, for the
// other side's WriteBundle. The list is empty, and not nil, if dir is no repository's top.
func KnownCommits(ctx context.Context, dir string) ([]string, error) {
	r, err := open(ctx, dir)
	if r == nil || err != nil {
		return []string{}, err
	}
	var ids []string
	for _, refs := range []string{"refs/remotes", "refs/heads"} {
		more, err := r.words("for-each-ref", "--count=100", "--sort=-committerdate", "--format=%(objectname)", refs)
		if err != nil {
			return nil, err
		}
		ids = append(ids, more...)
	}
	return append([]string{}, ids...), nil
}
