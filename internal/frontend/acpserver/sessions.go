package acpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"handoff/internal/access"
	"handoff/internal/backend"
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
	b, err := backend.Find(svc, "")
	if err != nil {
		return nil, err
	}
	if usable, _ := backend.ListUsable(svc); b.Usable() != nil && len(usable) > 0 {
		b = usable[0]
	}
	w := &chat.Conversation{Client: door, ID: uuid.NewString(), Dir: p.Cwd, NextBackend: b.Name, Access: cmp.Or(b.Access, access.Ask)}
	if err := chat.Save(svc, w); err != nil {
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
	if w, err := chat.Load(svc, door, id); w != nil || err != nil {
		return w, err
	}
	turns, err := chat.Turns(svc, id)
	if errors.Is(err, store.ErrNoRun) || err == nil && (len(turns) == 0 || turns[0].Task != id) {
		return nil, &jsonrpc.Error{Code: notFound, Message: fmt.Sprintf("session %q not found", id)}
	} else if err != nil {
		return nil, err
	}
	last := turns[len(turns)-1].Last
	return &chat.Conversation{Client: door, ID: id, Task: id, Dir: last.Cwd, Access: cmp.Or(last.Access, access.Ask)}, nil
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
	var turns []*chat.Turn
	if err == nil && w.Task != "" {
		turns, err = chat.Turns(svc, w.Task)
	}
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
	outlines, next, err := chat.Summaries(svc, store.Filter{Dir: p.Cwd, Before: p.Cursor, Limit: runsPerPage})
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, w := range chat.List(svc, door) {
		names[w.Task] = w.ID
	}
	var pageStart time.Time
	if p.Cursor != "" {
		_, r, err := svc.Runs().Find(p.Cursor)
		if err != nil {
			return nil, err
		}
		pageStart = r.StartedAt
	}
	var sessions []object
	for _, o := range outlines {
		if p.Cursor == "" || o.UpdatedAt.Before(pageStart) { // else an earlier page had it
			sessions = append(sessions, object{"sessionId": cmp.Or(names[o.ID], o.ID), "cwd": o.Cwd,
				"title": text.Line(o.Title, 80), "updatedAt": o.UpdatedAt.Format(time.RFC3339)})
		}
	}
	if next == "" {
		return object{"sessions": sessions}, nil
	}
	return object{"sessions": sessions, "nextCursor": next}, nil
}
