package brief

import (
	"fmt"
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
	label       string // written before it in brackets, and never cut
	text        string
	shorten     func(s string, n int) string // returns at most n bytes
	priority    float64                      // compared only with items of the same kind
	initialSize int                          // if set, the maximum size when the item is first included
	isAction    bool
	// An item in the status may have a pointer, which marks its place in the history.
	pointer, target *item
	shown           string
}

func newItem(part checkpoint.Part, label, body string) *item {
	return &item{part: part, label: label, text: checkpoint.EscapeLabels(escapeText(body)), shorten: text.CutWords}
}

// newList returns an item that is shortened by counting its last elements instead of naming
// them.
func newList(part checkpoint.Part, label, title string, elements []string, separator string) *item {
	it := newItem(part, label, title+strings.Join(elements, separator))
	it.shorten = func(_ string, n int) string {
		first := func(count int) string {
			return escapeText(fmt.Sprintf("%s%s%sand %d more", title, strings.Join(elements[:count], separator), separator, len(elements)-count))
		}
		count := sort.Search(len(elements)-1, func(count int) bool { return len(first(count+1)) > n })
		if count == 0 {
			return ""
		}
		return first(count)
	}
	return it
}

func (it *item) prefix() string {
	if it.label == "" {
		return ""
	}
	return "[" + it.label + "] "
}

func (s *section) add(items ...*item) {
	for _, it := range items {
		it.section = s
	}
	s.items = append(s.items, items...)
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
			line := it.prefix() + it.shown + "\n"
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
