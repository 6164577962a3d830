package brief

import (
	"sort"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/text"
)

// A section is a heading over a fence of items. With none shown, it is left out.
type section struct {
	heading string
	items   []*item // in the order in which they are written
	opened  bool
}

// An item is a text that can be shown at any size.
type item struct {
	section *section
	part    checkpoint.Part
	label   string // written before it, and never cut
	text    string
	shorten func(s string, n int) string // returns at most n bytes
	worth   float64                      // among the items of its kind
	gist    int                          // if set, the size that is enough at first
	shown   string
}

func (s *section) add(part checkpoint.Part, label, body string) *item {
	it := &item{section: s, part: part, label: label, text: quote(body), shorten: text.CutMiddle}
	s.items = append(s.items, it)
	return it
}

func (s *section) frame() (above, below string) {
	return "\n" + s.heading + "\n" + checkpoint.Fence + "\n", checkpoint.Fence + "\n"
}

func (s *section) write(b *strings.Builder, parts map[checkpoint.Part]string) {
	if !s.opened {
		return
	}
	above, below := s.frame()
	b.WriteString(above)
	lines := map[checkpoint.Part][]string{}
	for _, it := range s.items {
		if it.shown != "" {
			line := it.label + it.shown + "\n"
			b.WriteString(line)
			lines[it.part] = append(lines[it.part], line)
		}
	}
	for part, own := range lines {
		if part != "" {
			parts[part] += strings.Join(own, "")
		}
	}
	b.WriteString(below)
}

// quote makes s unable to steer a terminal, close a fence or end the brief.
func quote(s string) string {
	s = strings.ReplaceAll(text.Plain(s), checkpoint.MarkPrefix, "<!- handoff ")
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

// A purse is the bytes that are left to spend.
type purse int

// price is what it costs to show it with n bytes of text.
func (it *item) price(n int) int {
	if it.shown != "" {
		return n - len(it.shown)
	}
	n += len(it.label) + 1
	if !it.section.opened {
		above, below := it.section.frame()
		n += len(above) + len(below)
	}
	return n
}

// show shows more of it, if size allows more, and returns the cost.
func (p *purse) show(it *item, size int) int {
	s := it.text
	if len(s) > size {
		s = it.shorten(s, size)
	}
	if len(s) <= len(it.shown) {
		return 0
	}
	cost := it.price(len(s))
	it.shown, it.section.opened = s, true
	*p -= purse(cost)
	return cost
}

// legible is the least that is worth showing of a longer text.
const legible = 80

// admit shows the items that are not shown yet, in order and at up to size
// bytes each, for at most share in all.
func (p *purse) admit(items []*item, size, share int) {
	for _, it := range items {
		want := min(len(it.text), size)
		if it.gist > 0 {
			want = min(want, it.gist)
		}
		n := min(want, min(share, int(*p))-it.price(0))
		if it.shown == "" && n >= min(want, legible) {
			share -= p.show(it, n)
		}
	}
}

// grow shows more of the shown items, for at most share in all. It raises one
// limit for all of them, so the short ones become whole first.
func (p *purse) grow(items []*item, limit, share int) {
	share = min(share, int(*p))
	size := sort.Search(limit, func(size int) bool {
		cost := 0
		for _, it := range items {
			if it.shown != "" {
				cost += max(it.price(min(len(it.text), size+1)), 0)
			}
		}
		return cost > share
	})
	for _, it := range items {
		if it.shown != "" && len(it.shown) < min(len(it.text), size) {
			p.show(it, size)
		}
	}
}
