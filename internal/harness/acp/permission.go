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

// handleRequest returns the reply to a request from the agent. It returns nil for an
// unknown method, which the peer then rejects, so every request gets an answer.
func (c *client) handleRequest(method string, params jsonrpc.Raw) jsonrpc.Reply {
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
	Session string     `json:"sessionId"`
	Call    callUpdate `json:"toolCall"`
	Options []struct {
		ID   string `json:"optionId"`
		Kind string `json:"kind"`
	} `json:"options"`
}

// choose returns the reply that selects the option of the given kind. If there is no such
// option, the reply cancels the request.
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
	asked := c.findCall(r.Session, r.Call)
	if questions := jsonl.As[questionList](asked.RawInput).Questions; asked.name == "ask_user_question" && questions != nil {
		return func(ctx context.Context) (any, error) { return c.askQwen(ctx, r, questions) }
	}
	request, granted := asked.request(), c.allowedByLevel(asked)
	c.refusalPrompt = ""
	return func(ctx context.Context) (any, error) {
		if granted || c.ask(ctx, request, asked).Allow {
			return r.choose("allow_once"), nil
		}
		return r.choose("reject_once"), nil
	}
}

// findCall returns the call that r is about. A request does not say which subagent made
// it, so the open calls of every decoder are searched.
func (c *client) findCall(session string, r callUpdate) *call {
	for _, d := range c.decoders {
		if slices.ContainsFunc(d.calls, func(open *call) bool { return open.ID == r.ID }) {
			return d.mergeCall(r)
		}
	}
	return c.decoder(session, "").mergeCall(r)
}

// ask passes a request to the watcher, and records a refusal. about is the call that the
// request is for, and may be nil.
func (c *client) ask(ctx context.Context, request event.Request, about *call) event.Answer {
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
	c.refusalPrompt = strings.TrimSpace("That request was refused. Go on with the task without it, or say why you cannot.\n" + answer.Text)
	return answer
}

// request returns the permission request for c.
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

// allowedByLevel reports whether the turn's access level allows a call without asking the
// user.
func (c *client) allowedByLevel(asked *call) bool {
	request := asked.request()
	if request.Kind == event.UseTool && c.isTrustedTool(asked.name, asked.Title) {
		return true
	}
	switch c.turn.Access {
	case access.Full:
		return true
	case access.Workspace:
		paths := asked.paths()
		if len(paths) == 0 {
			return !asked.changesFiles() // an edit that names no file may be anywhere
		}
		return !slices.ContainsFunc(paths, func(path string) bool { return !isInsideDir(c.turn.Dir, path) })
	case access.ReadOnly:
		return request.Kind == event.RunCommand && harness.IsReadOnlyCommand(request.Text) ||
			request.Kind == event.UseTool && slices.Contains([]string{"read", "search", "think", "fetch"}, asked.Kind)
	default:
		return false
	}
}

// isTrustedTool reports whether any of names is a tool of a trusted server. The names must
// come from the agent, never from an argument that the model chose.
func (c *client) isTrustedTool(names ...string) bool {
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

// isInsideDir reports whether path, which need not exist, is inside dir after symbolic
// links are resolved. It returns false for a broken link.
func isInsideDir(dir, path string) bool {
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
