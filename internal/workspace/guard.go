package workspace

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// A Guard notices two things that an agent can do in a worktree without leaving a
// trace in its commits: writing ignored files, and taking entries from the stash,
// which git shares between all worktrees.
type Guard struct{ ignored map[string]string }

// lostStashRefs is the prefix of the refs that keep stash entries which vanished. They
// are the user's work, so pruning a task leaves them.
const lostStashRefs = "refs/handoff/stash/"

// Guard is called before an agent starts.
func (c *Checkout) Guard() (Guard, error) {
	entries, err := c.stashEntries()
	if err != nil {
		return Guard{}, err
	}
	var refs strings.Builder
	for _, id := range entries {
		fmt.Fprintf(&refs, "update %s/stash/%s %[2]s\n", c.Refs, id)
	}
	if len(entries) > 0 {
		if _, err := c.top().output(refs.String(), "update-ref", "--stdin"); err != nil {
			return Guard{}, err
		}
	}
	ignored, err := c.ignoredStamps()
	return Guard{ignored}, err
}

// EndGuard is called after the agent has ended. It returns the ignored paths that
// were written since g was made, and the refs that keep the stash entries that vanished.
func (c *Checkout) EndGuard(g Guard) (ignored, stashRefs []string, err error) {
	if stashRefs, err = c.keepLostStashEntries(); err != nil {
		return nil, nil, err
	}
	now, err := c.ignoredStamps()
	if err != nil {
		return nil, stashRefs, err
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if now[name] != g.ignored[name] {
			ignored = append(ignored, name)
		}
	}
	if ignored == nil {
		return nil, stashRefs, nil
	}
	c.Ignored = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Ignored, ignored))))
	return ignored, stashRefs, c.save()
}

// IgnoredPaths returns the ignored paths that agents wrote, and that are still there.
func (c *Checkout) IgnoredPaths() (paths []string) {
	if len(c.Ignored) == 0 {
		return nil
	}
	now, err := c.top().ignoredPaths()
	for _, name := range c.Ignored {
		if err != nil || slices.Contains(now, name) {
			paths = append(paths, name)
		}
	}
	return paths
}

// ignoredPaths lists the ignored files, with an ignored folder in place of its files.
func (r *repository) ignoredPaths() (paths []string, err error) {
	entries, err := r.list("status", "--porcelain", "-z", "--ignored=matching", "--untracked-files=all", "--no-renames", "--ignore-submodules=all")
	for _, entry := range entries {
		if name, ok := strings.CutPrefix(entry, "!! "); ok {
			paths = append(paths, name)
		}
	}
	return paths, err
}

// ignoredStamps returns, for each ignored path, a value that changes when a file in it does.
func (c *Checkout) ignoredStamps() (map[string]string, error) {
	paths, err := c.top().refreshing().ignoredPaths()
	stamps := map[string]string{}
	for _, name := range paths {
		sum, files := sha256.New(), 0
		_ = filepath.WalkDir(filepath.Join(c.Path, name), func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() { // what cannot be read does not count
				if info, err := entry.Info(); err == nil {
					fmt.Fprintln(sum, file, info.Size(), info.ModTime().UnixNano())
					files++
				}
			}
			return c.ctx.Err()
		})
		if files > 0 {
			stamps[name] = string(sum.Sum(nil))
		}
	}
	return stamps, err
}

func (c *Checkout) stashEntries() ([]string, error) {
	entries, err := c.top().words("rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--")
	slices.Sort(entries)
	return slices.Compact(entries), err
}

func (c *Checkout) keepLostStashEntries() (refs []string, err error) {
	r := c.top()
	before, err := r.words("for-each-ref", "--format=%(objectname)", c.Refs+"/stash")
	if err != nil || len(before) == 0 {
		return nil, err
	}
	now, err := c.stashEntries()
	if err != nil {
		return nil, err
	}
	var updates strings.Builder
	for _, id := range before {
		if !slices.Contains(now, id) {
			refs = append(refs, lostStashRefs+id[:12])
			fmt.Fprintf(&updates, "update %s%s %s\n", lostStashRefs, id[:12], id)
		}
		fmt.Fprintf(&updates, "delete %s/stash/%s\n", c.Refs, id)
	}
	_, err = r.output(updates.String(), "update-ref", "--stdin")
	return refs, err
}
