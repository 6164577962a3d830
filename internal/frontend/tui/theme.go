package tui

import (
	"encoding/json"
	"os"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
	"handoff/internal/store"
	"handoff/internal/task"
)

// A theme holds the colours for a dark or a light terminal. It follows the
// terminal's background until the user chooses one.
type theme struct{ dark, chosen bool }

// The choice is stored in the same format as in handoff-cli.
const (
	stateFile  = "tui_state.json"
	darkTheme  = "textual-dark"
	lightTheme = "textual-light"
)

func savedTheme(dir home.Dir) theme {
	var state struct{ Theme string }
	data, _ := os.ReadFile(dir.Join(stateFile))
	_ = json.Unmarshal(data, &state) // without a choice, the terminal decides
	return theme{dark: state.Theme != lightTheme, chosen: state.Theme != ""}
}

func (t *theme) toggle(dir home.Dir) error {
	t.dark, t.chosen = !t.dark, true
	name := lightTheme
	if t.dark {
		name = darkTheme
	}
	return atomicfile.Write(dir.Join(stateFile), []byte(`{"theme": "`+name+`"}`+"\n"))
}

func (t theme) colour(onLight, onDark string) lipgloss.Style {
	return lipgloss.NewStyle().Foreground(lipgloss.LightDark(t.dark)(lipgloss.Color(onLight), lipgloss.Color(onDark)))
}

func (t theme) accent() lipgloss.Style { return t.colour("25", "75") }
func (t theme) faint() lipgloss.Style  { return t.colour("242", "245") }
func (t theme) good() lipgloss.Style   { return t.colour("28", "114") }
func (t theme) warn() lipgloss.Style   { return t.colour("130", "221") }
func (t theme) bad() lipgloss.Style    { return t.colour("160", "203") }
func (t theme) title() lipgloss.Style  { return t.accent().Bold(true) }

func (t theme) status(s store.Status) lipgloss.Style {
	switch s {
	case store.Success:
		return t.good()
	case store.Error:
		return t.bad()
	case store.Running:
		return t.accent()
	case store.Waiting:
		return t.warn().Bold(true)
	}
	return t.faint()
}

func (t theme) state(s task.State) lipgloss.Style {
	switch s {
	case task.Ready:
		return t.good()
	case task.Failed, task.Conflict:
		return t.bad()
	case task.Running:
		return t.accent()
	case task.NeedsYou:
		return t.warn().Bold(true)
	}
	return t.faint()
}

// paint styles each line separately, so that a line keeps its style when the
// lines above it scroll off the screen.
func paint(style lipgloss.Style, lines []string) []string {
	for i, line := range lines {
		lines[i] = style.Render(line)
	}
	return lines
}

func wrap(s string, width int) []string {
	s = strings.ReplaceAll(strings.TrimRight(s, "\n"), "\t", "    ")
	return strings.Split(ansi.Wrap(s, max(width, 2), ""), "\n")
}

func truncate(line string, width int) string { return ansi.Truncate(line, width, "…") }

// fitWidth truncates or pads a line to a width.
func fitWidth(line string, width int) string {
	line = truncate(line, width)
	return line + strings.Repeat(" ", max(0, width-ansi.StringWidth(line)))
}

// hang makes a hanging indent: it puts mark before the first line, and indents
// the other lines by the width of mark.
func hang(mark string, lines []string) []string {
	indent := strings.Repeat(" ", ansi.StringWidth(mark))
	for i := range lines {
		lines[i], mark = mark+lines[i], indent
	}
	return lines
}
