package codex

import (
	"cmp"
	"context"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/plumbing/text"
)

// A requestParams holds the parameters of every request that we answer.
type requestParams struct {
	Thread      string    `json:"threadId"`
	Turn        string    `json:"turnId"`
	ItemID      string    `json:"itemId"`
	Reason      string    `json:"reason"`
	Command     string    `json:"command"`
	GrantRoot   string    `json:"grantRoot"`
	Permissions jsonl.Raw `json:"permissions"`
	Questions   []struct {
		ID       string `json:"id"`
		Question string `json:"question"`
		Options  []struct {
			Label       string `json:"label"`
			Description string `json:"description"`
		} `json:"options"`
	} `json:"questions"`

	Server  string `json:"serverName"`
	Message string `json:"message"`
	URL     string `json:"url"`
	Meta    struct {
		Kind   string    `json:"codex_approval_kind"`
		Tool   string    `json:"tool_name"`
		Params jsonl.Raw `json:"tool_params"`
	} `json:"_meta"`
	Form harness.Form `json:"requestedSchema"`
}

// handleRequest passes a request from the server to the watcher. It returns nil for an
// unknown method, which the peer then rejects.
func (s *stream) handleRequest(method string, params jsonrpc.Raw) jsonrpc.Reply {
	var q requestParams
	jsonl.DecodeLoosely(params, &q)
	s.mu.Lock()
	defer s.mu.Unlock()
	decision := func(verdict string) any { return object{"decision": verdict} }
	switch method {
	case "item/commandExecution/requestApproval":
		s.asked[q.ItemID] = true
		command := unwrapShell(cmp.Or(q.Command, s.openItems[q.ItemID].Command))
		return s.approval(q, event.Request{Kind: event.RunCommand, Text: cmp.Or(command, q.Reason), Detail: q.Reason}, decision("accept"), decision("decline"))
	case "item/fileChange/requestApproval":
		s.asked[q.ItemID] = true
		request := s.openItems[q.ItemID].request() // only the item names the files
		request.Text = cmp.Or(request.Text, q.GrantRoot)
		request.Detail = strings.TrimSpace(q.Reason + "\n" + request.Detail)
		return s.approval(q, request, decision("accept"), decision("decline"))
	case "item/permissions/requestApproval":
		request := event.Request{Kind: event.UseTool, Tool: "permissions", Text: string(q.Permissions), Detail: q.Reason}
		return s.approval(q, request, object{"permissions": q.Permissions, "scope": "turn"}, object{"permissions": object{}})
	case "item/tool/requestUserInput":
		return func(ctx context.Context) (any, error) { return s.askQuestions(ctx, q) }
	case "mcpServer/elicitation/request":
		return s.elicitation(q)
	}
	return nil
}

// approval returns a reply that is yes or no, as the watcher decides.
func (s *stream) approval(q requestParams, request event.Request, yes, no any) jsonrpc.Reply {
	return func(ctx context.Context) (any, error) {
		answer, err := s.watcher.Ask(ctx, request)
		if answer.Allow {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.approved[q.ItemID] = true
			return yes, err
		}
		s.sendReason(ctx, q, request, answer.Text)
		return no, err
	}
}

// sendReason tells the model why a request is refused. The reply to a request has no field
// for that, so it is sent as a message. Call it before replying, so that the model gets
// both together.
func (s *stream) sendReason(ctx context.Context, q requestParams, request event.Request, reason string) {
	if strings.TrimSpace(reason) == "" || q.Turn == "" { // an MCP server may ask outside a turn
		return
	}
	message := "Your request " + text.Code(text.Line(request.Text, 200)) + " was denied: " + reason
	params := object{"threadId": q.Thread, "expectedTurnId": q.Turn, "input": []object{{"type": "text", "text": message}}}
	if err := s.peer.Call(ctx, "turn/steer", params, nil); err != nil && ctx.Err() == nil {
		s.watcher.Emit(event.Event{Kind: event.Error, Text: "could not send Codex the reason for the denial: " + err.Error()})
	}
}

func (s *stream) askQuestions(ctx context.Context, q requestParams) (any, error) {
	answers := object{}
	for _, question := range q.Questions {
		request := event.Request{Kind: event.Question, Text: question.Question}
		for _, option := range question.Options {
			request.AddOption(option.Label, option.Description)
		}
		answer, err := s.watcher.Ask(ctx, request)
		if err != nil {
			return nil, err
		}
		if answer.Allow {
			answers[question.ID] = object{"answers": []string{cmp.Or(answer.Text, "yes")}}
		} else {
			s.sendReason(ctx, q, request, answer.Text)
		}
	}
	return object{"answers": answers}, nil
}

// elicitation answers a request about an MCP server. Either Codex asks for permission to
// call one of its tools, or the server itself asks for a confirmation or a form.
func (s *stream) elicitation(q requestParams) jsonrpc.Reply {
	if len(q.Form.Fields) > 0 {
		return func(ctx context.Context) (any, error) { return q.Form.Fill(ctx, s.watcher, q.Server, q.Message) }
	}
	request := event.Request{Kind: event.UseTool, Tool: q.Server, Text: strings.TrimSpace(q.Message + " " + q.URL)}
	if q.Meta.Kind == "mcp_tool_call" {
		request = event.Request{Kind: event.UseTool, Tool: mcpName(q.Server, q.Meta.Tool), Text: string(q.Meta.Params), Detail: q.Message}
		for id, it := range s.openItems {
			if it.Server == q.Server && it.Tool == q.Meta.Tool {
				s.asked[id], q.ItemID = true, id
			}
		}
	}
	return s.approval(q, request, object{"action": "accept", "content": object{}}, object{"action": "decline"})
}
