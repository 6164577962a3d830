package codex

import (
	"strings"

	"handoff/internal/plumbing/jsonl"
)

// prose is the pieces of text in a string, a list of content blocks, or an
// object that holds either.
type prose []string

func (p prose) String() string { return strings.Join(p, "\n") }

func (p *prose) UnmarshalJSON(data []byte) error {
	*p = proseOf(data)
	return nil
}

func proseOf(data []byte) (p prose) {
	p.parse(jsonl.NewCursor(data))
	return p
}

func (p *prose) parse(c *jsonl.Cursor) {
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

// source consumes JSON that is stored either as itself or inside a string.
func source(c *jsonl.Cursor) string {
	if c.Peek() == '"' {
		return c.Text()
	}
	return string(c.Value())
}
