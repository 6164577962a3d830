package tui

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"handoff/internal/plumbing/text"
	"handoff/internal/store"
	"handoff/internal/task"
)

// A statusView is the screen that shows what `handoff status` prints.
type statusView struct {
	everywhere bool          // whether it has the tasks of every folder
	rows       []task.Status // nil until first read
	notes      []string
	selected   string // a task's id, so that the cursor stays on it as its state changes
	top        int
	loader     loader
}

func (v *statusView) cursor() int {
	return max(0, slices.IndexFunc(v.rows, func(row task.Status) bool { return row.Task == v.selected }))
}

// row returns the selected row, which is zero if there is none.
func (v *statusView) row() task.Status {
	if len(v.rows) == 0 {
		return task.Status{}
	}
	return v.rows[v.cursor()]
}

func (v *statusView) current() *store.Run { return v.row().Run }

func (v *statusView) refresh(m *model) tea.Cmd {
	if v.loader.isBusy() {
		return nil
	}
	return v.load(m)
}

func (v *statusView) load(m *model) tea.Cmd {
	dir := cmp.Or(m.table.filter.Dir, ".")
	if v.everywhere {
		dir = ""
	}
	return v.loader.start(m, func(ctx context.Context) (update, error) {
		s := m.quietService()
		rows, err := task.Statuses(ctx, s, dir)
		if err != nil {
			return nil, err
		}
		notes, err := task.StatusNotes(s, rows)
		return func(*model) tea.Cmd {
			v.rows, v.notes = rows, notes
			v.selected = v.row().Task
			return nil
		}, err
	})
}

func (v *statusView) press(m *model, key string) tea.Cmd {
	switch {
	case key == "e":
		v.everywhere, v.rows = !v.everywhere, nil
		return v.load(m)
	case key == "esc":
		return m.show(&m.table)
	case len(v.rows) > 0:
		at := v.cursor() + scrollDistance(key, m.bodyHeight(), len(v.rows))
		v.selected = v.rows[min(max(at, 0), len(v.rows)-1)].Task
	}
	return nil
}

func (v *statusView) hints() []string { return []string{"⏎ detail", "tab runs"} }

func (v *statusView) columns() []column[task.Status] {
	title := func(row task.Status) string { return row.Title }
	if v.everywhere {
		title = func(row task.Status) string { return filepath.Base(row.Folder) + ": " + row.Title }
	}
	return []column[task.Status]{
		{"TASK", 26, 0, func(row task.Status) string { return row.Task }, nil},
		{"STATE", 9, 0, func(row task.Status) string { return string(row.State) }, func(t theme, row task.Status) lipgloss.Style { return t.state(row.State) }},
		{"BACKEND", 20, 70, func(row task.Status) string { return backendLabel(row.Backend, row.Host) }, nil},
		{"LINES", 14, 50, func(row task.Status) string { return row.Lines.String() }, nil},
		{"CHECK", 6, 60, func(row task.Status) string { return cmp.Or(string(row.Check), "-") }, nil},
		{"REVIEW", 8, 60, func(row task.Status) string { return cmp.Or(string(row.Review), "-") }, nil},
		{"TITLE", 0, 0, title, nil},
	}
}

func (v *statusView) view(m *model) []string {
	scope, empty := "this repository · e for every folder", "No open tasks here."
	if v.everywhere {
		scope, empty = "every folder · e for this repository", "No open tasks."
	}
	heading := m.theme.title().Render("handoff status") + m.theme.faint().Render("  "+scope)
	if v.rows == nil {
		return []string{heading, "", "Reading…"}
	}
	footer := v.footer(m)
	if len(v.rows) == 0 {
		return slices.Concat([]string{heading, "", empty}, footer)
	}
	at, height := v.cursor(), max(1, m.bodyHeight()-len(footer))
	v.top = firstVisible(v.top, at, height, len(v.rows))
	titles, lines := renderColumns(m, v.columns(), v.rows[v.top:min(len(v.rows), v.top+height)])
	for i := range lines {
		lines[i] = "  " + lines[i]
	}
	lines[at-v.top] = highlight(m, lines[at-v.top])
	return slices.Concat([]string{heading, titles}, lines, footer)
}

// footer returns the selected task's next command and its reason, and then the notes.
func (v *statusView) footer(m *model) []string {
	lines := []string{""}
	if row := v.row(); row.Next != "" {
		lines = append(lines, m.theme.accent().Render("Next: ")+text.EscapeControls(row.Next))
		if !row.AsOf.IsZero() {
			lines = append(lines, m.theme.warn().Render(text.Line(row.Host, 30)+" cannot be reached. This is as of "+text.FormatTime(row.AsOf)+"."))
		}
		if row.Reason != "" {
			lines = append(lines, wrap(text.EscapeControls(row.Reason), m.width)...)
		}
	}
	for _, note := range v.notes {
		lines = append(lines, paint(m.theme.faint(), wrap(text.EscapeControls(note), m.width))...)
	}
	return lines[:min(len(lines), m.bodyHeight()/2)]
}
