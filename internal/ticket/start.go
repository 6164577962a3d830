package ticket

import (
	"fmt"
	"path/filepath"
	"strings"

	"handoff/internal/plumbing/text"
)

// The commands that consume a ticket: ours, and rpiv-loop's.
const (
	consumeCommand = "handoff ticket consume"
	rpivCommand    = "/rpiv-loop:handoff --mark-consumed"
)

// stepsInPrompt is how many of the next steps the start prompt repeats.
const stepsInPrompt = 3

// ShellPath quotes a path as one word of a shell command. A path that starts with "-" gets a
// "./" prefix, so that it is not read as a flag.
func ShellPath(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return text.ShellQuote(filepath.ToSlash(path))
}

// startPrompt returns the prompt that starts a new session from the ticket at path, which
// is relative to project.
func startPrompt(project, path string, read, steps []string, lang text.Language) string {
	var b strings.Builder
	fmt.Fprintf(&b, "cd %s\n", ShellPath(project))
	fmt.Fprintf(&b, lang.Pick("Read %s (this ticket)\n", "读 %s（本交接单）\n"), ShellPath(path))
	for _, file := range read {
		fmt.Fprintf(&b, lang.Pick("Read %s\n", "读 %s\n"), oneLine(file))
	}
	fmt.Fprintf(&b, "\n%s %s\n\n", consumeCommand, ShellPath(path))
	b.WriteString(lang.Pick("Then follow the ticket's next steps:\n", "然后按交接单的下一步动作执行：\n"))
	for i, step := range steps[:min(len(steps), stepsInPrompt)] {
		fmt.Fprintf(&b, "%d. %s\n", i+1, step)
	}
	return b.String()
}

// Prompt returns the start prompt without its fence.
func (b Body) Prompt() string {
	var code strings.Builder
	var fences text.FenceTracker
	for line := range strings.Lines(b.Text(Start)) {
		wasOpen := fences.Open != ""
		if fences.InCode(line) && wasOpen && fences.Open != "" {
			code.WriteString(line)
		}
	}
	if code.Len() == 0 {
		return b.Text(Start)
	}
	return trimBlank(code.String())
}

// consumePath returns the path on a start prompt's consume line, or "".
func consumePath(prompt string) (path string) {
	for line := range strings.Lines(prompt) {
		for _, command := range []string{consumeCommand, rpivCommand} {
			if _, rest, ok := strings.Cut(strings.Join(strings.Fields(line), " "), command); ok {
				path, _, _ = strings.Cut(strings.TrimSpace(rest), " ")
				return strings.Trim(path, "`'\".")
			}
		}
	}
	return ""
}

// rewriteStartSection updates a start section that was written before the ticket had a
// name. The result reads and consumes path, and also reads the files in read.
func rewriteStartSection(section, path string, read []string, lang text.Language) string {
	prompt := Body{{Kind: Start, Text: section}}.Prompt()
	rewritten := prompt
	if old := consumePath(prompt); old != "" && !strings.HasPrefix(old, "<") {
		rewritten = strings.NewReplacer(" "+old, " "+ShellPath(path), "`"+old, "`"+ShellPath(path), "'"+old+"'", ShellPath(path), `"`+old+`"`, ShellPath(path)).Replace(prompt)
	}
	for _, file := range read {
		rewritten += "\n" + lang.Pick("Read ", "读 ") + oneLine(file)
	}
	if prompt == section {
		return text.Fence(rewritten)
	}
	return strings.Replace(section, prompt, rewritten, 1)
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
