package config

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/text"
)

// A document is the text of one config file, with its line ending and encoding.
type document struct {
	path     string
	text     string
	newline  string
	encoding encoding.Encoding
}

// openDocument reads a file, which need not exist.
func openDocument(path string) (*document, error) {
	data, err := text.ReadBytes(path, maxFileSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	d := &document{path: path, newline: "\n", encoding: unicode.UTF8}
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		d.encoding = unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		d.encoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		d.encoding = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	d.text, err = d.encoding.NewDecoder().String(string(data))
	if strings.Contains(d.text, "\r\n") {
		d.newline = "\r\n"
	}
	return d, err
}

func (d *document) save() error {
	data, err := d.encoding.NewEncoder().Bytes([]byte(d.text))
	if err != nil {
		return err
	}
	return atomicfile.Write(d.path, data)
}

func (d *document) replace(from, to int, s string) { d.text = d.text[:from] + s + d.text[to:] }

// lookup follows a path of keys through the entries that are written in this file. It
// returns the last entry that it found, and the keys that it did not find.
func (d *document) lookup(keys []string) (entrySpan, []string) {
	at := entrySpan{end: len(d.text), indent: -1}
	for i, key := range keys {
		m, ok := scanValue(d.text, at).find(key)
		if !ok {
			return at, keys[i:]
		}
		at = m
	}
	return at, nil
}

// set sets the value at a path of keys, and adds any missing parent mappings.
func (d *document) set(keys []string, value *node) {
	parent, missing := d.lookup(keys)
	for _, key := range slices.Backward(missing) {
		value = &node{kind: mapping, children: []*node{value.withKey(key)}}
	}
	switch o := scanValue(d.text, parent); {
	case missing != nil && (o.first == '{' || o.entries != nil):
		d.add(parent, o, value.children[0])
	case missing != nil && o.first == '*':
		end := scalarEnd(d.text, o.start, parent.inFlow)
		d.replace(o.start, end, "{<<: "+d.text[o.start:end]+", "+value.formatInline()[1:])
	case o.first == '|' || o.first == '>':
		d.replace(o.start, parent.end, value.formatInline())
	case o.first != 0:
		d.replace(o.start, scalarEnd(d.text, o.start, parent.inFlow), value.formatInline())
	case parent.indent < 0:
		if d.text != "" && !strings.HasSuffix(d.text, "\n") {
			d.text += d.newline
		}
		d.text += strings.TrimPrefix(d.formatBlock(value.children[0], 0, 2), d.newline) + d.newline
	case missing == nil || parent.inFlow:
		d.replace(parent.value, parent.value, " "+value.formatInline())
	default:
		d.replace(parent.end, parent.end, d.formatBlock(value.children[0], parent.indent+2, 2))
	}
}

// add appends an entry to a mapping, in that mapping's style (block or flow).
func (d *document) add(parent entrySpan, o valueSpan, entry *node) {
	if o.entries == nil {
		d.replace(o.start+1, o.start+1, quote(entry.key)+": "+entry.formatInline())
		return
	}
	last := o.entries[len(o.entries)-1]
	switch {
	case last.inFlow:
		d.replace(last.end, last.end, ", "+quote(entry.key)+": "+entry.formatInline())
	case parent.indent < 0:
		d.replace(last.end, last.end, d.formatBlock(entry, last.indent, 2))
	default:
		d.replace(last.end, last.end, d.formatBlock(entry, last.indent, last.indent-parent.indent))
	}
}

// remove deletes the entry at a path of keys, and reports whether it existed.
func (d *document) remove(keys []string) bool {
	m, missing := d.lookup(keys)
	if missing != nil {
		return false
	}
	if !m.inFlow {
		d.replace(lineStart(d.text, m.start), len(d.text)-len(strings.TrimPrefix(strings.TrimPrefix(d.text[m.end:], "\r"), "\n")), "")
		return true
	}
	before, after := strings.TrimRight(d.text[:m.start], " "), d.text[m.end:]
	if next := skipBlank(after, 0); strings.HasPrefix(after[next:], ",") {
		d.text = d.text[:m.start] + after[:next] + strings.TrimLeft(after[next+1:], " ")
	} else {
		d.text = strings.TrimSuffix(before, ",") + after
	}
	return true
}

// removeValue is like remove, but keeps the comments on the entry's lines. Its value
// must be a scalar or an empty mapping.
func (d *document) removeValue(keys []string) bool {
	m, missing := d.lookup(keys)
	if missing != nil || m.inFlow {
		return d.remove(keys)
	}
	end := m.value
	switch o := scanValue(d.text, m); o.first {
	case 0:
	case '|', '>':
		end = m.end
	case '{':
		end = skipBlank(d.text, o.start+1) + 1
	default:
		end = scalarEnd(d.text, o.start, false)
	}
	rest := strings.TrimLeft(d.text[end:m.end], " \t\r\n")
	if !strings.HasPrefix(rest, "#") {
		return d.remove(keys)
	}
	d.replace(m.start, m.end, rest)
	return true
}

// moveFirst makes an entry the first of a top-level mapping, and reports whether that
// changed the text. The comments above an entry stay with it.
func (d *document) moveFirst(mappingKey, key string) bool {
	parent, missing := d.lookup([]string{mappingKey})
	if missing != nil {
		return false
	}
	entries := scanValue(d.text, parent).entries
	i := slices.IndexFunc(entries, func(m entrySpan) bool { return m.key == key })
	if i < 1 {
		return false
	}
	moved, previousEnd := entries[i], entries[i-1].end
	first, start := entries[0].start, moved.start
	if !moved.inFlow {
		nextLine := func(at int) int { return lineStart(d.text, len(d.text)-len(strings.TrimLeft(d.text[at:], " \t\r\n"))) }
		first, start = nextLine(lineEnd(d.text, parent.value)), nextLine(previousEnd)
	}
	d.replace(first, moved.end, d.text[start:moved.end]+d.text[previousEnd:start]+d.text[first:previousEnd])
	return true
}

// formatBlock formats an entry in block style. Each line starts with a line break.
func (d *document) formatBlock(entry *node, indent, step int) string {
	s := d.newline + strings.Repeat(" ", indent) + quote(entry.key) + ":"
	if entry.kind != mapping {
		return s + " " + entry.formatInline()
	}
	for _, child := range entry.children {
		s += d.formatBlock(child, indent+step, step)
	}
	return s
}

func (n *node) withKey(key string) *node {
	entry := *n
	entry.key = key
	return &entry
}

// formatInline formats a value on one line.
func (n *node) formatInline() string {
	var parts []string
	for _, child := range n.children {
		if n.kind == mapping {
			parts = append(parts, quote(child.key)+": "+child.formatInline())
		} else {
			parts = append(parts, child.formatInline())
		}
	}
	switch n.kind {
	case mapping:
		return "{" + strings.Join(parts, ", ") + "}"
	case list:
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return quote(n.text)
}

// quote formats s as a YAML scalar that parses back to s, even inside braces.
func quote(s string) string {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	if strings.IndexAny(s, letters) == 0 && strings.Trim(s, letters+"0123456789_-./") == "" && !strings.EqualFold(s, "null") {
		return s
	}
	if number, err := strconv.ParseFloat(s, 64); err == nil && strings.Trim(s, "0123456789.") == "" && formatNumber(number) == s {
		return s
	}
	return strconv.Quote(s)
}

func formatNumber(n float64) string {
	return strconv.FormatFloat(n, 'f', -1, 64)
}
