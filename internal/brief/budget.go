package brief

import (
	"sort"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/text"
)

// A section is a heading and a fenced list of items. It is omitted if no item is shown.
type section struct {
	heading string
	items   []*item // in the order in which they are written
	visible bool
}

// An item is a text that can be shown at any size.
type item struct {
	section     *section
	part        checkpoint.Part
	label       string // written before it, and never cut
	text        string
	shorten     func(s string, n int) string // returns at most n bytes
	priority    float64                      // compared only with items of the same kind
	initialSize int                          // if set, the maximum size when the item is first included
	shown       string
}

func (s *section) add(part checkpoint.Part, label, body string) *item {
	it := &item{section: s, part: part, label: label, text: escapeText(body), shorten: text.CutMiddle}
	s.items = append(s.items, it)
	return it
}

func (s *section) delimiters() (above, below string) {
	return "\n" + s.heading + "\n" + checkpoint.Fence + "\n", checkpoint.Fence + "\n"
}

func (s *section) write(b *strings.Builder, parts map[checkpoint.Part]string) {
	if !s.visible {
		return
	}
	above, below := s.delimiters()
	b.WriteString(above)
	lines := map[checkpoint.Part][]string{}
	for _, it := range s.items {
		if it.shown != "" {
			line := it.label + it.shown + "\n"
			b.WriteString(line)
			lines[it.part] = append(lines[it.part], line)
		}
	}
	for part, partLines := range lines {
		if part != "" {
			parts[part] += strings.Join(partLines, "")
		}
	}
	b.WriteString(below)
}

// escapeText changes s so that it cannot control a terminal, close a fence or end the
// brief.
func escapeText(s string) string {
	s = strings.ReplaceAll(text.EscapeControls(s), checkpoint.MarkerPrefix, "<!- handoff ")
	var b strings.Builder
	for {
		before, rest, found := strings.Cut(s, checkpoint.Fence)
		if !found {
			return b.String() + s
		}
		b.WriteString(before + checkpoint.Fence[1:])
		s = strings.TrimLeft(rest, "`")
	}
}

// A budget is the number of bytes that are still available.
type budget int

// extraCost returns how many bytes the brief grows if the item shows n bytes of text.
func (it *item) extraCost(n int) int {
	if it.shown != "" {
		return n - len(it.shown)
	}
	n += len(it.label) + 1
	if !it.section.visible {
		above, below := it.section.delimiters()
		n += len(above) + len(below)
	}
	return n
}

// show shows up to size bytes of the item, if that is more than it shows now. It returns
// the number of bytes used.
func (b *budget) show(it *item, size int) int {
	s := it.text
	if len(s) > size {
		s = it.shorten(s, size)
	}
	if len(s) <= len(it.shown) {
		return 0
	}
	cost := it.extraCost(len(s))
	it.shown, it.section.visible = s, true
	*b -= budget(cost)
	return cost
}

// minUsefulBytes is the smallest size to which a text is shortened.
const minUsefulBytes = 80

// include adds the items that are not shown yet, in order. Each gets up to size bytes, and
// together they use at most quota bytes.
func (b *budget) include(items []*item, size, quota int) {
	for _, it := range items {
		want := min(len(it.text), size)
		if it.initialSize > 0 {
			want = min(want, it.initialSize)
		}
		n := min(want, min(quota, int(*b))-it.extraCost(0))
		if it.shown == "" && n >= min(want, minUsefulBytes) {
			quota -= b.show(it, n)
		}
	}
}

// expand shows more of the items that are already shown, using at most quota bytes. It
// raises one common size limit, so the short items become complete first.
func (b *budget) expand(items []*item, limit, quota int) {
	quota = min(quota, int(*b))
	size := sort.Search(limit, func(size int) bool {
		cost := 0
		for _, it := range items {
			if it.shown != "" {
				cost += max(it.extraCost(min(len(it.text), size+1)), 0)
			}
		}
		return cost > quota
	})
	for _, it := range items {
		if it.shown != "" && len(it.shown) < min(len(it.text), size) {
			b.show(it, size)
		}
	}
}
