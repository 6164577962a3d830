package pi

import (
	"cmp"
	"strings"

	"handoff/internal/event"
	"handoff/internal/jsonl"
)

// A message is one step of a conversation, the same live and stored.
type message struct {
	Role    string  `json:"role"`
	Content content `json:"content"`

	// Of the user, in Oh My Pi, which also speaks in that role itself.
	Attribution string `json:"attribution"`
	Synthetic   bool   `json:"synthetic"`

	// Of the assistant.
	Provider   string `json:"provider"`
	Model      string `json:"model"`
	StopReason string `json:"stopReason"`
	Error      string `json:"errorMessage"`
	Usage      usage  `json:"usage"`

	// Of a tool result.
	CallID  string    `json:"toolCallId"`
	IsError bool      `json:"isError"`
	Details jsonl.Raw `json:"details"`
}

// model returns the name that --model takes.
func (m *message) model() string { return strings.TrimPrefix(m.Provider+"/"+m.Model, "/") }

// prompt returns what the person typed, if m is theirs. Pi stores the command
// /skill:NAME as the skill's whole text.
func (m *message) prompt() string {
	if m.Role != "user" || m.Synthetic || cmp.Or(m.Attribution, "user") != "user" {
		return ""
	}
	typed := m.Content.text()
	if rest, ok := strings.CutPrefix(typed, `<skill name="`); ok {
		name, _, _ := strings.Cut(rest, `"`)
		if _, arguments, ok := strings.Cut(rest, "\n</skill>"); ok {
			typed = "/skill:" + name + " " + strings.TrimSpace(arguments)
		}
	}
	return strings.TrimSpace(typed)
}

// A content is a list of parts, or a string that stands for one.
type content []part

type part struct {
	Type      string    `json:"type"`
	Text      string    `json:"text"`
	Thinking  string    `json:"thinking"`
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Arguments jsonl.Raw `json:"arguments"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return jsonl.Decode(data, (*[]part)(c))
	}
	*c = content{{Type: "text"}}
	return jsonl.Decode(data, &(*c)[0].Text)
}

func (c content) text() string {
	var texts []string
	for _, p := range c {
		if p.Type == "text" {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n")
}

type usage struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cacheRead"`
	CacheWrite int64 `json:"cacheWrite"`
	Reasoning  int64 `json:"reasoning"`
	Cost       struct {
		Total float64 `json:"total"`
	} `json:"cost"`
}

func (u usage) event() event.Event {
	return event.Event{Kind: event.Usage, Usage: &event.Tokens{
		Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite,
		Reasoning: u.Reasoning, Cost: u.Cost.Total, Turns: 1,
	}}
}
