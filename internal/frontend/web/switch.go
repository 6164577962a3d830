package web

import (
	"os"

	"handoff/internal/chat"
	"handoff/internal/checkpoint"
	"handoff/internal/handover"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/search"
	"handoff/internal/task"
)

// maxSessions limits the list of sessions. A search finds the older ones.
const maxSessions = 200

// A switchRequest is what the switch dialog sends.
type switchRequest struct {
	message
	Source, Mode, Note string
	Omit               []string
	// Shown is the digest of the preview that the person saw. If it is set, nothing else is sent.
	Shown string
}

func (m switchRequest) request(c apiRequest) (task.Request, error) {
	if m.Source == "" {
		return task.Request{}, refusal.Errorf("the switch names no source")
	}
	req, err := m.message.request(c)
	if err != nil {
		return req, err
	}
	mode, err := checkpoint.ParseMode(m.Mode)
	if err != nil {
		return req, badRequest(err)
	}
	omit, err := checkpoint.ParseParts(m.Omit...)
	if err != nil {
		return req, badRequest(err)
	}
	return chat.SwitchRequest(req, handover.Options{Source: m.Source, Mode: mode, Omit: omit, Note: m.Note}), nil
}

func switchTask(c apiRequest, m switchRequest) (any, error) {
	req, err := m.request(c)
	if err != nil {
		return nil, err
	}
	return chat.SwitchAsShown(c.serving, c.Service, req, m.Shown)
}

func previewSwitch(c apiRequest, m switchRequest) (any, error) {
	req, err := m.request(c)
	if err != nil {
		return nil, err
	}
	preview, err := task.PreviewSwitch(c.request.Context(), c.Service, req)
	return map[string]any{"text": preview.Text, "parts": preview.Parts, "options": preview.Options, "digest": chat.Digest(preview)}, err
}

// showCheckpoint returns the parts of a checkpoint that its target may see.
func showCheckpoint(c apiRequest) (any, error) {
	saved, err := c.Checkpoints().Load(c.path("id"))
	if err != nil {
		return nil, err
	}
	return newCheckpointView(saved.ForTarget()), nil
}

func showSession(c apiRequest) (any, error) {
	current, err := handover.Checkpoint(c.request.Context(), c.Service, handover.Options{Source: c.path("id")})
	if err != nil {
		return nil, err
	}
	current.Source.Dir = home.Abbreviate(current.Source.Dir)
	return newCheckpointView(current), nil
}

// A checkpointView is a checkpoint with its Markdown rendered.
type checkpointView struct {
	*checkpoint.Checkpoint
	Conversation []entryView `json:"conversation"`
	Plan         []any       `json:"plan"`
}

type entryView struct {
	Role     checkpoint.Role `json:"role"`
	Text     string          `json:"text,omitempty"`
	Markdown []any           `json:"markdown,omitempty"`
}

func newCheckpointView(c *checkpoint.Checkpoint) checkpointView {
	r := checkpointView{c, []entryView{}, markdown(c.Plan)}
	for _, e := range c.Conversation {
		if e.Role == checkpoint.Person {
			r.Conversation = append(r.Conversation, entryView{Role: e.Role, Text: text.EscapeControls(e.Text)})
		} else {
			r.Conversation = append(r.Conversation, entryView{Role: e.Role, Markdown: markdown(e.Text)})
		}
	}
	return r
}

func listSessions(c apiRequest) (any, error) {
	dir, err := os.Getwd()
	if c.query("all") == "true" {
		dir = ""
	} else if err != nil {
		return nil, err
	}
	answer, err := search.OutsideSessions(c.request.Context(), c.Service, search.Query{Words: c.query("q"), Folder: dir, Limit: maxSessions})
	for i := range answer.Results {
		answer.Results[i].Dir = home.Abbreviate(answer.Results[i].Dir)
	}
	if answer.More && c.query("q") == "" {
		c.Warn("only the newest sessions are listed: a search finds the older ones")
	}
	return jsonList(answer.Results, err)
}
