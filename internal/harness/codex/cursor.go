package codex

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// maxNesting bounds the depth of a record, and so of the stack.
const maxNesting = 200

// A cursor walks the JSON of a transcript. Most of that is long strings, which it
// passes over several times faster than a decoder that validates them. It checks
// structure, which is what damage breaks. A value of an unexpected type reads as
// empty.
type cursor struct {
	rest   []byte
	depth  int
	broken bool
}

// peek returns the next byte that is not white space, or zero.
func (c *cursor) peek() byte {
	for ; len(c.rest) > 0; c.rest = c.rest[1:] {
		if b := c.rest[0]; b != ' ' && b != '\t' && b != '\r' && b != '\n' {
			return b
		}
	}
	return 0
}

func (c *cursor) accept(b byte) bool {
	found := c.peek() == b
	if found {
		c.rest = c.rest[1:]
	}
	return found
}

func (c *cursor) fail() { c.rest, c.broken = nil, true }

// members calls read for each member between two brackets.
func (c *cursor) members(opening, closing byte, read func()) {
	if !c.accept(opening) {
		c.value()
		return
	}
	if c.accept(closing) {
		return
	}
	if c.depth++; c.depth > maxNesting {
		c.fail()
	}
	for more := !c.broken; more; more = c.accept(',') {
		read()
	}
	if c.depth--; !c.accept(closing) {
		c.fail()
	}
}

// fields calls read for each field of an object. It must consume the value.
func (c *cursor) fields(read func(name []byte)) {
	c.members('{', '}', func() {
		if name := c.quoted(); name != nil && c.accept(':') {
			read(name[1 : len(name)-1])
		} else {
			c.fail()
		}
	})
}

// value consumes any value and returns its JSON.
func (c *cursor) value() []byte {
	first := c.peek()
	start := c.rest
	switch first {
	case '"':
		c.quoted()
	case '{':
		c.fields(func([]byte) { c.value() })
	case '[':
		c.members('[', ']', func() { c.value() })
	default:
		for len(c.rest) > 0 && inScalar(c.rest[0]) {
			c.rest = c.rest[1:]
		}
	}
	if c.broken || len(c.rest) == len(start) {
		c.fail()
		return nil
	}
	return start[:len(start)-len(c.rest)]
}

func inScalar(b byte) bool {
	return b >= 'a' && b <= 'z' || b >= '0' && b <= '9' || b == '-' || b == '+' || b == '.' || b == 'E'
}

// quoted consumes a string and returns it with its quotes.
func (c *cursor) quoted() []byte {
	if c.peek() == '"' {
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

// text consumes a value and returns its content if it is a string.
func (c *cursor) text() string {
	if v := c.value(); len(v) > 0 && v[0] == '"' {
		return unquote(v)
	}
	return ""
}

// prose is the pieces of text in a string, a list of content blocks, or an
// object that holds either.
type prose []string

func (p prose) String() string { return strings.Join(p, "\n") }

func (p *prose) UnmarshalJSON(data []byte) error {
	*p = proseOf(data)
	return nil
}

func proseOf(data []byte) prose { return (&cursor{rest: data}).prose(nil) }

func (c *cursor) prose(p prose) prose {
	switch c.peek() {
	case '"':
		p = append(p, c.text())
	case '[':
		c.members('[', ']', func() { p = c.prose(p) })
	default:
		c.fields(func(name []byte) {
			switch string(name) {
			case "text", "content", "message":
				p = c.prose(p)
			default:
				c.value()
			}
		})
	}
	return p
}

// source consumes JSON that is stored either as itself or inside a string.
func (c *cursor) source() string {
	if c.peek() == '"' {
		return c.text()
	}
	return string(c.value())
}

// unquote returns the content of a JSON string. It leaves rare escapes and
// invalid UTF-8 to the library.
func unquote(quoted []byte) string {
	var content strings.Builder
	content.Grow(len(quoted) - 2)
	for rest := quoted[1 : len(quoted)-1]; ; {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 {
			if content.Write(rest); utf8.ValidString(content.String()) {
				return content.String()
			}
			break
		}
		escape := strings.IndexByte(`nt"\r`, rest[i+1])
		if escape < 0 {
			break
		}
		content.Write(rest[:i])
		content.WriteByte("\n\t\"\\\r"[escape])
		rest = rest[i+2:]
	}
	mended, _ := jsontext.AppendUnquote(nil, quoted) // what is invalid becomes U+FFFD
	return string(mended)
}
