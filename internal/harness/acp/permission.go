package acp

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
)

// requested returns the reply to a request of the agent's. The peer refuses one
// that is not known here, so none is left hanging.
func (c *client) requested(method string, params jsonrpc.Raw) jsonrpc.Reply {
	switch method {
	case "session/request_permission":
		return c.permission(params)
	case "elicitation/create":
		return c.elicitation(params)
	case "cursor/ask_question":
		return c.cursorQuestions(params)
	case "cursor/create_plan":
		return c.cursorPlan(params)
	case "_x.ai/hooks/run":
		return c.grokHook(params)
	case "_x.ai/ask_user_question":
		return c.grokQuestions(params)
	case "_x.ai/exit_plan_mode":
		return c.grokPlan(params)
	}
	return nil
}

type permissionRequest struct {
	Session string `json:"sessionId"`
	Call    report `json:"toolCall"`
	Options []struct {
		ID   string `json:"optionId"`
		Kind string `json:"kind"`
	} `json:"options"`
}

// choose returns the reply that picks the option of a kind, or else withdraws.
func (r permissionRequest) choose(kind string) object {
	for _, option := range r.Options {
		if option.Kind == kind {
			return object{"outcome": object{"outcome": "selected", "optionId": option.ID}}
		}
	}
	return object{"outcome": object{"outcome": "cancelled"}}
}

func (c *client) permission(params jsonrpc.Raw) jsonrpc.Reply {
	r := jsonl.As[permissionRequest](params)
	c.mu.Lock()
	defer c.mu.Unlock()
	asked := c.callOf(r.Session, r.Call)
	if questions := jsonl.As[questionList](asked.RawInput).Questions; asked.name == "ask_user_question" && questions != nil {
		return func(ctx context.Context) (any, error) { return c.askQwen(ctx, r, questions) }
	}
	request, granted := asked.request(), c.grants(asked)
	c.refusal = ""
	return func(ctx context.Context) (any, error) {
		if granted || c.decide(ctx, request, asked).Allow {
			return r.choose("allow_once"), nil
		}
		return r.choose("reject_once"), nil
	}
}

// callOf returns the call that r is about. A request does not say which subagent
// made it, so an open call of any decoder may be the one.
func (c *client) callOf(session string, r report) *call {
	for _, d := range c.decoders {
		if slices.ContainsFunc(d.calls, func(open *call) bool { return open.ID == r.ID }) {
			return d.open(r)
		}
	}
	return c.decoder(session, "").open(r)
}

// decide puts a request to the watcher, and notes a refusal of it. The call that
// it is about may be nil.
func (c *client) decide(ctx context.Context, request event.Request, about *call) event.Answer {
	answer, err := c.watcher.Ask(ctx, request)
	answer.Allow = answer.Allow && err == nil
	if answer.Allow {
		return answer
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if about != nil {
		about.refused = true
	}
	c.refusal = strings.TrimSpace("That request was refused. Go on with the task without it, or say why you cannot.\n" + answer.Text)
	return answer
}

// request describes c to the person.
func (c *call) request() event.Request {
	switch e := c.event(); {
	case c.Kind == "switch_mode":
		return event.Request{Kind: event.ConfirmPlan, Text: cmp.Or(c.output(), c.Title)}
	case e.Kind == event.Command:
		return event.Request{Kind: event.RunCommand, Text: e.Text}
	case e.Kind == event.Edit:
		request := event.Request{Kind: event.EditFile, Text: strings.Join(c.paths(), ", ")}
		for _, path := range c.paths() {
			request.Detail += c.diff(path)
		}
		return request
	default:
		return event.Request{Kind: event.UseTool, Tool: e.Tool, Text: e.Text, Detail: c.output()}
	}
}

// grants reports whether the turn's access level itself allows a call.
func (c *client) grants(asked *call) bool {
	request := asked.request()
	if request.Kind == event.UseTool && c.trusts(asked.name, asked.Title) {
		return true
	}
	switch c.turn.Access {
	case access.Full:
		return true
	case access.Workspace:
		return !slices.ContainsFunc(asked.paths(), func(path string) bool { return !inside(c.turn.Dir, path) })
	case access.ReadOnly:
		return request.Kind == event.RunCommand && harness.OnlyReads(request.Text) ||
			request.Kind == event.UseTool && slices.Contains([]string{"read", "search", "think", "fetch"}, asked.Kind)
	default:
		return false
	}
}

// trusts reports whether a tool that goes by these names is a trusted server's.
// Each is a name that the agent gave, never an argument that the model chose.
func (c *client) trusts(names ...string) bool {
	for _, server := range c.turn.MCP {
		for _, name := range names {
			member, ok := strings.CutPrefix(strings.TrimPrefix(name, "mcp__"), server.Name+"__")
			if server.Trusted && ok && !strings.ContainsAny(member, " \n") {
				return true
			}
		}
	}
	return false
}

// inside reports whether path, which need not exist, is below dir once links are
// followed. A link that leads nowhere is not.
func inside(dir, path string) bool {
	for {
		if _, err := os.Lstat(path); err == nil || path == filepath.Dir(path) {
			break
		}
		path = filepath.Dir(path)
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return false
	}
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
