package workspace

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"handoff/internal/plumbing/atomicfile"
)

// A Kind says what happened to a file.
type Kind string

// The kinds of change. The last two occur only in a State.
const (
	Added      Kind = "added"
	Modified   Kind = "modified"
	Deleted    Kind = "deleted"
	Renamed    Kind = "renamed"
	Untracked  Kind = "untracked"
	Conflicted Kind = "conflicted"
)

// A Change is one file's difference between two snapshots. Its paths have
// slashes and start at their Root.
type Change struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"` // of a renamed file
	Kind    Kind   `json:"kind"`
}

// Changes lists how the files differ between two snapshots, whether or not the
// difference was committed. It is empty unless both are of one repository.
func Changes(ctx context.Context, before, after Snapshot, objects string) ([]Change, error) {
	if before.IsZero() || before.Root != after.Root {
		return nil, nil
	}
	c, err := compare(ctx, before, after, objects)
	if err != nil {
		return nil, err
	}
	return changesOf(c.deltas, ""), nil
}

// Diff writes the same difference as a patch that `git apply` takes. A line above
// it names each file whose content was not recorded.
func Diff(ctx context.Context, w io.Writer, before, after Snapshot, objects string) error {
	if before.IsZero() || before.Root != after.Root {
		return ErrNoRepository
	}
	c, err := compare(ctx, before, after, objects)
	if err != nil || len(c.deltas) == 0 {
		return err
	}
	shown := treeEdit{base: c.to}
	for _, d := range c.deltas {
		if d.old.mode == modeOpaque || d.new.mode == modeOpaque {
			shown.set(d.Path, d.old)
			if _, err := fmt.Fprintf(w, "# %s, content not recorded: %q\n", d.Kind, d.Path); err != nil {
				return err
			}
		}
	}
	if err := c.amend(shown); err != nil {
		return err
	}
	return c.writePatch(w, c.from, c.to, "")
}

// A comparison is the difference between two trees.
type comparison struct {
	git
	objects  string
	from, to string
	deltas   []delta
}

// A delta is a change with the versions on either side.
type delta struct {
	Change
	old, new version
}

// compare leaves out what only seems to have changed, because the file left or
// entered the record.
func compare(ctx context.Context, before, after Snapshot, objects string) (*comparison, error) {
	c, err := compareTrees(ctx, before, after, objects)
	if err != nil {
		return nil, err
	}
	disk := newDisk(after.Root)
	unchanged := treeEdit{base: c.to}
	stillOnDisk := map[string]version{}
	var names strings.Builder
	for _, d := range splitRenames(c.deltas) {
		switch info := disk.stat(d.Path); {
		case !isFile(info):
		case d.old.mode == modeOpaque && strings.HasPrefix(stamp(info), d.old.id):
			unchanged.set(d.Path, d.old)
		case d.Kind == Deleted:
			stillOnDisk["./"+d.Path] = d.old
			names.WriteString("./" + d.Path + "\x00")
		}
	}
	if len(stillOnDisk) > 0 {
		ignored, err := c.output(names.String(), "check-ignore", "--no-index", "-z", "--stdin")
		if err != nil && exitCode(err) != 1 { // 1 says that none is
			return nil, err
		}
		for _, name := range records(ignored) {
			unchanged.set(strings.TrimPrefix(name, "./"), stillOnDisk[name])
		}
	}
	if len(unchanged.entries) == 0 {
		return c, nil
	}
	if err := c.amend(unchanged); err != nil {
		return nil, err
	}
	return c, c.read()
}

func compareTrees(ctx context.Context, before, after Snapshot, objects string) (*comparison, error) {
	c := &comparison{from: before.Tree, to: after.Tree}
	if c.from == c.to {
		return c, nil
	}
	var err error
	if c.objects, err = makeObjectFolder(objects); err != nil {
		return nil, err
	}
	dir := after.Root
	if !atomicfile.Exists(dir) { // a worktree that has been removed
		dir = c.objects
	}
	c.git = git{ctx: ctx, dir: dir}.withEnv("GIT_DIR="+after.Stores[0], "GIT_WORK_TREE="+dir).
		writingTo(c.objects, slices.Concat(before.Stores, after.Stores))
	return c, c.read()
}

// amend changes the later tree.
func (c *comparison) amend(edit treeEdit) (err error) {
	if len(edit.entries) > 0 {
		c.to, err = edit.write(c.git)
	}
	return err
}

func (c *comparison) read() (err error) {
	c.deltas, err = c.diffTrees(c.from, c.to, "-M")
	return err
}

// diffTrees returns the differences between two trees. Without the option -M, a
// rename is a deletion and an addition.
func (g git) diffTrees(from, to string, options ...string) ([]delta, error) {
	if from == to {
		return nil, nil
	}
	return g.readDeltas("diff-tree", append(options, "-r", from, to)...)
}

// readDeltas runs one of git's diff commands.
func (g git) readDeltas(command string, args ...string) (deltas []delta, err error) {
	rest, err := g.list(slices.Concat([]string{command, "-z", "--raw", "--no-abbrev", "--ignore-submodules=none"}, args, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	for ; len(rest) > 0; rest = rest[2:] {
		f := strings.Fields(rest[0][1:]) // two modes, two ids and a letter
		d := delta{Change{Path: rest[1], Kind: Modified}, version{f[0], f[2]}, version{f[1], f[3]}}
		switch f[4][0] {
		case 'A':
			d.Kind = Added
		case 'D':
			d.Kind = Deleted
		case 'R':
			d.Change, rest = Change{Path: rest[2], OldPath: rest[1], Kind: Renamed}, rest[1:]
		}
		if d.Kind == Renamed && d.new.mode == modeOpaque { // equal stamps do not prove a rename
			deltas = append(deltas, splitRenames([]delta{d})...)
		} else {
			deltas = append(deltas, d)
		}
	}
	return deltas, nil
}

// writePatch writes the difference between two trees, with folder before each path.
func (g git) writePatch(w io.Writer, from, to, folder string) error {
	return g.run(w, "", "diff-tree", "-r", "-M", "--patch", "--binary", "--no-ext-diff", "--no-textconv",
		"--src-prefix="+path.Join("a", folder)+"/", "--dst-prefix="+path.Join("b", folder)+"/", from, to)
}

// changesOf returns the changes of deltas, with folder before each path.
func changesOf(deltas []delta, folder string) (changes []Change) {
	for _, d := range deltas {
		d.Path = path.Join(folder, d.Path)
		if d.OldPath != "" {
			d.OldPath = path.Join(folder, d.OldPath)
		}
		changes = append(changes, d.Change)
	}
	return changes
}

func byPath(deltas []delta) map[string]delta {
	index := map[string]delta{}
	for _, d := range deltas {
		index[d.Path] = d
	}
	return index
}

// splitRenames returns deltas with each rename as a deletion and an addition.
func splitRenames(deltas []delta) []delta {
	var split []delta
	for _, d := range deltas {
		if d.Kind != Renamed {
			split = append(split, d)
			continue
		}
		absent := version{modeAbsent, strings.Repeat("0", len(d.old.id))}
		split = append(split,
			delta{Change{Path: d.OldPath, Kind: Deleted}, d.old, absent},
			delta{Change{Path: d.Path, Kind: Added}, absent, d.new})
	}
	return split
}
