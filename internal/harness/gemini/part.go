package gemini

import (
	"slices"
	"strings"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// The names in this file and tool.go are exported for Qwen Code, a fork of Gemini CLI
// with the same message format and tools.

// A Part is one piece of a message in the form of the Gemini API.
type Part struct {
	Text     string        `json:"text"`
	Thought  bool          `json:"thought"`
	Media    *struct{}     `json:"inlineData"`
	Call     *FunctionCall `json:"functionCall"`
	Response *struct {
		ID   string `json:"id"`
		Body struct {
			Output string `json:"output"`
			Error  string `json:"error"`
		} `json:"response"`
	} `json:"functionResponse"`
}

// A FunctionCall is the model's use of a tool.
type FunctionCall struct {
	ID   string    `json:"id"`
	Name string    `json:"name"`
	Args jsonl.Raw `json:"args"`
}

// Parts is a message's content, stored as a string, a part, or a list of either.
type Parts []Part

// UnmarshalJSON implements json.Unmarshaler.
func (p *Parts) UnmarshalJSON(data []byte) error {
	c := jsonl.NewCursor(data)
	read := func() {
		if c.Peek() == '"' {
			*p = append(*p, Part{Text: c.Text()})
		} else {
			*p = append(*p, jsonl.As[Part](c.Value()))
		}
	}
	*p = nil
	if c.Peek() == '[' {
		c.Elements(read)
	} else {
		read()
	}
	return nil
}

// Text returns the text of p, without thoughts.
func (p Parts) Text() string {
	var text strings.Builder
	for _, part := range p {
		if !part.Thought {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}

// UserText returns the text that the user typed in a user message. It is often empty,
// because the harness also writes messages in that role.
func (p Parts) UserText() string {
	if slices.ContainsFunc(p, func(part Part) bool { return part.Response != nil }) {
		return ""
	}
	var pieces []string
	for _, part := range p {
		input, _, hasFiles := strings.Cut(part.Text, "\n--- Content from referenced files ---")
		input = withoutContext(input)
		if input != "" {
			pieces = append(pieces, input)
		}
		if hasFiles {
			break
		}
	}
	if pieces == nil && slices.ContainsFunc(p, func(part Part) bool { return part.Media != nil }) {
		return "[image]"
	}
	return strings.Join(pieces, "\n")
}

// withoutContext removes the text that the harness added around a prompt. It returns
// "" if the harness wrote the whole prompt.
func withoutContext(s string) string {
	s = harness.TrimElements(s, "system-reminder", "hook_context", "session_context", "qwen:user-prompt-submit-context")
	for _, prefix := range []string{
		"System: Please continue.", "System: Potential loop detected", "[Function Response:", "This is the Gemini CLI. We are setting up",
		"Here is the user's editor context", "Here is a summary of changes in the user's editor context", "I ran the following shell command:",
	} {
		if strings.HasPrefix(s, prefix) {
			return ""
		}
	}
	return s
}

// CompactionSummary returns the summary in s, if s is the message that replaced the
// history in a compaction.
func CompactionSummary(s string) (summary string, ok bool) {
	before, rest, found := strings.Cut(s, "<state_snapshot>")
	before = strings.TrimSpace(before)
	if !found || before != "" && !strings.HasPrefix(before, "<scratchpad>") && !strings.HasPrefix(before, "```") {
		return s, false
	}
	summary, _, _ = strings.Cut(rest, "</state_snapshot>")
	return strings.TrimSpace(summary), true
}
