package jsonl

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// maxNesting limits how deeply a record is nested, and so how deep the stack grows.
const maxNesting = 1000

// ErrMalformed reports JSON that is truncated, malformed or followed by extra data.
var ErrMalformed = errors.New("a damaged record")

// A Cursor reads the JSON of a transcript value by value. Transcripts are mostly long
// strings, and a Cursor skips those several times faster than a validating decoder. It
// checks only the structure, because that is what file corruption breaks. A value of
// an unexpected type is read as empty.
type Cursor struct {
	// SkipTexts makes Text return "…" for every string that is not empty, which saves decoding it.
	SkipTexts bool

	rest   []byte
	depth  int
	failed bool
}

// NewCursor returns a cursor at the start of data.
func NewCursor(data []byte) *Cursor { return &Cursor{rest: data} }

// Err returns ErrMalformed if the data was malformed or was not all consumed.
func (c *Cursor) Err() error {
	c.Peek()
	if c.failed || len(c.rest) > 0 {
		return ErrMalformed
	}
	return nil
}

// Peek returns the next byte that is not white space, or zero.
func (c *Cursor) Peek() byte {
	for ; len(c.rest) > 0; c.rest = c.rest[1:] {
		if b := c.rest[0]; b > ' ' || b != ' ' && b != '\t' && b != '\r' && b != '\n' {
			return b
		}
	}
	return 0
}

func (c *Cursor) accept(b byte) bool {
	found := c.Peek() == b
	if found {
		c.rest = c.rest[1:]
	}
	return found
}

func (c *Cursor) fail() { c.rest, c.failed = nil, true }

// enter consumes an opening bracket and reports whether a member follows. If the next
// value does not start with that bracket, enter skips the value.
func (c *Cursor) enter(opening, closing byte) bool {
	if !c.accept(opening) {
		c.Value()
		return false
	}
	if c.accept(closing) {
		return false
	}
	c.depth++
	if c.depth > maxNesting {
		c.fail()
	}
	return !c.failed
}

// next consumes the comma or closing bracket after a member, and reports whether
// another member follows.
func (c *Cursor) next(closing byte) bool {
	if c.accept(',') {
		return true
	}
	c.depth--
	if !c.accept(closing) {
		c.fail()
	}
	return false
}

// Elements calls read for each element of an array. read must consume the element.
func (c *Cursor) Elements(read func()) {
	for more := c.enter('[', ']'); more; more = c.next(']') {
		read()
	}
}

// Fields calls read for each field of an object. read must consume the field's value.
func (c *Cursor) Fields(read func(name []byte)) {
	for more := c.enter('{', '}'); more; more = c.next('}') {
		if name := c.readQuoted(); name != nil && c.accept(':') {
			read(name[1 : len(name)-1])
		} else {
			c.fail()
		}
	}
}

// Field consumes an object and returns the value of its string field name.
func (c *Cursor) Field(name string) (text string) {
	c.Fields(func(field []byte) {
		if string(field) == name {
			text = c.Text()
		} else {
			c.Value()
		}
	})
	return text
}

// Value consumes any value and returns its JSON. The result points into the cursor's data.
func (c *Cursor) Value() []byte {
	first := c.Peek()
	start := c.rest
	switch first {
	case '"':
		c.readQuoted()
	case '{':
		c.Fields(func([]byte) { c.Value() })
	case '[':
		c.Elements(func() { c.Value() })
	default:
		for len(c.rest) > 0 && isScalarByte(c.rest[0]) {
			c.rest = c.rest[1:]
		}
	}
	if c.failed || len(c.rest) == len(start) {
		c.fail()
		return nil
	}
	return start[:len(start)-len(c.rest)]
}

func isScalarByte(b byte) bool {
	return b >= 'a' && b <= 'z' || b >= '0' && b <= '9' || b == '-' || b == '+' || b == '.' || b == 'E'
}

// readQuoted consumes a string and returns it with its quotes.
func (c *Cursor) readQuoted() []byte {
	if c.Peek() == '"' {
		for end := 1; ; {
			i := bytes.IndexByte(c.rest[end:], '"')
			if i < 0 {
				break
			}
			end += i + 1
			escapes := 0
			for c.rest[end-2-escapes] == '\\' {
				escapes++
			}
			if escapes%2 == 0 {
				s := c.rest[:end]
				c.rest = c.rest[end:]
				return s
			}
		}
	}
	c.fail()
	return nil
}

// Bool consumes a value and reports whether it is true.
func (c *Cursor) Bool() bool { return string(c.Value()) == "true" }

// Text consumes a value and returns its content if it is a string.
func (c *Cursor) Text() string {
	value := c.Value()
	if c.SkipTexts && isText(value) {
		return "…"
	}
	return textOf(value)
}

// textOf returns the content of a JSON value if it is a string.
func textOf(value []byte) string {
	if isText(value) {
		return unquote(value)
	}
	return ""
}

// isText reports whether a JSON value is a string that is not empty.
func isText(value []byte) bool { return len(value) > 2 && value[0] == '"' }

// unescaped holds the byte that each common escape stands for.
var unescaped = [256]byte{'n': '\n', 't': '\t', 'r': '\r', '"': '"', '\\': '\\'}

// unquote returns the content of a JSON string. It handles common escapes itself, and
// calls jsontext for other escapes and for invalid UTF-8.
func unquote(quoted []byte) string {
	rest := quoted[1 : len(quoted)-1]
	i := bytes.IndexByte(rest, '\\')
	valid := utf8.Valid(rest)
	if valid && i < 0 {
		return string(rest)
	}
	if valid {
		var content strings.Builder
		content.Grow(len(rest))
		for ; i >= 0 && unescaped[rest[i+1]] != 0; i = bytes.IndexByte(rest, '\\') {
			content.Write(rest[:i])
			content.WriteByte(unescaped[rest[i+1]])
			rest = rest[i+2:]
		}
		content.Write(rest)
		if i < 0 {
			return content.String()
		}
	}
	repaired, _ := jsontext.AppendUnquote(nil, quoted) // invalid bytes become U+FFFD
	return string(repaired)
}
