package tui

import (
	"slices"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"handoff/internal/plumbing/text"
)

// A dialog takes the screen and the keys until it removes itself from the model.
type dialog interface {
	// press gets a key's name and the text that it types, or just pasted text.
	press(m *model, key, typed string) tea.Cmd
	view(m *model) (lines []string, keys string)
}

// An input is a text that is typed at its end.
type input string

func (in *input) press(key, typed string) {
	s := string(*in)
	switch key {
	case "backspace":
		_, size := utf8.DecodeLastRuneInString(s)
		s = s[:len(s)-size]
	case "ctrl+w":
		s = s[:strings.LastIndexByte(strings.TrimRight(s, " "), ' ')+1]
	case "ctrl+u":
		s = ""
	default:
		s += strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(typed)
	}
	*in = input(s)
}

func (in *input) view(m *model, label string) string {
	shown := strings.NewReplacer("\n", "⏎", "\t", " ").Replace(text.EscapeControls(string(*in)))
	if over := ansi.StringWidth(label+shown) + 3 - m.width; over > 0 {
		shown = ansi.TruncateLeft(shown, over+2, "…")
	}
	return m.theme.title().Render(label+": ") + shown + m.theme.accent().Reverse(true).Render(" ")
}

// A question asks to confirm something, with a text if it has a field.
type question struct {
	title, body, field string
	confirm            func(typed string) tea.Cmd
	input              input
	pager              pager
}

func (q *question) press(m *model, key, typed string) tea.Cmd {
	switch {
	case key == "esc":
		m.dialog = nil
	case key == "enter":
		return q.confirm(string(q.input))
	case typed == "":
		q.pager.scroll(key, m.bodyHeight()-2)
		fallthrough
	default:
		if q.field != "" {
			q.input.press(key, typed)
		}
	}
	return nil
}

func (q *question) view(m *model) ([]string, string) {
	q.pager.lines = wrap(text.EscapeControls(q.body), m.width)
	lines, keys := slices.Concat([]string{m.theme.title().Render(q.title), ""}, q.pager.view(m.bodyHeight()-2)), "⏎ confirm  esc back"
	if len(q.pager.lines) > m.bodyHeight()-2 {
		keys += "  ↓ there is more to read"
	}
	if q.field != "" {
		lines = append(lines, "", q.input.view(m, q.field))
	}
	return lines, keys
}

// A search narrows the table as it is typed.
type search struct{ input input }

func (s *search) press(m *model, key, typed string) tea.Cmd {
	s.input.press(key, typed)
	if key == "esc" {
		s.input = ""
	}
	if key == "esc" || key == "enter" {
		m.dialog = nil
	}
	return m.table.search(m, string(s.input))
}

func (s *search) view(m *model) ([]string, string) {
	lines := m.table.view(m)
	lines[0] = s.input.view(m, "Search prompts and results")
	return lines, "⏎ keep  esc clear"
}

type help struct{}

func (help) press(m *model, _, _ string) tea.Cmd {
	m.dialog = nil
	return nil
}

func (help) view(m *model) ([]string, string) {
	lines := []string{m.theme.title().Render("Keys"), ""}
	for _, row := range [][2]string{
		{"↑ ↓ j k", "Move or scroll; also PgUp, PgDn, Home and End"},
		{"Enter", "Show a run in detail; Esc goes back"},
		{"1 to 6, Tab", "Stream, progress, prompt, result, diff, checkpoint"},
		{"/", "Search prompts and results"},
		{"f", "Send a follow-up"},
		{"s", "Switch the task to another backend, with a preview"},
		{"y, n", "Approve or deny the request that a run waits on"},
		{"x", "Cancel a run"},
		{"a", "Apply a worktree's changes to your files"},
		{"o, G", "Open the session in its harness"},
		{"c, C", "Copy the session's id"},
		{"d", "Use the colours for a dark or a light terminal"},
		{"q", "Quit; the runs go on"},
	} {
		lines = append(lines, m.theme.accent().Render(fit(row[0], 14))+row[1])
	}
	return lines, "any key goes back"
}
