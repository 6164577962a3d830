package brief

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/text"
)

// oneLine keeps a name from running over lines.
func oneLine(s string) string { return text.Line(s, 1000) }

func (d *draft) addWorkspace(c *checkpoint.Checkpoint, since int, drift []string) {
	add := func(list *[]*item, label, s string) {
		*list = append(*list, d.workspace.add(checkpoint.PartFiles, label, oneLine(s)))
	}
	dir := c.Source.Dir
	status := map[string]string{} // by absolute path
	git := c.Workspace
	if dir != "" {
		add(&d.state, "folder: ", dir)
	}
	if git != nil && git.Root != "" {
		add(&d.state, "git: ", fmt.Sprintf("%s at %s; uncommitted files: %d",
			cmp.Or(git.Branch, "detached"), cmp.Or(text.Head(git.Head, 12), "no commit"), len(git.Files)))
		for _, f := range git.Files {
			status[path.Join(slashed(git.Root), f.Path)] = string(f.Status)
		}
	}
	for _, change := range drift {
		add(&d.state, "differs from the checkpoint: ", change)
	}

	var edited, others []*item
	for _, f := range c.Files {
		if f.Leg >= since {
			file := slashed(f.Path)
			add(&edited, "edited: ", relative(dir, file))
			delete(status, file)
		}
	}
	if git != nil {
		for _, f := range git.Files {
			if file := path.Join(slashed(git.Root), f.Path); status[file] != "" {
				add(&others, "uncommitted, "+status[file]+": ", relative(dir, file))
			}
		}
	}
	slices.Reverse(edited)
	d.files, d.uncommitted = edited, others
}

func slashed(file string) string { return strings.ReplaceAll(file, `\`, "/") }

// relative shortens a file that lies in dir.
func relative(dir, file string) string {
	if dir == "" {
		return file
	}
	return strings.TrimPrefix(file, strings.TrimSuffix(slashed(dir), "/")+"/")
}
