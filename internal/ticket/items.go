package ticket

import (
	"strings"
	"unicode"

	"handoff/internal/plumbing/text"
)

// The marks of a summary's items.
const (
	Done    = "✅"
	Blocked = "⛔"
	Paused  = "⏸️"
)

// markRunes are those of the marks. Paused has two, and is often typed without its second.
const markRunes = Done + Blocked + Paused

// Items returns the items of the sections of a kind, each as one line: those of
// their lists, else their numbered subheadings, else their lines of prose.
// Code, tables, comments and nested lists are no items.
func (b Body) Items(kind Kind) []string {
	var (
		listed           [][]string
		numbered, prose  []string
		fences           text.Fences
		indent, inAnItem = 0, false
	)
	for line := range strings.Lines(b.Text(kind)) {
		trimmed := strings.TrimSpace(line)
		own := strings.Index(line, trimmed)
		item, isItem := listItem(trimmed)
		depth, title := heading(line)
		switch {
		case fences.Code(line), strings.HasPrefix(trimmed, "|"), strings.HasPrefix(trimmed, "<!--"), strings.Trim(trimmed, "-*_=") == "":
			inAnItem = false
		case depth > 0:
			if step, ok := listItem(title); ok {
				numbered = append(numbered, step)
			}
			inAnItem = false
		case isItem && (listed == nil || own <= indent):
			listed, indent, inAnItem = append(listed, []string{item}), own, true
		case isItem:
			inAnItem = false
		case inAnItem:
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

// listItem returns a trimmed line without its bullet or number, if it has one.
func listItem(line string) (item string, ok bool) {
	rest := strings.TrimLeft(line, "0123456789")
	markers := []string{"-", "*", "+", "•"}
	if rest != line {
		markers = []string{".", ")", "、", "）", "．"}
	}
	for _, marker := range markers {
		after, found := strings.CutPrefix(rest, marker)
		// An ASCII marker needs a space: "1.5 GB" and "--force" begin no item.
		if found && (len(marker) > 1 || strings.IndexFunc(after+" ", unicode.IsSpace) == 0) {
			return strings.TrimSpace(after), true
		}
	}
	return line, unmarked(line) != line
}

// unmarked returns an item without the mark that it begins with.
func unmarked(item string) string { return strings.TrimSpace(strings.TrimLeft(item, markRunes)) }

// IsPlaceholder reports whether an item only stands where a real one should.
func IsPlaceholder(item string) bool {
	s := strings.ToLower(strings.Trim(strings.TrimPrefix(unmarked(item), "[ ]"), " `*_.…。:：-[]()"))
	switch s {
	case "todo", "tbd", "n/a", "待定", "待补充":
		return true
	}
	return strings.Trim(s, "x") == "" && len(s) != 1 || strings.HasPrefix(s, "<") && strings.IndexByte(s, '>') == len(s)-1
}
