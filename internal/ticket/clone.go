package ticket

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/paths"
	"handoff/internal/plumbing/text"
	"handoff/internal/transfer"
)

// A ticket is committed, and read in other clones. So nothing in it may depend on the
// machine that wrote it.

// cloneTop is a shell word for the top of the clone that the shell is in.
const cloneTop = `"$(git rev-parse --show-toplevel)"`

// forAnyClone rewrites a start prompt's `cd` to project. The new line goes to the same folder
// of the current clone if that has the ticket at path, and else to project as before. root is
// the top of project's repository, or "".
func forAnyClone(prompt, project, root, path string) string {
	resolved, _ := filepath.EvalSymlinks(project) // as root is
	within, err := filepath.Rel(root, resolved)
	at := cdLine().FindStringSubmatchIndex(prompt)
	if root == "" || err != nil || at == nil || !paths.Same(cdFolder(prompt), project) {
		return prompt
	}
	inClone := cloneTop
	if within != "." {
		inClone += ShellPath("/" + within)
	}
	return prompt[:at[3]] + fmt.Sprintf("%s && test -f %s || cd %s", inClone, ShellPath(path), ShellPath(project)) + prompt[at[1]:]
}

// relativeInside returns path relative to dir if it is in there, and else as it is.
func relativeInside(dir, path string) string {
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return path
}

// The headings of a session's brief. The session's id follows them.
const (
	englishBriefHeading = "Brief of the session"
	chineseBriefHeading = "会话简报"
)

// AddBrief adds the brief of a session, for a reader who does not have that session.
func (d *Draft) AddBrief(source checkpoint.Source, brief string) {
	heading := d.Language.Pick(englishBriefHeading, chineseBriefHeading) + " " + text.Line(source.SessionID, 100)
	// The markers name a checkpoint, which the reader does not have either.
	lines := slices.DeleteFunc(strings.Split(brief, "\n"), func(line string) bool { return strings.HasPrefix(line, checkpoint.MarkerPrefix) })
	brief = transfer.Relocator([]string{source.Dir}, ".")(strings.Join(lines, "\n"))
	d.body = append(d.body, Section{Heading: strings.TrimSpace(heading), Text: text.Fence(EscapeTemplateVariables(brief))})
}

func (s Section) isBrief() bool {
	return strings.HasPrefix(s.Heading, englishBriefHeading) || strings.HasPrefix(s.Heading, chineseBriefHeading)
}
