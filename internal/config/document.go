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

// A document is the text of one config file, as it was saved.
type document struct {
	path     string
	text     string
	newline  string
	encoding encoding.Encoding
}

// openDocument reads a file, which need not exist.
func openDocument(path string) (*document, error) {
	data, err := text.ReadBytes(path, maxFile)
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
	if d.text, err = d.encoding.NewDecoder().String(string(data)); strings.Contains(d.text, "\r\n") {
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

func (d *document) splice(from, to int, s string) { d.text = d.text[:from] + s + d.text[to:] }

// descend follows keys as far as the file spells them out, and returns the last
// member that it found and the keys that are left.
func (d *document) descend(keys []string) (member, []string) {
	at := member{end: len(d.text), indent: -1}
	for i, key := range keys {
		m, ok := outlineOf(d.text, at).find(key)
		if !ok {
			return at, keys[i:]
		}
		at = m
	}
	return at, nil
}

// set gives the entry below keys a value, adding the mappings that are missing.
func (d *document) set(keys []string, value *node) {
	in, missing := d.descend(keys)
	for _, key := range slices.Backward(missing) {
		value = &node{kind: mapping, children: []*node{value.named(key)}}
	}
	switch o := outlineOf(d.text, in); {
	case missing != nil && (o.first == '{' || o.members != nil):
		d.add(in, o, value.children[0])
	case missing != nil && o.first == '*':
		end := scalarEnd(d.text, o.start, in.braced)
		d.splice(o.start, end, "{<<: "+d.text[o.start:end]+", "+value.inline()[1:])
	case o.first == '|' || o.first == '>':
		d.splice(o.start, in.end, value.inline())
	case o.first != 0:
		d.splice(o.start, scalarEnd(d.text, o.start, in.braced), value.inline())
	case in.indent < 0:
		if d.text != "" && !strings.HasSuffix(d.text, "\n") {
			d.text += d.newline
		}
		d.text += strings.TrimPrefix(d.block(value.children[0], 0, 2), d.newline) + d.newline
	case missing == nil || in.braced:
		d.splice(in.value, in.value, " "+value.inline())
	default:
		d.splice(in.end, in.end, d.block(value.children[0], in.indent+2, 2))
	}
}

// add puts an entry at the end of a mapping, in the style of that mapping.
func (d *document) add(in member, o outline, entry *node) {
	if o.members == nil {
		d.splice(o.start+1, o.start+1, quote(entry.key)+": "+entry.inline())
		return
	}
	last := o.members[len(o.members)-1]
	switch {
	case last.braced:
		d.splice(last.end, last.end, ", "+quote(entry.key)+": "+entry.inline())
	case in.indent < 0:
		d.splice(last.end, last.end, d.block(entry, last.indent, 2))
	default:
		d.splice(last.end, last.end, d.block(entry, last.indent, last.indent-in.indent))
	}
}

// remove takes out the entry below keys, and reports whether the file has it.
func (d *document) remove(keys []string) bool {
	m, missing := d.descend(keys)
	if missing != nil {
		return false
	}
	if !m.braced {
		d.splice(lineStart(d.text, m.start), len(d.text)-len(strings.TrimPrefix(strings.TrimPrefix(d.text[m.end:], "\r"), "\n")), "")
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

// block spells an entry on lines of its own, each after a line break.
func (d *document) block(entry *node, indent, step int) string {
	s := d.newline + strings.Repeat(" ", indent) + quote(entry.key) + ":"
	if entry.kind != mapping {
		return s + " " + entry.inline()
	}
	for _, child := range entry.children {
		s += d.block(child, indent+step, step)
	}
	return s
}

func (n *node) named(key string) *node {
	entry := *n
	entry.key = key
	return &entry
}

// inline spells a value on one line.
func (n *node) inline() string {
	var parts []string
	for _, child := range n.children {
		if n.kind == mapping {
			parts = append(parts, quote(child.key)+": "+child.inline())
		} else {
			parts = append(parts, child.inline())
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

// quote spells a string so that it reads back as itself, inside braces too.
func quote(s string) string {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	if strings.IndexAny(s, letters) == 0 && strings.Trim(s, letters+"0123456789_-./") == "" && !strings.EqualFold(s, "null") {
		return s
	}
	return strconv.Quote(s)
}
