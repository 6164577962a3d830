package ticket

import (
	"slices"
	"strings"
)

// merge returns b with a later draft laid over it. The start prompt and the next
// steps are replaced, a snapshot follows the earlier ones, and the rest is appended.
func (b Body) merge(later Body) Body {
	b = slices.DeleteFunc(slices.Clone(b), func(s Section) bool { return s.Kind == Start || s.Kind == Next })
	type name struct {
		kind    Kind
		heading string
	}
	nameOf := func(s Section) name {
		if s.Kind == "" || s.Kind == State {
			return name{s.Kind, s.Heading}
		}
		return name{kind: s.Kind}
	}
	places := map[name]int{}
	for i, s := range b {
		places[nameOf(s)] = i
	}
	var added Body
	for _, s := range later {
		if i, ok := places[nameOf(s)]; ok {
			b[i].Text = join(b[i].Text, s.Text)
		} else {
			added = append(added, s)
		}
	}
	// Both are in order but for what a person has moved, which stays where it is.
	var merged Body
	for _, s := range b {
		for len(added) > 0 && added[0].rank() < s.rank() && (s.Kind != "" || added[0].rank() <= Next.rank()) {
			merged, added = append(merged, added[0]), added[1:]
		}
		merged = append(merged, s)
	}
	return append(merged, added...)
}

// join returns Markdown followed by more. A list or a table goes on, without
// the lines that it has already; anything else begins a new paragraph.
func join(first, more string) string {
	if first == "" {
		return more
	}
	if more == "" || strings.Contains("\n"+first+"\n", "\n"+more+"\n") {
		return first
	}
	old, lines := strings.Split(first, "\n"), strings.Split(more, "\n")
	last := old[len(old)-1]
	switch {
	case isRow(last) && every(lines, isRow) && len(lines) > 2 && strings.Count(last, "|")-strings.Count(last, `\|`) == strings.Count(lines[1], "|"):
		lines = lines[2:] // its head
	case isListed(last) && every(lines, isListed):
	default:
		return first + "\n\n" + more
	}
	has := map[string]bool{}
	for _, line := range old {
		has[line] = true
	}
	return strings.Join(append(old, slices.DeleteFunc(lines, func(line string) bool { return has[line] })...), "\n")
}

func isRow(line string) bool { return strings.HasPrefix(line, "|") }

func isListed(line string) bool {
	_, ok := listItem(line)
	return ok
}

func every(lines []string, is func(string) bool) bool {
	return !slices.ContainsFunc(lines, func(line string) bool { return !is(line) })
}
