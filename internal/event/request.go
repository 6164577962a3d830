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
		lines = append(lines, fmt.Sprintf("  %d. %s", i+1, option))
	}
	return strings.Join(lines, "\n")
}

// An Answer is the decision on a request.
type Answer struct {
	Allow bool   `json:"allow"`
	Text  string `json:"text,omitempty"` // the reply to a question, or the reason for a refusal
}
