package claude

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

const (
	// refusalPrefix starts the result of a call that was not allowed.
	refusalPrefix = "This request was refused."
	// userFeedbackMarker comes before the user's feedback in such a result. Claude Code
	// uses the same wording.
	userFeedbackMarker = "the user said:"
)

type permissionRequest struct {
	Subtype   string    `json:"subtype"`
	Tool      string    `json:"tool_name"`
	Input     jsonl.Raw `json:"input"`
	ToolUseID string    `json:"tool_use_id"`
	Reason    string    `json:"decision_reason"`
}

// A requestHandler answers the process's control requests. Each runs in its own goroutine,
// so that the stream is still read while the user decides.
type requestHandler struct {
	ctx      context.Context
	cancel   context.CancelFunc
	turn     harness.Turn
	process  *harness.Process
	watcher  harness.Watcher
	pending  sync.Map // maps a request id to the context.CancelFunc that cancels it
	handlers sync.WaitGroup
}

func newRequestHandler(ctx context.Context, turn harness.Turn, process *harness.Process, watcher harness.Watcher) *requestHandler {
	ctx, cancel := context.WithCancel(ctx)
	return &requestHandler{ctx: ctx, cancel: cancel, turn: turn, process: process, watcher: watcher}
}

func (r *requestHandler) handle(f *streamMessage) {
	if f.Type == "control_cancel_request" {
		if cancelRequest, ok := r.pending.Load(f.RequestID); ok {
			cancelRequest.(context.CancelFunc)()
		}
		return
	}
	ctx, cancelRequest := context.WithCancel(r.ctx)
	r.pending.Store(f.RequestID, cancelRequest)
	r.handlers.Go(func() {
		defer cancelRequest()
		defer r.pending.Delete(f.RequestID)
		response := object{"request_id": f.RequestID, "subtype": "error", "error": "not supported"}
		if request := jsonl.As[permissionRequest](f.Request); request.Subtype == "can_use_tool" {
			decision, err := r.decide(ctx, request)
			if err != nil {
				return // nobody is waiting for it any more
			}
			response = object{"request_id": f.RequestID, "subtype": "success", "response": decision}
		}
		go r.process.Send(object{"type": "control_response", "response": response}) //nolint:errcheck // decoded JSON always encodes
	})
}

func (r *requestHandler) close() {
	r.cancel()
	r.handlers.Wait()
}

func (r *requestHandler) decide(ctx context.Context, p permissionRequest) (object, error) {
	c, arguments := newCall(p.Tool, p.Input, r.turn.Dir), jsonl.As[object](p.Input)
	if len(c.input.Questions) > 0 {
		return r.askQuestions(ctx, c, arguments)
	}
	request := c.request()
	request.Detail = cmp.Or(proposedDiff(c, arguments), p.Reason)
	if !allowedByLevel(r.turn.Access, request) {
		if answer, err := r.watcher.Ask(ctx, request); err != nil || !answer.Allow {
			return r.denyResponse(answer), err
		}
	}
	return object{"behavior": "allow", "updatedInput": arguments}, nil
}

// askQuestions asks the user each question of an AskUserQuestion call.
func (r *requestHandler) askQuestions(ctx context.Context, c *call, arguments object) (object, error) {
	answers := ensureObject(arguments, "answers")
	for _, q := range c.input.Questions {
		request := event.Request{Kind: event.Question, Tool: c.tool, Text: q.Question, Multiple: q.Multiple}
		for _, option := range q.Options {
			request.AddOption(option.Label, option.Description)
		}
		answer, err := r.watcher.Ask(ctx, request)
		if err != nil || !answer.Allow {
			return r.denyResponse(answer), err
		}
		answers[q.Question] = answer.Text
	}
	return object{"behavior": "allow", "updatedInput": arguments}, nil
}

func (r *requestHandler) denyResponse(answer event.Answer) object {
	reason := answer.Text
	switch {
	case r.turn.Access == access.Ask && reason != "":
		reason = "To tell you how to proceed, " + userFeedbackMarker + "\n" + reason
	case r.turn.Access == access.ReadOnly:
		reason += " This run is read-only: use Read, Grep and Glob, or plain commands such as git diff, git log, ls and cat, with no redirection, variable or wildcard."
	}
	return object{"behavior": "deny", "message": strings.TrimSpace(refusalPrefix + " " + reason)}
}

// proposedDiff returns the lines that an edit would remove and add.
func proposedDiff(c *call, arguments object) string {
	if c.Kind != event.Edit {
		return ""
	}
	var b strings.Builder
	for _, side := range [][2]string{{"-", "old_string"}, {"+", "new_string"}, {"+", "content"}, {"+", "new_source"}} {
		lines, _ := arguments[side[1]].(string)
		for line := range strings.Lines(lines) {
			b.WriteString(side[0] + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	return text.CutMiddle(b.String(), maxOutput)
}
