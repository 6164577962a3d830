package codexui

import (
	"cmp"
	"context"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/text"
	"handoff/internal/store"
)

// A verdict holds the result of any of the dialogs.
type verdict struct {
	Decision any    `json:"decision"`
	Action   string `json:"action"`
	Answers  map[string]struct {
		Answers []string `json:"answers"`
	} `json:"answers"`
}

// Ask implements chat.Viewer, with the dialog that Codex has for such a request.
func (p *player) Ask(ctx context.Context, request store.Pending, call string) (event.Answer, error) {
	method, params := p.dialog(request, cmp.Or(call, request.ID))
	params["threadId"], params["turnId"] = p.thread, p.turn.UUID
	flag := "waitingOnApproval"
	if request.Kind == event.Question {
		flag = "waitingOnUserInput"
	}
	p.setStatus(status("active", flag))
	var v verdict
	id, err := p.ofClient.make(ctx, p.send, method, params, &v)
	p.notify("serverRequest/resolved", object{"threadId": p.thread, "requestId": id})
	p.setStatus(status("active"))

	decision := cmp.Or[any](v.Decision, v.Action)
	if decision == "cancel" && v.Action == "" { // the person wants to say what to do instead
		p.stopTurn(p.turn)
	}
	if request.Kind == event.Question {
		said := answerText(v.Answers[request.ID].Answers)
		return event.Answer{Allow: said != "", Text: said}, err
	}
	return event.Answer{Allow: decision == "accept" || decision == "acceptForSession"}, err
}

func (p *player) dialog(request store.Pending, item string) (method string, params object) {
	params = object{"itemId": item, "startedAtMs": time.Now().UnixMilli()}
	switch request.Kind {
	case event.RunCommand:
		params["command"], params["cwd"], params["availableDecisions"] = shellCommand(request.Text), p.turn.Cwd, []string{"accept", "decline", "cancel"}
		if request.Detail != "" {
			params["reason"] = text.EscapeControls(request.Detail)
		}
		return "item/commandExecution/requestApproval", params
	case event.EditFile:
		params["reason"] = "Edit " + text.EscapeControls(request.Text)
		return "item/fileChange/requestApproval", params
	case event.Question:
		question := object{"id": request.ID, "header": p.turn.Backend, "question": text.EscapeControls(request.Text), "isOther": true}
		var options []object
		for _, option := range request.Options {
			options = append(options, object{"label": text.EscapeControls(option), "description": ""})
		}
		if options != nil {
			question["options"] = options
		}
		return "item/tool/requestUserInput", object{"itemId": item, "isBlocking": true, "questions": []object{question}}
	}
	return "mcpServer/elicitation/request", object{"serverName": p.turn.Backend, "mode": "form", "message": "Allow this? " + text.EscapeControls(request.Whole()),
		"requestedSchema": object{"type": "object", "properties": object{}}}
}

// answerText joins the option that was chosen and the note that was typed.
func answerText(answers []string) string {
	var said []string
	for _, answer := range answers {
		if answer != "None of the above" {
			said = append(said, strings.TrimPrefix(answer, "user_note: "))
		}
	}
	return strings.Join(said, "\n")
}
