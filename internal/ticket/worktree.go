package ticket

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"handoff/internal/workspace"
)

var (
	// ticketMention matches the name of a ticket in any text.
	ticketMention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`handoff-\d{4}-\d\d-\d\d-v\d+`) })
	// cdLine matches the `cd` of a start prompt. The groups are its start, the folder within
	// any clone if it has that, and the folder on the machine that wrote it, as shell words.
	cdLine = sync.OnceValue(func() *regexp.Regexp {
		const word = `(?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s'"\\;&])`
		return regexp.MustCompile(`(?m)^([ \t]*(?:[-*] |\d+\. )?cd +)(?:` + regexp.QuoteMeta(cloneTop) + `(` + word + `*) && test -f ` + word + `+ \|\| cd )?(` + word + `+)`)
	})
)

// StartInWorktree adapts a prompt that starts from a ticket to a run in w, so that the
// agent stays there. It returns any other prompt as it is, and every prompt if w is nil.
//
// An agent in a sandbox cannot write to the user's checkout. If sandboxed is true, the
// ticket is therefore consumed now, and the prompt says so.
func StartInWorktree(ctx context.Context, prompt string, w *workspace.Worktree, sandboxed bool, warn func(string)) string {
	if w == nil || !ticketMention().MatchString(prompt) {
		return prompt
	}
	note := "Work only in " + w.Path + ", whatever folder a ticket names. Read a ticket with `handoff ticket show PATH`: " +
		"its file here may be missing or out of date. Do not edit or move that file."
	project, path, ok := findStartedTicket(prompt, w)
	if ok {
		prompt = strings.ReplaceAll(movePaths(prompt, w, project), rpivCommand, consumeCommand)
		if strings.HasPrefix(prompt, "cd ") { // the first line may become the subject of a commit
			prompt = "Continue from ticket " + filepath.Base(path) + "\n\n" + prompt
		}
	}
	if ok && sandboxed {
		if _, drift, err := ConsumeWithDrift(ctx, path, warn); err == nil { // else the agent's own command says why
			prompt = withoutConsumeLine(prompt)
			note += " The ticket has been consumed for you."
			if len(drift) > 0 {
				note += " The project has moved since it was written: " + strings.Join(drift, " ")
			}
		}
	}
	return strings.TrimRight(prompt, "\n") + "\n\n(From handoff: " + note + ")"
}

// InWorktree returns the ticket as an agent in w should read it: its paths in the user's
// checkout lead to the worktree instead.
func (t *Ticket) InWorktree(w *workspace.Worktree) *Ticket {
	moved := *t
	project, _, _ := findStartedTicket(ParseBody(t.Body).Prompt(), w)
	moved.Body = movePaths(t.Body, w, project)
	return &moved
}

// findStartedTicket returns the ticket in the user's checkout that a start prompt consumes,
// and the folder there that its `cd` stands for. The `cd` may name another clone.
func findStartedTicket(prompt string, w *workspace.Worktree) (project, path string, ok bool) {
	name := consumePath(prompt)
	if name == "" {
		return "", "", false
	}
	projects := []string{cdFolder(prompt), w.OriginDir(), w.Origin}
	if match := cdLine().FindStringSubmatch(prompt); match != nil && strings.Contains(match[0], cloneTop) {
		projects = slices.Insert(projects, 0, filepath.Join(w.Origin, unquoteWord(match[2])))
	}
	for _, project := range projects {
		path := name
		if !filepath.IsAbs(name) {
			path = filepath.Join(project, name)
		}
		_, projectIsOurs := w.FromOrigin(project)
		_, ticketIsOurs := w.FromOrigin(path)
		if !filepath.IsAbs(project) || !projectIsOurs || !ticketIsOurs {
			continue
		}
		if _, err := Open(path); err == nil {
			return project, path, true
		}
	}
	return "", "", false
}

// cdFolder returns the folder of the first `cd` line, or "".
func cdFolder(prompt string) string {
	match := cdLine().FindStringSubmatch(prompt)
	if match == nil {
		return ""
	}
	dir := unquoteWord(match[3])
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir, "~/") {
		return filepath.Join(home, dir[2:])
	}
	return dir
}

func unquoteWord(word string) string {
	return strings.NewReplacer(`'\''`, "'", `\ `, " ", "'", "", `"`, "").Replace(word)
}

// movePaths makes the paths in s that lead into the user's checkout lead into w. If
// project is not empty, the first `cd` line goes to its counterpart.
func movePaths(s string, w *workspace.Worktree, project string) string {
	// The worktree comes first, so that it stays as it is even if it is inside the checkout.
	folders := [][2]string{{w.Path, w.Path}, {w.Origin, w.Path}}
	moved, ok := w.FromOrigin(project)
	at := cdLine().FindStringSubmatchIndex(s)
	if project == "" || !ok || at == nil {
		return replaceFolders(s, folders)
	}
	if dir := cdFolder(s); filepath.IsAbs(dir) {
		folders = append(folders, [2]string{dir, moved})
	}
	return replaceFolders(s[:at[3]], folders) + ShellPath(moved) + replaceFolders(s[at[1]:], folders)
}

// replaceFolders replaces the first folder of each pair with the second, wherever it is a
// whole path or the start of one.
func replaceFolders(s string, folders [][2]string) string {
	var patterns []string
	replacements := map[string]string{}
	for _, pair := range folders {
		from := filepath.ToSlash(pair[0])
		if _, ok := replacements[from]; !ok {
			patterns, replacements[from] = append(patterns, regexp.QuoteMeta(from)), filepath.ToSlash(pair[1])
		}
	}
	// A match includes the rest of a longer name, which then has no replacement.
	pattern := regexp.MustCompile(fmt.Sprintf(`[\w./-]*?(?:%s)(?:\.?[\w-]+)*`, strings.Join(patterns, "|")))
	return pattern.ReplaceAllStringFunc(s, func(match string) string {
		if to, ok := replacements[match]; ok {
			return to
		}
		return match
	})
}

// withoutConsumeLine removes the first line that is only a consume command.
func withoutConsumeLine(prompt string) string {
	for line := range strings.Lines(prompt) {
		if strings.HasPrefix(strings.TrimSpace(line), consumeCommand) {
			return strings.Replace(prompt, line, "", 1)
		}
	}
	return prompt
}
