package jsonl

import (
	"hash/maphash"
	"sync/atomic"
)

// maxLabel is the length in bytes of the longest label that is remembered.
const maxLabel = 200

// A label is a JSON value and the text that it holds.
type label struct{ json, text string }

// labels holds recent labels by their hash. A new one replaces an old one in the same slot.
var (
	labels    [256]atomic.Pointer[label]
	labelSeed = maphash.MakeSeed()
)

// Label is like Text, for a value that many records repeat, such as a type or a folder.
// The repeats share one string, which saves an allocation for each.
func (c *Cursor) Label() string {
	value := c.Value()
	if len(value) > maxLabel {
		return textOf(value)
	}
	slot := &labels[maphash.Bytes(labelSeed, value)%uint64(len(labels))]
	known := slot.Load()
	if known == nil || known.json != string(value) {
		known = &label{string(value), textOf(value)}
		slot.Store(known)
	}
	return known.text
}
