package acpserver

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"handoff/internal/chat"
	"handoff/internal/event"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
	"handoff/internal/store"
)

// runsPerPage bounds a page of session/list.
const runsPerPage = 100

func (s *server) create(svc *service.Service, p params) (any, error) {
	if !filepath.IsAbs(p.Cwd) {
		return nil, refusal.Errorf("cwd must be an absolute path, not %q", p.Cwd)
	}
	w, err := chat.Create(svc, door, p.Cwd)
	if err != nil {
		return nil, err
	}
	result := choices(svc, w)
	result["sessionId"] = w.ID
	return s.opened(svc, w, p, result), nil
}

func (s *server) opened(svc *service.Service, w *chat.Conversation, p params, result object) any {
	if len(p.Servers) > 0 {
		svc.Warn("the editor's MCP servers are not passed on: each harness has its own")
	}
	return jsonrpc.ResultWithCallback{Result: result, AfterSend: func() { s.offerCommands(svc, w) }}
}

// window returns a session's window. A task that was begun elsewhere gets one.
func window(svc *service.Service, id string) (*chat.Conversation, error) {
	w, err := chat.Open(svc, door, id)
	if errors.Is(err, chat.ErrNotFound) {
		return nil, &jsonrpc.Error{Code: notFound, Message: fmt.Sprintf("session %q not found", id)}
	}
	return w, err
}

func (s *server) resume(svc *service.Service, p params) (any, error) {
	w, err := window(svc, p.Session)
	if err != nil {
		return nil, err
	}
	return s.opened(svc, w, p, choices(svc, w)), nil
}

// load replays a session, and starts no agent.
func (s *server) load(ctx context.Context, svc *service.Service, p params) (any, error) {
	w, err := window(svc, p.Session)
	if err != nil {
		return nil, err
	}
	turns, err := w.Turns(svc)
	if err != nil {
		return nil, err
	}
	v := &view{server: s, session: w.ID}
	for _, turn := range turns {
		turn.Replay(ctx, v.Show)
		if r := turn.Last; r.Status == store.Error {
			v.Show(event.Event{Kind: chat.Notice, Text: turn.Failure()})
		} else if !r.Ended() {
			v.Show(event.Event{Kind: chat.Notice, Text: fmt.Sprintf("%s is still %s. See `handoff show %[1]s`.", r.ID, r.Status)})
		}
	}
	return s.opened(svc, w, p, choices(svc, w)), nil
}

func (s *server) close(_ *service.Service, p params) (any, error) {
	<-s.cancel(p.Session)
	return object{}, nil
}

// list lists the tasks, each under the name by which an editor may already know it.
func list(svc *service.Service, p params) (any, error) {
	summaries, next, err := chat.ClientSummaries(svc, door, store.Filter{Dir: p.Cwd, Before: p.Cursor, Limit: runsPerPage})
	if err != nil {
		return nil, err
	}
	var sessions []object
	for _, one := range summaries {
		sessions = append(sessions, object{"sessionId": one.ID, "cwd": one.Cwd,
			"title": text.Line(one.Title, 80), "updatedAt": one.UpdatedAt.Format(time.RFC3339)})
	}
	if next == "" {
		return object{"sessions": sessions}, nil
	}
	return object{"sessions": sessions, "nextCursor": next}, nil
}
