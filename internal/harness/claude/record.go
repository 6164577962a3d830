package claude

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"handoff/internal/plumbing/jsonl"
)

// A record holds the fields that stream lines and transcript lines share.
type record struct {
	Type      string  `json:"type"`
	Subtype   string  `json:"subtype"`
	Timestamp string  `json:"timestamp"`
	Message   message `json:"message"`
}

func (r *record) time() time.Time {
	t, _ := time.Parse(time.RFC3339, r.Timestamp)
	return t
}

type message struct {
	ID, Model string
	Content   content
	Usage     jsonl.Raw
}

func (m *message) UnmarshalJSON(data []byte) error {
	m.parse(jsonl.NewCursor(bytes.Clone(data)))
	return nil
}

func (m *message) parse(c *jsonl.Cursor) {
	c.Fields(func(name []byte) {
		switch string(name) {
		case "id":
			m.ID = c.Text()
		case "model":
			m.Model = c.Label()
		case "content":
			m.Content = parseContent(c)
		case "usage":
			m.Usage = c.Value()
		default:
			c.Value()
		}
	})
}

// syntheticModel is the model name on a reply that Claude Code wrote itself.
const syntheticModel = "<synthetic>"

type usage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Writes     struct {
		Hour int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
}

type block struct {
	Type, Text, Thinking string

	ID, Name string
	Input    jsonl.Raw

	ToolUseID string
	Content   content
	IsError   bool
}

func (b *block) parse(c *jsonl.Cursor) {
	c.Fields(func(name []byte) {
		switch string(name) {
		case "type":
			b.Type = c.Label()
		case "text":
			b.Text = c.Text()
		case "thinking":
			b.Thinking = c.Text()
		case "id":
			b.ID = c.Text()
		case "name":
			b.Name = c.Label()
		case "input":
			b.Input = c.Value()
		case "tool_use_id":
			b.ToolUseID = c.Text()
		case "content":
			b.Content = parseContent(c)
		case "is_error":
			b.IsError = c.Bool()
		default:
			c.Value()
		}
	})
}

// A content is a list of blocks. A JSON string decodes as one text block.
type content []block

func parseContent(c *jsonl.Cursor) (blocks content) {
	if c.Peek() == '"' {
		return content{{Type: "text", Text: c.Text()}}
	}
	c.Elements(func() {
		blocks = append(blocks, block{})
		blocks[len(blocks)-1].parse(c)
	})
	return blocks
}

func (c content) text() string {
	var texts []string
	for _, b := range c {
		if b.Type == "text" {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (c content) has(kind string) bool {
	return slices.ContainsFunc(c, func(b block) bool { return b.Type == kind })
}

// A resultDetail is the structured form of a tool's result. The types of its fields depend
// on the tool, so they are decoded only when the tool is known.
type resultDetail struct {
	Patch, Type, Content, Task, Plan, Answers, Status, AgentID, BackgroundTaskID, ExitCodeMeaning jsonl.Raw
}

func (d *resultDetail) UnmarshalJSON(data []byte) error {
	d.parse(jsonl.NewCursor(bytes.Clone(data)))
	return nil
}

func (d *resultDetail) parse(c *jsonl.Cursor) {
	c.Fields(func(name []byte) {
		value := c.Value()
		switch string(name) {
		case "structuredPatch":
			d.Patch = value
		case "type":
			d.Type = value
		case "content":
			d.Content = value
		case "task":
			d.Task = value
		case "plan":
			d.Plan = value
		case "answers":
			d.Answers = value
		case "status":
			d.Status = value
		case "agentId":
			d.AgentID = value
		case "backgroundTaskId":
			d.BackgroundTaskID = value
		case "returnCodeInterpretation":
			d.ExitCodeMeaning = value
		}
	})
}

// elementText returns the text inside the element <name> of s.
func elementText(s, name string) string {
	_, s, _ = strings.Cut(s, "<"+name+">")
	inner, _, _ := strings.Cut(s, "</"+name+">")
	return strings.TrimSpace(inner)
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
