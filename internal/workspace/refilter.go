package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Refilter is for work from a machine that may lack this one's filters. If a file has been
// committed unfiltered after the commit since, it replaces the commits after that with one that
// is filtered, and adds that to a. So no plain text of a git-crypt file can land.
//
// merged is the commit of the user's branch that the work was to merge, or "".
func (c *Checkout) Refilter(a *Arrival, since, merged string) error {
	files, err := c.filteredFiles(since)
	if err != nil || files == nil {
		return err
	}
	if files, err = c.stageFiltered(files); err != nil || len(files) == 0 {
		return err
	}
	if err := c.recommit(files, since, merged); err != nil {
		return err
	}
	a.After = c.TipSnapshot()
	a.Warnings = append(a.Warnings, "The other machine lacks the git filter for "+NameFiles(files)+", so its work was committed again here, as one commit.")
	return nil
}

func (c *Checkout) recommit(unfiltered []string, since, merged string) error {
	r := c.top()
	for _, name := range unfiltered { // git-crypt may check out plain text as an empty file
		if info, err := os.Lstat(filepath.Join(c.Path, name)); err == nil && info.Size() == 0 {
			if err := c.writeUnfiltered(name); err != nil {
				return err
			}
		}
	}
	if _, err := c.stageFiltered(unfiltered); err != nil {
		return err
	}
	message, err := r.output("", "log", "--reverse", "--first-parent", "--format=%B", since+".."+c.Tip, "--")
	if err != nil {
		return err
	}
	tree, err := r.line("", "write-tree")
	if err != nil {
		return err
	}
	if hasMerged, _ := r.contains(c.Tip, merged); !hasMerged { // "" is in no history
		merged = ""
	}
	if hasStart, _ := r.contains(since, c.Parts[0].Start); !hasStart { // the work has brought another start
		since = c.Parts[0].Start
	}
	tip, err := r.commitTree(tree, message, false, since, merged)
	if err != nil {
		return err
	}
	return c.moveBranch(tip)
}

// filteredFiles returns the files that have a filter, among those that have changed since a commit.
func (c *Checkout) filteredFiles(since string) (files []string, err error) {
	changed, err := c.top().output("", "diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", since, c.Tip)
	if err != nil || changed == "" {
		return nil, err
	}
	attributes, err := c.top().output(changed, "check-attr", "-z", "--stdin", "--all")
	for fields := range slices.Chunk(strings.Split(attributes, "\x00"), 3) { // a path, an attribute and its value
		if len(fields) < 3 || fields[1] != "filter" {
			continue
		}
		if info, err := os.Lstat(filepath.Join(c.Path, fields[0])); err == nil && info.Mode().IsRegular() { // a sparse checkout may lack it
			files = append(files, fields[0])
		}
	}
	return files, err
}

// stageFiltered adds files to the index through their filters, and returns those that then differ from the tip.
func (c *Checkout) stageFiltered(files []string) ([]string, error) {
	g := c.top().withEnv("GIT_LITERAL_PATHSPECS=1")
	if err := g.forPaths(files, "add", "--renormalize", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
		return nil, err
	}
	return g.list("diff-index", "--cached", "-z", "--name-only", c.Tip)
}

// writeUnfiltered gives a file the content that the tip stores for it.
func (c *Checkout) writeUnfiltered(name string) error {
	content, err := c.top().output("", "cat-file", "blob", c.Tip+":"+name)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.Path, name), []byte(content), 0o666)
}
