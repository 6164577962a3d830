package web

import (
	"cmp"
	"os"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/handover"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/session"
	"handoff/internal/task"
)

// listedSessions bounds the list of sessions. A search finds the older ones.
const listedSessions = 200

// A move is what the switch dialog sends.
type move struct {
	message
	Source, Mode, Note string
	Omit               []string
}

func (m move) request(c call) (task.Request, error) {
	if m.Source == "" {
		return task.Request{}, refusal.Errorf("the switch names no source")
	}
	req, err1 := m.message.request(c)
	mode, err2 := checkpoint.ParseMode(m.Mode)
	omit, err3 := checkpoint.ParseParts(m.Omit...)
	req.From = &handover.Options{Source: m.Source, Mode: mode, Omit: omit, Note: m.Note}
	return req, refused(cmp.Or(err1, err2, err3))
}

func switchTask(c call, m move) (any, error) {
	req, err := m.request(c)
	if err != nil {
		return nil, err
	}
	return task.Switch(c.request.Context(), c.Service, req)
}

func previewSwitch(c call, m move) (any, error) {
	req, err := m.request(c)
	if err != nil {
		return nil, err
	}
	preview, err := task.PreviewSwitch(c.request.Context(), c.Service, req)
	return map[string]any{"text": preview.Text, "parts": preview.Parts, "options": preview.Options}, err
}

// showCheckpoint returns what the checkpoint's target may see of it.
func showCheckpoint(c call) (any, error) {
	saved, err := c.Checkpoints().Load(c.path("id"))
	if err != nil {
		return nil, err
	}
	return newRecord(saved.ForTarget()), nil
}

func showSession(c call) (any, error) {
	now, err := handover.Checkpoint(c.request.Context(), c.Service, handover.Options{Source: c.path("id")})
	if err != nil {
		return nil, err
	}
	now.Source.Dir = home.Abbreviate(now.Source.Dir)
	return newRecord(now), nil
}

// A record is a checkpoint with its prose rendered.
type record struct {
	*checkpoint.Checkpoint
	Conversation []entry `json:"conversation"`
	Plan         []any   `json:"plan"`
}

type entry struct {
	Role     checkpoint.Role `json:"role"`
	Text     string          `json:"text,omitempty"`
	Markdown []any           `json:"markdown,omitempty"`
}

func newRecord(c *checkpoint.Checkpoint) record {
	r := record{c, []entry{}, markdown(c.Plan)}
	for _, e := range c.Conversation {
		if e.Role == checkpoint.Person {
			r.Conversation = append(r.Conversation, entry{Role: e.Role, Text: text.EscapeControls(e.Text)})
		} else {
			r.Conversation = append(r.Conversation, entry{Role: e.Role, Markdown: markdown(e.Text)})
		}
	}
	return r
}

func listSessions(c call) (any, error) {
	dir, err := os.Getwd()
	if c.query("all") == "true" {
		dir = ""
	} else if err != nil {
		return nil, err
	}
	sessions, err := session.ListOutside(c.request.Context(), c.Service, dir, strings.Fields(c.query("q")), listedSessions)
	for i := range sessions {
		sessions[i].Dir = home.Abbreviate(sessions[i].Dir)
	}
	if len(sessions) == listedSessions {
		c.Warn("only the newest sessions are listed: a search finds the older ones")
	}
	return sessions, err
}
