package acpserver

import (
	"cmp"
	"context"
	"strconv"

	"handoff/internal/event"
	"handoff/internal/plumbing/text"
	"handoff/internal/store"
)

// Ask implements chat.Viewer.
func (v *view) Ask(ctx context.Context, request store.Pending, call string) (event.Answer, error) {
	v.mu.Lock()
	forms := v.supportsForms
	v.mu.Unlock()
	switch {
	case request.Kind == event.Question && forms:
		return v.askInForm(ctx, request)
	case request.Kind == event.Question && len(request.Options) == 0:
		v.update(v.session, "agent_message_chunk", object{"content": object{"type": "text",
			"text": "\n\n**handoff:** Your editor cannot put this question to you, so answer it in your next message: " + text.EscapeControls(request.Text) + "\n\n"}})
		return event.Answer{}, nil
	}
	answer, err := v.askPermission(ctx, request, cmp.Or(call, request.ID))
	if call == "" { // the request has its own tool call, and no event will end that call
		status := "failed"
		if answer.Allow {
			status = "completed"
		}
		v.update(v.session, "tool_call_update", object{"toolCallId": request.ID, "status": status})
	}
	return answer, err
}

// askPermission asks for a permission, or for one of a question's options.
func (v *view) askPermission(ctx context.Context, request store.Pending, call string) (event.Answer, error) {
	answers := map[string]event.Answer{}
	var options []object
	offer := func(id, name, kind string, answer event.Answer) {
		answers[id], options = answer, append(options, object{"optionId": id, "name": text.EscapeControls(name), "kind": kind})
	}
	details := object{"toolCallId": call, "title": text.EscapeControls(request.String()), "kind": "other", "status": "pending"}
	switch request.Kind {
	case event.RunCommand:
		details["kind"], details["title"] = "execute", text.EscapeControls(request.Text)
	case event.EditFile:
		details["kind"], details["title"] = "edit", "Edit "+text.EscapeControls(request.Text)
	case event.ConfirmPlan:
		details["title"], details["content"] = "Go ahead with this plan?", []object{fenced(request.Text)}
	}
	if request.Detail != "" && request.Kind != event.EditFile && request.Kind != event.ConfirmPlan {
		details["content"] = []object{fenced(request.Detail)}
	}
	if call == request.ID {
		v.update(v.session, "tool_call", object{"toolCallId": call, "title": details["title"], "kind": details["kind"], "status": "pending"})
	}
	for i, option := range request.Options {
		offer(strconv.Itoa(i+1), option, "allow_once", event.Answer{Allow: true, Text: option})
	}
	if len(options) == 0 {
		offer("allow", "Allow", "allow_once", event.Answer{Allow: true})
	}
	offer("deny", "Deny", "reject_once", event.Answer{})
	var result struct {
		Outcome struct {
			Option string `json:"optionId"`
		} `json:"outcome"`
	}
	err := v.peer.Call(ctx, "session/request_permission", object{"sessionId": v.session, "toolCall": details, "options": options}, &result)
	return answers[result.Outcome.Option], err
}

// askInForm asks a question as a form.
func (v *view) askInForm(ctx context.Context, request store.Pending) (event.Answer, error) {
	fields := object{"answer": object{"type": "string", "title": "Your answer"}}
	if len(request.Options) > 0 {
		fields["choice"] = object{"type": "string", "title": "Or choose", "enum": request.Options}
	}
	var result struct {
		Action  string `json:"action"`
		Content struct {
			Answer string `json:"answer"`
			Choice string `json:"choice"`
		} `json:"content"`
	}
	err := v.peer.Call(ctx, "elicitation/create", object{"sessionId": v.session, "mode": "form", "message": text.EscapeControls(request.Text),
		"requestedSchema": object{"type": "object", "properties": fields}}, &result)
	answer := cmp.Or(result.Content.Answer, result.Content.Choice)
	if result.Action != "accept" || answer == "" {
		return event.Answer{}, err
	}
	return event.Answer{Allow: true, Text: answer}, err
}
