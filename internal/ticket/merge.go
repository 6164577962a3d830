package ticket

import (
	"slices"
	"strings"
)

// merge returns b combined with a later draft. The start prompt, the next steps and the
// brief of the same session are replaced. A state snapshot is added after the earlier
// snapshots. Other text is appended to its section.
func (b Body) merge(later Body) Body {
	b = slices.DeleteFunc(slices.Clone(b), func(s Section) bool {
		return s.Kind == Start || s.Kind == Next || s.isBrief() && slices.ContainsFunc(later, func(l Section) bool { return l.Heading == s.Heading })
	})
	type sectionKey struct {
		kind    Kind
		heading string
	}
	keyOf := func(s Section) sectionKey {
		if s.Kind == "" || s.Kind == State {
			return sectionKey{s.Kind, s.Heading}
		}
		return sectionKey{kind: s.Kind}
	}
	indexOf := map[sectionKey]int{}
	for i, s := range b {
		indexOf[keyOf(s)] = i
	}
	var added Body
	for _, s := range later {
		if i, ok := indexOf[keyOf(s)]; ok {
			b[i].Text = appendMarkdown(b[i].Text, s.Text)
		} else {
			added = append(added, s)
		}
	}
	// Both lists are sorted, except for sections that the user has moved. Those stay where
	// they are.
	var merged Body
	for _, s := range b {
		for len(added) > 0 && added[0].sortOrder() < s.sortOrder() && (s.Kind != "" || added[0].sortOrder() <= Next.sortOrder()) {
			merged, added = append(merged, added[0]), added[1:]
		}
		merged = append(merged, s)
	}
	return append(merged, added...)
}

// appendMarkdown returns first followed by more. If more continues a list or a table, its
// lines are appended, except for duplicates. Other text starts a new paragraph.
func appendMarkdown(first, more string) string {
	if first == "" {
		return more
	}
	if more == "" || strings.Contains("\n"+first+"\n", "\n"+more+"\n") {
		return first
	}
	old, lines := strings.Split(first, "\n"), strings.Split(more, "\n")
	last := old[len(old)-1]
	switch {
	case isTableRow(last) && allLines(lines, isTableRow) && len(lines) > 2 && strings.Count(last, "|")-strings.Count(last, `\|`) == strings.Count(lines[1], "|"):
		lines = lines[2:] // skip the table's header
	case isListItem(last) && allLines(lines, isListItem):
	default:
		return first + "\n\n" + more
	}
	has := map[string]bool{}
	for _, line := range old {
		has[line] = true
	}
	return strings.Join(append(old, slices.DeleteFunc(lines, func(line string) bool { return has[line] })...), "\n")
}

func isTableRow(line string) bool { return strings.HasPrefix(line, "|") }

func isListItem(line string) bool {
	_, ok := cutListMarker(line)
	return ok
}

func allLines(lines []string, match func(string) bool) bool {
	return !slices.ContainsFunc(lines, func(line string) bool { return !match(line) })
}
