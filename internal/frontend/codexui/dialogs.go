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

// A dialogResult holds the result of any of the dialogs.
type dialogResult struct {
	Decision any    `json:"decision"`
	Action   string `json:"action"`
	Answers  map[string]struct {
		Answers []string `json:"answers"`
	} `json:"answers"`
}

// Ask implements chat.Viewer. It uses Codex's own dialog for each kind of request.
func (v *turnViewer) Ask(ctx context.Context, request store.Pending, call string) (event.Answer, error) {
	method, params := v.dialog(request, cmp.Or(call, request.ID))
	params["threadId"], params["turnId"] = v.thread, v.turn.UUID
	flag := "waitingOnApproval"
	if request.Kind == event.Question {
		flag = "waitingOnUserInput"
	}
	v.setStatus(status("active", flag))
	var result dialogResult
	id, err := v.clientCalls.call(ctx, v.send, method, params, &result)
	v.notify("serverRequest/resolved", object{"threadId": v.thread, "requestId": id})
	v.setStatus(status("active"))

	decision := cmp.Or[any](result.Decision, result.Action)
	if decision == "cancel" && result.Action == "" { // the person wants to say what to do instead
		v.stopTurn(v.turn)
	}
	if request.Kind == event.Question {
		typed := answerText(result.Answers[request.ID].Answers)
		return event.Answer{Allow: typed != "", Text: typed}, err
	}
	return event.Answer{Allow: decision == "accept" || decision == "acceptForSession"}, err
}

func (v *turnViewer) dialog(request store.Pending, item string) (method string, params object) {
	params = object{"itemId": item, "startedAtMs": time.Now().UnixMilli()}
	switch request.Kind {
	case event.RunCommand:
		params["command"], params["cwd"], params["availableDecisions"] = shellCommand(request.Text), v.turn.Cwd, []string{"accept", "decline", "cancel"}
		if request.Detail != "" {
			params["reason"] = text.EscapeControls(request.Detail)
		}
		return "item/commandExecution/requestApproval", params
	case event.EditFile:
		params["reason"] = "Edit " + text.EscapeControls(request.Text)
		return "item/fileChange/requestApproval", params
	case event.Question:
		question := object{"id": request.ID, "header": v.turn.Backend, "question": text.EscapeControls(request.Text), "isOther": true}
		var options []object
		for _, option := range request.Options {
			options = append(options, object{"label": text.EscapeControls(option), "description": ""})
		}
		if options != nil {
			question["options"] = options
		}
		return "item/tool/requestUserInput", object{"itemId": item, "isBlocking": true, "questions": []object{question}}
	}
	return "mcpServer/elicitation/request", object{"serverName": v.turn.Backend, "mode": "form", "message": "Allow this? " + text.EscapeControls(request.FullText()),
		"requestedSchema": object{"type": "object", "properties": object{}}}
}

// answerText joins the option that was chosen and the note that was typed.
func answerText(answers []string) string {
	var typed []string
	for _, answer := range answers {
		if answer != "None of the above" {
			typed = append(typed, strings.TrimPrefix(answer, "user_note: "))
		}
	}
	return strings.Join(typed, "\n")
}
