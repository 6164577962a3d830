package ticket

import (
	"strings"
	"unicode"

	"handoff/internal/plumbing/text"
)

// The status marks that begin the items of a summary.
const (
	Done    = "✅"
	Blocked = "⛔"
	Paused  = "⏸️"
)

// statusMarkRunes holds the runes of all marks. Paused has two runes, and people often
// type only the first.
const statusMarkRunes = Done + Blocked + Paused

// Items returns the items of the sections of a kind, each as one line. These are the list
// items if there are any, or else the numbered subheadings, or else the lines of prose.
// Code, tables, comments and nested lists are ignored.
func (b Body) Items(kind Kind) []string {
	var (
		listed          [][]string
		numbered, prose []string
		fences          text.FenceTracker
		indent, inItem  = 0, false
	)
	for line := range strings.Lines(b.Text(kind)) {
		trimmed := strings.TrimSpace(line)
		lineIndent := strings.Index(line, trimmed)
		item, isItem := cutListMarker(trimmed)
		depth, title := parseHeading(line)
		switch {
		case fences.InCode(line), strings.HasPrefix(trimmed, "|"), strings.HasPrefix(trimmed, "<!--"), strings.Trim(trimmed, "-*_=") == "":
			inItem = false
		case depth > 0:
			if step, ok := cutListMarker(title); ok {
				numbered = append(numbered, step)
			}
			inItem = false
		case isItem && (listed == nil || lineIndent <= indent):
			listed, indent, inItem = append(listed, []string{item}), lineIndent, true
		case isItem:
			inItem = false
		case inItem:
			listed[len(listed)-1] = append(listed[len(listed)-1], trimmed)
		default:
			prose = append(prose, trimmed)
		}
	}
	var items []string
	for _, lines := range listed {
		items = append(items, strings.Join(lines, " "))
	}
	for _, found := range [][]string{items, numbered, prose} {
		if len(found) > 0 {
			return found
		}
	}
	return []string{}
}

// cutListMarker returns a trimmed line without its bullet or number, if it has one.
func cutListMarker(line string) (item string, ok bool) {
	rest := strings.TrimLeft(line, "0123456789")
	markers := []string{"-", "*", "+", "•"}
	if rest != line {
		markers = []string{".", ")", "、", "）", "．"}
	}
	for _, marker := range markers {
		after, found := strings.CutPrefix(rest, marker)
		// An ASCII marker must be followed by a space: "1.5 GB" and "--force" are not list items.
		if found && (len(marker) > 1 || strings.IndexFunc(after+" ", unicode.IsSpace) == 0) {
			return strings.TrimSpace(after), true
		}
	}
	return line, trimStatusMark(line) != line
}

// trimStatusMark returns an item without the mark that it begins with.
func trimStatusMark(item string) string {
	return strings.TrimSpace(strings.TrimLeft(item, statusMarkRunes))
}

// IsPlaceholder reports whether an item is a placeholder, such as "TODO".
func IsPlaceholder(item string) bool {
	s := strings.ToLower(strings.Trim(strings.TrimPrefix(trimStatusMark(item), "[ ]"), " `*_.…。:：-[]()"))
	switch s {
	case "todo", "tbd", "n/a", "待定", "待补充":
		return true
	}
	return strings.Trim(s, "x") == "" && len(s) != 1 || strings.HasPrefix(s, "<") && strings.IndexByte(s, '>') == len(s)-1
}
