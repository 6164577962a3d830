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

// A questionList holds questions for the user. Cursor, Grok and Qwen Code each send it
// with a different method.
type questionList struct {
	Questions []question `json:"questions"`
}

type question struct {
	ID          string `json:"id"`
	Question    string `json:"question"`
	Prompt      string `json:"prompt"` // Cursor's name for Question
	MultiSelect bool   `json:"multiSelect"`
	Multiple    bool   `json:"allowMultiple"` // Cursor's name for MultiSelect
	Options     []struct {
		ID          string `json:"id"`
		Label       string `json:"label"`
		Description string `json:"description"`
	} `json:"options"`
}

func (q question) request() event.Request {
	request := event.Request{Kind: event.Question, Text: cmp.Or(q.Question, q.Prompt), Multiple: q.MultiSelect || q.Multiple}
	for _, option := range q.Options {
		request.AddOption(option.Label, option.Description)
	}
	return request
}

// confirmPlan asks for approval of a plan. An access level that allows the work without
// asking also approves the plan.
func (c *client) confirmPlan(ctx context.Context, plan string) event.Answer {
	if plan != "" {
		c.watcher.Emit(event.Event{Kind: event.Plan, Text: plan})
	}
	if c.turn.Access.Exceeds(access.Ask) {
		return event.Answer{Allow: true}
	}
	return c.ask(ctx, event.Request{Kind: event.ConfirmPlan, Text: cmp.Or(plan, "Stop planning and start work")}, nil)
}

// elicitation answers a form. Oh My Pi also uses a form to ask for permission to run a
// tool.
func (c *client) elicitation(params jsonrpc.Raw) jsonrpc.Reply {
	q := jsonl.As[struct {
		Message string       `json:"message"`
		Form    harness.Form `json:"requestedSchema"`
	}](params)
	if slices.Equal(q.Form.Fields["value"].Choices, []string{"Approve", "Deny"}) {
		return c.ompApproval(q.Message)
	}
	return func(ctx context.Context) (any, error) {
		if len(q.Form.Fields) == 0 && !c.ask(ctx, event.Request{Kind: event.Question, Text: q.Message}, nil).Allow {
			return object{"action": "decline"}, nil
		}
		return q.Form.Fill(ctx, c.watcher, "", q.Message)
	}
}
