package pi

import (
	"context"
	"slices"
	"strings"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
)

// A dialog is a UI request from an extension, either ours or the user's.
type dialog struct {
	ID      string   `json:"id"`
	Method  string   `json:"method"`
	Title   string   `json:"title"`
	Options []string `json:"options"`
	Level   string   `json:"notifyType"`
}

// handleDialog emits warnings and errors as events, and asks the user when a dialog
// needs an answer.
func (s *stream) handleDialog(ctx context.Context, d dialog, detail string) {
	if d.Method == "notify" && (d.Level == "warning" || d.Level == "error") {
		s.emit(event.Event{Kind: event.Error, Text: detail})
	}
	if !slices.Contains([]string{"select", "confirm", "input", "editor"}, d.Method) {
		return
	}
	request := event.Request{Kind: event.Question, Text: d.Title, Detail: detail, Options: d.Options}
	call, isApproval := strings.CutPrefix(d.Title, "handoff: allow ")
	if isApproval {
		tool, input, _ := strings.Cut(call, "?\n")
		request = event.RequestFor(callEvent(part{Name: tool, Arguments: []byte(input)}, s.dir))
		if request.Kind == event.EditFile {
			request.Detail = input
		}
	}
	s.asked = true
	s.pendingAsks.Go(func() {
		answer, err := s.decide(ctx, request)
		response := object{"type": "extension_ui_response", "id": d.ID}
		switch {
		case err != nil:
			return
		case isApproval && answer.Allow:
			response["value"] = "Allow"
		case isApproval:
			response["value"] = strings.TrimSpace("Refuse " + answer.Text)
		case d.Method == "confirm":
			response["confirmed"] = answer.Allow
		case answer.Allow && answer.Text != "":
			response["value"] = answer.Text
		default:
			response["cancelled"] = true
		}
		s.send(response)
	})
}

// decide asks the user. In a read-only turn it decides about commands itself, and
// allows only those that just read.
func (s *stream) decide(ctx context.Context, request event.Request) (event.Answer, error) {
	if s.turn.Access == access.ReadOnly && request.Kind == event.RunCommand {
		return event.Answer{Allow: harness.IsReadOnlyCommand(request.Text), Text: "this run is read-only, and runs only plain reading commands."}, nil
	}
	return s.watcher.Ask(ctx, request)
}
