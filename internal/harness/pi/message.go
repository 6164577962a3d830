package pi

import (
	"cmp"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// A message is one message of a conversation. The RPC and transcripts use the same format.
type message struct {
	Role    string
	Content content

	// Set for user messages in Oh My Pi, which also generates messages with that role.
	Attribution string
	Synthetic   bool

	// Set for assistant messages.
	Provider   string
	Model      string
	StopReason string
	Error      string
	Usage      usage

	// Set for tool results.
	CallID  string
	IsError bool
	Details jsonl.Raw
}

func (m *message) parse(c *jsonl.Cursor) {
	c.Fields(func(name []byte) {
		switch string(name) {
		case "role":
			m.Role = c.Text()
		case "content":
			m.Content.parse(c)
		case "attribution":
			m.Attribution = c.Text()
		case "synthetic":
			m.Synthetic = c.Bool()
		case "provider":
			m.Provider = c.Text()
		case "model":
			m.Model = c.Text()
		case "stopReason":
			m.StopReason = c.Text()
		case "errorMessage":
			m.Error = c.Text()
		case "usage":
			m.Usage = jsonl.As[usage](c.Value())
		case "toolCallId":
			m.CallID = c.Text()
		case "isError":
			m.IsError = c.Bool()
		case "details":
			m.Details = c.Value()
		default:
			c.Value()
		}
	})
}

// model returns the name that --model takes.
func (m *message) model() string { return strings.TrimPrefix(m.Provider+"/"+m.Model, "/") }

// prompt returns the text that the user typed, or "" if m is not from the user. Pi
// stores the command /skill:NAME as the skill's full text, and prompt converts that
// back.
func (m *message) prompt() string {
	if m.Role != "user" || m.Synthetic || cmp.Or(m.Attribution, "user") != "user" {
		return ""
	}
	input := withoutAttachments(withoutFolderLine(m.Content.text()))
	if rest, ok := strings.CutPrefix(input, `<skill name="`); ok {
		name, _, _ := strings.Cut(rest, `"`)
		if _, arguments, ok := strings.Cut(rest, "\n</skill>"); ok {
			input = "/skill:" + name + " " + strings.TrimSpace(arguments)
		}
	}
	return strings.TrimSpace(input)
}

// withoutFolderLine removes the line that OpenClaw, which stores Pi's entries, puts before a prompt.
func withoutFolderLine(prompt string) string {
	line, rest, _ := strings.Cut(prompt, "\n\n")
	if strings.HasPrefix(line, "[Working directory: ") && strings.HasSuffix(line, "]") && !strings.Contains(line, "\n") {
		return rest
	}
	return prompt
}

// withoutAttachments returns a prompt in which each file that Pi put before the user's words
// is only named, as the user did with @PATH.
func withoutAttachments(prompt string) string {
	var names strings.Builder
	for strings.HasPrefix(prompt, `<file name="`) {
		name, body, _ := strings.Cut(strings.TrimPrefix(prompt, `<file name="`), `">`)
		closing := "</file>"
		if strings.HasPrefix(body, "\n") { // a text file, which may have such a tag inside a line
			closing = "\n</file>"
		}
		_, rest, closed := strings.Cut(body, closing)
		if !closed {
			break
		}
		names.WriteString("@" + name + " ")
		prompt = strings.TrimSpace(rest)
	}
	return names.String() + harness.TrimElements(prompt, "system-reminder")
}

// A content is a list of parts. In JSON it may also be a string, which means one text part.
type content []part

type part struct {
	Type      string
	Text      string
	ID        string
	Name      string
	Arguments jsonl.Raw
}

func (parts *content) parse(c *jsonl.Cursor) {
	if c.Peek() == '"' {
		*parts = content{{Type: "text", Text: c.Text()}}
		return
	}
	c.Elements(func() {
		var p part
		c.Fields(func(name []byte) {
			switch string(name) {
			case "type":
				p.Type = c.Text()
			case "text", "thinking":
				p.Text = c.Text()
			case "id":
				p.ID = c.Text()
			case "name":
				p.Name = c.Text()
			case "arguments":
				p.Arguments = c.Value()
			default:
				c.Value()
			}
		})
		*parts = append(*parts, p)
	})
}

func (parts content) text() string {
	var texts []string
	for _, p := range parts {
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
