package acpserver

import (
	"cmp"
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
	c, err := chat.Create(svc, clientName, p.Cwd)
	if err != nil {
		return nil, err
	}
	result := sessionOptions(svc, c)
	result["sessionId"] = c.ID
	return s.openResult(svc, c, p, result), nil
}

func (s *server) openResult(svc *service.Service, c *chat.Conversation, p params, result object) any {
	s.setServers(svc, cmp.Or(p.Session, c.ID), p.Servers)
	return jsonrpc.ResultWithCallback{Result: result, AfterSend: func() { s.sendCommands(svc, c) }}
}

// openSession returns a session's conversation, or the protocol's "not found" error.
func openSession(svc *service.Service, id string) (*chat.Conversation, error) {
	c, err := chat.Open(svc, clientName, id)
	if errors.Is(err, chat.ErrNotFound) {
		return nil, &jsonrpc.Error{Code: notFound, Message: fmt.Sprintf("session %q not found", id)}
	}
	return c, err
}

func (s *server) resume(svc *service.Service, p params) (any, error) {
	c, err := openSession(svc, p.Session)
	if err != nil {
		return nil, err
	}
	return s.openResult(svc, c, p, sessionOptions(svc, c)), nil
}

// load replays a session, and starts no agent.
func (s *server) load(ctx context.Context, svc *service.Service, p params) (any, error) {
	c, err := openSession(svc, p.Session)
	if err != nil {
		return nil, err
	}
	turns, err := c.Turns(svc)
	if err != nil {
		return nil, err
	}
	v := &view{server: s, session: c.ID}
	for _, turn := range turns {
		turn.Replay(ctx, v.Show)
		if r := turn.Last; r.Status == store.Error {
			v.Show(event.Event{Kind: chat.Notice, Text: turn.Failure()})
		} else if !r.Ended() {
			v.Show(event.Event{Kind: chat.Notice, Text: fmt.Sprintf("%s is still %s. See `handoff show %[1]s`.", r.ID, r.Status)})
		}
	}
	return s.openResult(svc, c, p, sessionOptions(svc, c)), nil
}

func (s *server) close(svc *service.Service, p params) (any, error) {
	<-s.cancel(p.Session)
	s.setServers(svc, p.Session, nil)
	return object{}, nil
}

// list answers session/list. Each task is listed under the id that an editor may already
// have for it.
func list(svc *service.Service, p params) (any, error) {
	summaries, next, err := chat.ClientSummaries(svc, clientName, store.Filter{Dir: p.Cwd, Before: p.Cursor, Limit: runsPerPage})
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
