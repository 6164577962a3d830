package acp

import (
	"cmp"
	"context"
	"slices"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
)

// A questionList is what Cursor, Grok and Qwen Code ask the person, each by a
// method of its own.
type questionList struct {
	Questions []question `json:"questions"`
}

type question struct {
	ID       string `json:"id"`
	Question string `json:"question"`
	Prompt   string `json:"prompt"` // Cursor's name for Question
	Multiple bool   `json:"allowMultiple"`
	Options  []struct {
		ID    string `json:"id"`
		Label string `json:"label"`
	} `json:"options"`
}

func (q question) request() event.Request {
	request := event.Request{Kind: event.Question, Text: cmp.Or(q.Question, q.Prompt)}
	for _, option := range q.Options {
		request.Options = append(request.Options, option.Label)
	}
	return request
}

// confirm decides on a written plan. A level that lets the work run unasked lets
// its plan pass too.
func (c *client) confirm(ctx context.Context, written string) event.Answer {
	if written != "" {
		c.watcher.Emit(event.Event{Kind: event.Plan, Text: written})
	}
	if c.turn.Access.Exceeds(access.Ask) {
		return event.Answer{Allow: true}
	}
	return c.decide(ctx, event.Request{Kind: event.ConfirmPlan, Text: cmp.Or(written, "Stop planning and start work")}, nil)
}

// elicitation answers a form. Oh My Pi asks leave for a tool with one too.
func (c *client) elicitation(params jsonrpc.Raw) jsonrpc.Reply {
	q := jsonl.As[struct {
		Message string       `json:"message"`
		Form    harness.Form `json:"requestedSchema"`
	}](params)
	if slices.Equal(q.Form.Fields["value"].Choices, []string{"Approve", "Deny"}) {
		return c.ompApproval(q.Message)
	}
	return func(ctx context.Context) (any, error) {
		if len(q.Form.Fields) == 0 && !c.decide(ctx, event.Request{Kind: event.Question, Text: q.Message}, nil).Allow {
			return object{"action": "decline"}, nil
		}
		return q.Form.Fill(ctx, c.watcher, "", q.Message)
	}
}
