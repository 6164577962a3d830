package dsh

import (
	"context"
	"strings"

	"handoff/internal/event"
)

// A question is one question from the agent to the user.
type question struct {
	ID       string `json:"id"`
	Question string `json:"question"`
	Detail   string `json:"detail"`
	Multiple bool   `json:"multiSelect"`
	Options  []struct {
		Label       string `json:"label"`
		Description string `json:"description"`
	} `json:"options"`
	// Intent is set if the question asks to approve a plan. The plan is in Detail.
	Intent struct {
		Approve string `json:"approve"`
	} `json:"intent"`
}

// askApproval asks the user to approve a tool call.
func (s *stream) askApproval(ctx context.Context, f frame) {
	p := f.Payload
	request := event.Request{Kind: event.UseTool, Text: p.Tool}
	if d := s.decoder(p.Session); d.callIndex(p.CallID) >= 0 {
		request = event.RequestFor(d.pendingCalls[d.callIndex(p.CallID)])
	}
	request.Detail = p.Reason
	s.respond(ctx, f, func() object {
		outcome := "rejected"
		if answer, _ := s.watcher.Ask(ctx, request); answer.Allow {
			outcome = "allowed-once"
		}
		return object{"ok": true, "value": object{"sessionId": p.Session, "approvalId": p.Approval, "outcome": outcome}}
	})
}

// askQuestions asks the user the agent's questions, one at a time.
func (s *stream) askQuestions(ctx context.Context, f frame) {
	s.respond(ctx, f, func() object {
		var answers []answer
		for _, q := range f.Payload.Questions {
			request := q.request()
			decision, _ := s.watcher.Ask(ctx, request)
			a := answer{ID: q.ID}
			switch message := strings.TrimSpace(decision.Text); {
			case decision.Allow && q.Intent.Approve != "":
				a.Selected = []string{q.Intent.Approve}
			case decision.Allow:
				a.Selected, a.Custom = request.Selected(message)
			default:
				a.Custom = message
			}
			answers = append(answers, a)
		}
		return object{"ok": true, "value": object{"sessionId": f.Payload.Session, "answer": object{"answers": answers}}}
	})
}

func (q question) request() event.Request {
	if q.Intent.Approve != "" {
		return event.Request{Kind: event.ConfirmPlan, Text: q.Detail}
	}
	request := event.Request{Kind: event.Question, Text: q.Question, Detail: q.Detail, Multiple: q.Multiple}
	for _, option := range q.Options {
		request.AddOption(option.Label, option.Description)
	}
	return request
}

// respond calls decide in a new goroutine, so that the stream is not blocked, and
// sends the result as the answer to f. decide may ignore errors from Ask: Ask fails
// only when ctx has ended, and then nothing is sent.
func (s *stream) respond(ctx context.Context, f frame, decide func() object) {
	s.pendingAsks.Go(func() {
		if err := s.api.respond(ctx, f.ID, decide()); err != nil {
			select {
			case s.respondErrs <- err:
			default:
			}
		}
	})
}
