package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"handoff/internal/plumbing/text"
)

// A dialog fills the screen and receives every key, until it sets model.dialog to nil.
type dialog interface {
	// press receives a key's name and the text that it types. For pasted text, key is empty.
	press(m *model, key, typed string) tea.Cmd
	view(m *model) (lines []string, keys string)
}

// A confirmDialog asks the user to confirm an action. If inputLabel is set, it
// also asks for a text.
type confirmDialog struct {
	title, body, inputLabel string
	confirm                 func(typed string) tea.Cmd
	input                   input
	pager                   pager
}

func (q *confirmDialog) press(m *model, key, typed string) tea.Cmd {
	switch key {
	case "esc":
		m.dialog = nil
	case "enter":
		return q.confirm(q.input.value())
	default:
		used := q.inputLabel != "" && q.input.press(key, typed)
		if !used && typed == "" {
			q.pager.scroll(key, m.bodyHeight()-2)
		}
	}
	return nil
}

func (q *confirmDialog) view(m *model) ([]string, string) {
	q.pager.lines = wrap(text.EscapeControls(q.body), m.width)
	lines, keys := slices.Concat([]string{m.theme.title().Render(q.title), ""}, q.pager.view(m.bodyHeight()-2)), "⏎ confirm  esc back"
	if len(q.pager.lines) > m.bodyHeight()-2 {
		keys += "  ↓ there is more to read"
	}
	if q.inputLabel != "" {
		lines = append(lines, "", q.input.view(m, q.inputLabel))
	}
	return lines, keys
}

// A searchDialog filters the table while the user types.
type searchDialog struct{ input input }

func (s *searchDialog) press(m *model, key, typed string) tea.Cmd {
	s.input.press(key, typed)
	if key == "esc" {
		s.input = input{}
	}
	if key == "esc" || key == "enter" {
		m.dialog = nil
	}
	return m.table.search(m, s.input.value())
}

func (s *searchDialog) view(m *model) ([]string, string) {
	lines := m.table.view(m)
	lines[0] = s.input.view(m, "Search")
	if m.table.isSearching() {
		return lines, "⏎ keep  esc clear  searching…"
	}
	return lines, "⏎ keep  esc clear"
}

type helpDialog struct{}

func (helpDialog) press(m *model, _, _ string) tea.Cmd {
	m.dialog = nil
	return nil
}

func (helpDialog) view(m *model) ([]string, string) {
	lines := []string{m.theme.title().Render("Keys"), ""}
	for _, row := range [][2]string{
		{"↑ ↓ j k", "Move or scroll; also PgUp, PgDn, Home and End"},
		{"Enter", "Show a run in detail; Esc goes back"},
		{"Tab", "Go between the runs and the status"},
		{"1 to 6, Tab", "In a run: stream, progress, prompt, result, diff, checkpoint"},
		{"/", "Search the runs"},
		{"e", "In the status: every folder, or this repository"},
		{"f", "Send a follow-up"},
		{"s", "Switch the task to another backend, with a preview"},
		{"y, n", "Approve or deny the request that a run waits on"},
		{"x", "Cancel a run"},
		{"r, R", "Retry a task; in the status, R retries all that a restart stopped"},
		{"l, L", "Land a task; with L its agent mends a conflict or a failed check"},
		{"a", "Apply a worktree's changes to your files"},
		{"X", "Discard a task"},
		{"o, G", "Open the session in its harness"},
		{"c, C", "Copy the session's id"},
		{"d", "Use the colours for a dark or a light terminal"},
		{"q", "Quit; the runs go on"},
	} {
		lines = append(lines, m.theme.accent().Render(fitWidth(row[0], 14))+row[1])
	}
	return lines, "any key goes back"
}
