package tui

import (
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"handoff/internal/plumbing/text"
)

// A column shows one field of a row. It is hidden on a screen narrower than minScreenWidth.
type column[T any] struct {
	title string
	// maxWidth is 0 for the last column, which takes the rest of the line.
	maxWidth, minScreenWidth int
	value                    func(T) string
	style                    func(theme, T) lipgloss.Style // nil for plain text
}

// renderColumns returns the line of titles, and a line for each row.
func renderColumns[T any](m *model, columns []column[T], rows []T) (titles string, lines []string) {
	lines = make([]string, len(rows))
	for _, c := range columns {
		if m.width < c.minScreenWidth {
			continue
		}
		if c.maxWidth == 0 {
			for i, row := range rows {
				lines[i] += text.Line(c.value(row), m.width)
			}
			titles += c.title
			break
		}
		width := len(c.title)
		for _, row := range rows {
			width = min(max(width, ansi.StringWidth(text.Line(c.value(row), c.maxWidth))), c.maxWidth, m.width/4)
		}
		titles += fitWidth(c.title, width) + "  "
		for i, row := range rows {
			cell := fitWidth(text.Line(c.value(row), 2*c.maxWidth), width)
			if c.style != nil {
				cell = c.style(m.theme, row).Render(cell)
			}
			lines[i] += cell + "  "
		}
	}
	return m.theme.faint().Render("  " + titles), lines
}

// highlight marks the line that the cursor is on. The mark replaces its first character.
func highlight(m *model, line string) string {
	return m.theme.accent().Reverse(true).Render(fitWidth("›"+ansi.TruncateLeft(ansi.Strip(line), 1, ""), m.width))
}

// firstVisible returns the first of the rows on the screen. It stays at top for as long
// as that shows the cursor.
func firstVisible(top, cursor, height, rows int) int {
	return max(0, min(max(top, cursor-height+1), cursor, rows-height))
}
