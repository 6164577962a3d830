package brief

import (
	"cmp"
	"sort"
)

// A budget counts the bytes that items may still take.
type budget struct{ total, left int }

func (b *budget) ofTotal(percent int) int { return b.total * percent / 100 }
func (b *budget) ofLeft(percent int) int  { return b.left * percent / 100 }

// extraCost returns how many bytes the brief grows if the item shows n bytes of text.
func (it *item) extraCost(n int) int {
	if it.shown != "" {
		return n - len(it.shown)
	}
	n += len(it.prefix()) + 1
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
	b.left -= cost
	return cost
}

// minUsefulBytes is the smallest size to which a text is shortened.
const minUsefulBytes = 80

// include adds the items that are not shown yet, in order. Each gets up to size bytes, and
// together they use at most quota bytes.
func (b *budget) include(items []*item, size, quota int) {
	for _, it := range items {
		want := min(len(it.text), size, cmp.Or(it.initialSize, size))
		n := min(want, min(quota, b.left)-it.extraCost(0))
		if it.shown == "" && n >= min(want, minUsefulBytes) {
			quota -= b.show(it, n)
		}
	}
}

// includeWhole shows each item whole that fits in what is left of quota, in order.
func (b *budget) includeWhole(items []*item, quota int) {
	for _, it := range items {
		if it.extraCost(len(it.text)) <= min(quota, b.left) {
			quota -= b.show(it, len(it.text))
		}
	}
}

// includeRun shows consecutive steps: the first line of an action, and a message whole. It
// passes over a message that does not fit, and ends at an action that does not.
func (b *budget) includeRun(items []*item, quota int) {
	for _, it := range items {
		size := len(it.text)
		if it.isAction {
			size = it.initialSize
		}
		if it.extraCost(size) <= min(quota, b.left) {
			quota -= b.show(it, size)
		} else if it.isAction {
			return
		}
	}
}

// raise shows up to size bytes of each item, whether or not it is shown yet.
func (b *budget) raise(items []*item, size, quota int) {
	before := b.left
	b.include(items, size, quota)
	b.expand(items, size, quota-(before-b.left))
}

// expand shows more of the items that are already shown, using at most quota bytes. It
// raises one common size limit, so the short items become complete first.
func (b *budget) expand(items []*item, limit, quota int) {
	quota = min(quota, b.left)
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
