package setup

import (
	"embed"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"handoff/internal/config"
	"handoff/internal/harness"
	"handoff/internal/plumbing/text"
	"handoff/internal/setup/skills"
)

//go:embed templates
var templates embed.FS

// builtInSkills returns handoff's skills, with paths relative to a skill folder. It also
// returns a message for each backend whose skill name is already in use.
func builtInSkills(backends []config.Backend, program string) (files []file, conflicts []string) {
	skill := func(name, template, backend string, replacements ...string) file {
		source, _ := templates.ReadFile("templates/" + template)
		fill := strings.NewReplacer(append(replacements, "{handoff}", text.ShellQuote(filepath.ToSlash(program)), "{name}", name, "{signature}", harness.InstallNotice, "\r\n", "\n")...)
		return file{path: filepath.Join(name, skills.MainFile), what: "skill /" + name, content: fill.Replace(string(source)), backend: backend}
	}
	files = []file{skill("handoff", "switch.md", ""), skill("handoff-ticket", "ticket.md", ""), skill("handoff-search", "search.md", ""),
		skill("handoff-split", "split.md", "")}
	for _, b := range backends {
		name := skillName(b.Name)
		f := skill(name, "backend.md", b.Name, "{backend}", text.ShellQuote(b.Name), "{description}", strconv.Quote(skillDescription(b, name)))
		if slices.ContainsFunc(files, func(other file) bool { return other.path == f.path }) {
			conflicts = append(conflicts, fmt.Sprintf("Backend %q gets no skill, since /%s is taken. Rename it to give it one.", b.Name, name))
			continue
		}
		files = append(files, f)
	}
	return files, conflicts
}

// skillName returns the name of a backend's skill, within the 64 characters that harnesses allow.
func skillName(backend string) string {
	words := strings.FieldsFunc(strings.ToLower(backend), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if slices.Equal(words, []string{"deepseek"}) {
		return "handoff-ds" // the name that handoff-cli used
	}
	return strings.TrimRight(text.Head("handoff-"+strings.Join(words, "-"), 64), "-")
}

// skillDescription returns the text that an agent reads to decide whether to use a
// backend's skill.
func skillDescription(b config.Backend, skill string) string {
	return strings.TrimSpace(fmt.Sprintf(`Delegate a task to the %[1]s agent in the background, and get one result file back. `+
		`Use when the user says /%[2]s, "have %[1]s do this", "hand this off to %[1]s", "ask %[1]s", `+
		`"让 %[1]s 做", "交给 %[1]s", "派给 %[1]s" or "问问 %[1]s", and to follow up such a task. %[3]s`,
		text.Line(b.Name, 40), skill, text.Line(b.Description, 300)))
}
