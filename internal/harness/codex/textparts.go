package codex

import (
	"strings"

	"handoff/internal/plumbing/jsonl"
)

// textParts holds the pieces of text in a JSON value: a string, a list of content blocks,
// or an object that holds either.
type textParts []string

func (p textParts) String() string { return strings.Join(p, "\n") }

func (p *textParts) UnmarshalJSON(data []byte) error {
	*p = parseTextParts(data)
	return nil
}

func parseTextParts(data []byte) (p textParts) {
	p.parse(jsonl.NewCursor(data))
	return p
}

func (p *textParts) parse(c *jsonl.Cursor) {
	switch c.Peek() {
	case '"':
		*p = append(*p, c.Text())
	case '[':
		c.Elements(func() { p.parse(c) })
	default:
		c.Fields(func(name []byte) {
			switch string(name) {
			case "text", "content", "message":
				p.parse(c)
			default:
				c.Value()
			}
		})
	}
}

// embeddedJSON reads a JSON value that is stored either directly or inside a string, and
// returns its text.
func embeddedJSON(c *jsonl.Cursor) string {
	if c.Peek() == '"' {
		return c.Text()
	}
	return string(c.Value())
}
