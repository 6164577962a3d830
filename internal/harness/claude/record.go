package claude

import (
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"handoff/internal/jsonl"
)

// A record is what a line of the stream and of a transcript have in common.
type record struct {
	Type      string            `json:"type"`
	Subtype   string            `json:"subtype"`
	Timestamp string            `json:"timestamp"`
	Message   ifObject[message] `json:"message"`
}

func (r *record) time() time.Time {
	t, _ := time.Parse(time.RFC3339, r.Timestamp)
	return t
}

type message struct {
	ID      string  `json:"id"`
	Model   string  `json:"model"`
	Content content `json:"content"`
	Usage   usage   `json:"usage"`
}

// synthetic is the model of a reply that Claude Code wrote itself.
const synthetic = "<synthetic>"

type usage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

type block struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Thinking string `json:"thinking"`

	ID    string    `json:"id"`
	Name  string    `json:"name"`
	Input jsonl.Raw `json:"input"`

	ToolUseID string  `json:"tool_use_id"`
	Content   content `json:"content"`
	IsError   bool    `json:"is_error"`
}

// A content is a list of blocks, or a string that stands for one block of text.
type content []block

func (c *content) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	switch d.PeekKind() {
	case '"':
		*c = content{{Type: "text"}}
		return json.UnmarshalDecode(d, &(*c)[0].Text)
	case '[':
		return json.UnmarshalDecode(d, (*[]block)(c))
	default:
		return d.SkipValue()
	}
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

// A detail is the structured form of a tool's result. Each tool gives its fields
// types of its own, so they are decoded only once the tool is known.
type detail struct {
	Patch      jsonl.Raw `json:"structuredPatch"`
	Task       jsonl.Raw `json:"task"`
	Plan       jsonl.Raw `json:"plan"`
	Answers    jsonl.Raw `json:"answers"`
	Status     jsonl.Raw `json:"status"`
	AgentID    jsonl.Raw `json:"agentId"`
	Background jsonl.Raw `json:"backgroundTaskId"`
	Meaning    jsonl.Raw `json:"returnCodeInterpretation"`
}

// An ifObject holds a field that is an object in some records, and is of no use
// in those where it is a string or a list.
type ifObject[T any] struct{ value T }

func (o *ifObject[T]) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() != '{' {
		return d.SkipValue()
	}
	return json.UnmarshalDecode(d, &o.value)
}

// tag returns the text inside the element <name> of s.
func tag(s, name string) string {
	_, s, _ = strings.Cut(s, "<"+name+">")
	inner, _, _ := strings.Cut(s, "</"+name+">")
	return strings.TrimSpace(inner)
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func contains(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
