package acp

import (
	"cmp"
	"context"
	"slices"

	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
)

// This file answers the two Cursor-specific requests. Cursor blocks until they are
// answered.

// selectedIDs returns the ids of the options that an answer names.
func (q question) selectedIDs(answer string) (ids []string) {
	labels, _ := q.request().Selected(answer)
	for _, option := range q.Options {
		if slices.Contains(labels, option.Label) {
			ids = append(ids, option.ID)
		}
	}
	return ids
}

func (c *client) cursorQuestions(params jsonrpc.Raw) jsonrpc.Reply {
	questions := jsonl.As[questionList](params).Questions
	return func(ctx context.Context) (any, error) {
		answers := []object{}
		for _, q := range questions {
			answer := c.ask(ctx, q.request(), nil)
			ids := q.selectedIDs(answer.Text)
			if !answer.Allow || ids == nil { // free text can be sent only as the reason
				return object{"outcome": object{"outcome": "skipped", "reason": cmp.Or(answer.Text, "Nobody answered.")}}, nil
			}
			answers = append(answers, object{"questionId": q.ID, "selectedOptionIds": ids})
		}
		return object{"outcome": object{"outcome": "answered", "answers": answers}}, nil
	}
}

func (c *client) cursorPlan(params jsonrpc.Raw) jsonrpc.Reply {
	plan := jsonl.As[struct {
		Plan string `json:"plan"`
	}](params).Plan
	return func(ctx context.Context) (any, error) {
		if answer := c.confirmPlan(ctx, plan); !answer.Allow {
			return object{"outcome": object{"outcome": "rejected", "reason": answer.Text}}, nil
		}
		return object{"outcome": object{"outcome": "accepted"}}, nil
	}
}
