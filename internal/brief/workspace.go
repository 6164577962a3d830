package brief

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/paths"
	"handoff/internal/plumbing/text"
)

// oneLine puts s on a single line of limited length.
func oneLine(s string) string { return text.Line(s, 1000) }

func (l *layout) addWorkspace(c *checkpoint.Checkpoint, since int, drift []string) {
	add := func(list *[]*item, label, s string) {
		*list = append(*list, l.workspace.add(checkpoint.PartFiles, label, oneLine(s)))
	}
	dir := c.Source.Dir
	status := map[string]string{} // by absolute path
	git := c.Workspace
	if dir != "" {
		add(&l.state, "folder: ", dir)
	}
	if git != nil && git.Root != "" {
		add(&l.state, "git: ", fmt.Sprintf("%s at %s; uncommitted files: %d",
			cmp.Or(git.Branch, "detached"), cmp.Or(text.Head(git.Head, 12), "no commit"), len(git.Files)))
		for _, f := range git.Files {
			status[path.Join(toSlash(git.Root), f.Path)] = string(f.Status)
		}
	}
	for _, change := range drift {
		add(&l.state, "differs from the checkpoint: ", change)
	}

	var edited, others []*item
	for _, f := range c.Files {
		if f.Segment >= since {
			file := toSlash(f.Path)
			add(&edited, "edited: ", relativePath(dir, file))
			delete(status, file)
		}
	}
	if git != nil {
		for _, f := range git.Files {
			if file := path.Join(toSlash(git.Root), f.Path); status[file] != "" {
				add(&others, "uncommitted, "+status[file]+": ", relativePath(dir, file))
			}
		}
	}
	slices.Reverse(edited)
	l.files, l.uncommitted = edited, others
}

func toSlash(file string) string { return strings.ReplaceAll(file, `\`, "/") }

// relativePath returns file relative to dir if it is inside dir, and unchanged otherwise.
func relativePath(dir, file string) string {
	if dir == "" {
		return file
	}
	relative, _ := paths.CutPrefix(file, strings.TrimSuffix(toSlash(dir), "/")+"/")
	return relative
}
