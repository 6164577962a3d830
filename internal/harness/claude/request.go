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
	// refusal opens the result of a call that was not allowed.
	refusal = "This request was refused."
	// userSaid precedes the person's own words in such a result, in Claude Code's wording.
	userSaid = "the user said:"
)

type permissionRequest struct {
	Subtype   string    `json:"subtype"`
	Tool      string    `json:"tool_name"`
	Input     jsonl.Raw `json:"input"`
	ToolUseID string    `json:"tool_use_id"`
	Reason    string    `json:"decision_reason"`
}

// requests answers the process's control requests, each in a goroutine of its
// own: the stream goes on while a person decides.
type requests struct {
	ctx     context.Context
	cancel  context.CancelFunc
	turn    harness.Turn
	process *harness.Process
	watcher harness.Watcher
	open    sync.Map // request id to the context.CancelFunc that withdraws it
	asking  sync.WaitGroup
}

func newRequests(ctx context.Context, turn harness.Turn, process *harness.Process, watcher harness.Watcher) *requests {
	ctx, cancel := context.WithCancel(ctx)
	return &requests{ctx: ctx, cancel: cancel, turn: turn, process: process, watcher: watcher}
}

func (r *requests) handle(f *frame) {
	if f.Type == "control_cancel_request" {
		if withdraw, ok := r.open.Load(f.RequestID); ok {
			withdraw.(context.CancelFunc)()
		}
		return
	}
	ctx, withdraw := context.WithCancel(r.ctx)
	r.open.Store(f.RequestID, withdraw)
	r.asking.Go(func() {
		defer withdraw()
		defer r.open.Delete(f.RequestID)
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

func (r *requests) close() {
	r.cancel()
	r.asking.Wait()
}

func (r *requests) decide(ctx context.Context, p permissionRequest) (object, error) {
	c, arguments := newCall(p.Tool, p.Input, r.turn.Dir), jsonl.As[object](p.Input)
	if len(c.input.Questions) > 0 {
		return r.interview(ctx, c, arguments)
	}
	request := c.request()
	request.Detail = cmp.Or(proposedDiff(c, arguments), p.Reason)
	if !granted(r.turn.Access, request) {
		if answer, err := r.watcher.Ask(ctx, request); err != nil || !answer.Allow {
			return r.refuse(answer), err
		}
	}
	return object{"behavior": "allow", "updatedInput": arguments}, nil
}

// interview puts each question of an AskUserQuestion call to the person.
func (r *requests) interview(ctx context.Context, c *call, arguments object) (object, error) {
	answers := section(arguments, "answers")
	for _, q := range c.input.Questions {
		request := event.Request{Kind: event.Question, Tool: c.tool, Text: q.Question}
		for _, option := range q.Options {
			request.Options = append(request.Options, option.Label)
		}
		answer, err := r.watcher.Ask(ctx, request)
		if err != nil || !answer.Allow {
			return r.refuse(answer), err
		}
		answers[q.Question] = answer.Text
	}
	return object{"behavior": "allow", "updatedInput": arguments}, nil
}

func (r *requests) refuse(answer event.Answer) object {
	reason := answer.Text
	switch {
	case r.turn.Access == access.Ask && reason != "":
		reason = "To tell you how to proceed, " + userSaid + "\n" + reason
	case r.turn.Access == access.ReadOnly:
		reason += " This run is read-only: use Read, Grep and Glob, or plain commands such as git diff, git log, ls and cat, with no redirection, variable or wildcard."
	}
	return object{"behavior": "deny", "message": strings.TrimSpace(refusal + " " + reason)}
}

// proposedDiff shows what an edit would take out and put in.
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
