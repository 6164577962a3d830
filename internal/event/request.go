package event

import (
	"fmt"
	"strings"
)

// A Request is something that a harness wants the person to decide.
type Request struct {
	Kind    RequestKind `json:"kind"`
	Tool    string      `json:"tool,omitempty"`
	Text    string      `json:"text"`              // the shell line, path, question or plan
	Detail  string      `json:"detail,omitempty"`  // the harness's reason, or a diff
	Options []string    `json:"options,omitempty"` // the answers that a question offers
	// Descriptions explains the options that have an explanation, by option.
	Descriptions map[string]string `json:"descriptions,omitempty"`
	// Multiple means that an answer may name several options, separated by commas.
	Multiple bool `json:"multiple,omitzero"`
}

// AddOption adds an answer that a question offers. Its description may be empty.
func (r *Request) AddOption(label, description string) {
	r.Options = append(r.Options, label)
	if description == "" {
		return
	}
	if r.Descriptions == nil {
		r.Descriptions = map[string]string{}
	}
	r.Descriptions[label] = description
}

// Selected returns the options that an answer starts with, whatever their letter case,
// and the rest of the answer. An option may itself have a comma in it.
func (r Request) Selected(answer string) (options []string, rest string) {
	for rest = strings.TrimSpace(answer); rest != ""; {
		longest := ""
		for _, option := range r.Options {
			if len(option) <= len(longest) || len(option) > len(rest) || !strings.EqualFold(rest[:len(option)], option) {
				continue
			}
			if after := strings.TrimSpace(rest[len(option):]); after == "" || r.Multiple && after[0] == ',' {
				longest = option
			}
		}
		if longest == "" {
			break
		}
		options, rest = append(options, longest), strings.TrimLeft(rest[len(longest):], " \t,")
	}
	return options, rest
}

// A RequestKind says what is being asked.
type RequestKind string

// The kinds of request.
const (
	RunCommand  RequestKind = "command"
	EditFile    RequestKind = "edit"
	UseTool     RequestKind = "tool"
	Question    RequestKind = "question"
	ConfirmPlan RequestKind = "plan"
)

// RequestFor returns the request that asks to allow a command, edit, plan or tool call.
func RequestFor(call Event) Request {
	switch call.Kind {
	case Command:
		return Request{Kind: RunCommand, Text: call.Text}
	case Edit:
		return Request{Kind: EditFile, Text: call.Path}
	case Plan:
		return Request{Kind: ConfirmPlan, Text: call.Text}
	}
	return Request{Kind: UseTool, Tool: call.Tool, Text: call.Text}
}

// String returns the request's kind or tool, and its text.
func (r Request) String() string {
	if r.Kind == UseTool && r.Tool != "" {
		return r.Tool + ": " + r.Text
	}
	return string(r.Kind) + ": " + r.Text
}

// FullText returns the request with its detail and options, for the person who decides it.
func (r Request) FullText() string {
	lines := []string{r.String()}
	if r.Detail != "" {
		lines = append(lines, r.Detail)
	}
	for i, option := range r.Options {
		if description := r.Descriptions[option]; description != "" {
			option += ": " + description
		}
		lines = append(lines, fmt.Sprintf("  %d. %s", i+1, option))
	}
	if r.Multiple {
		lines = append(lines, "You may name several, with commas between them.")
	}
	return strings.Join(lines, "\n")
}

// An Answer is the decision on a request.
type Answer struct {
	Allow bool   `json:"allow"`
	Text  string `json:"text,omitempty"` // the reply to a question, or the reason for a refusal
}
