package acpserver

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/plumbing/text"
	"handoff/internal/store"
	"handoff/internal/task"
)

// runsPerPage bounds a page of session/list.
const runsPerPage = 100

func (s *server) create(service *task.Service, p params) (any, error) {
	if !filepath.IsAbs(p.Cwd) {
		return nil, task.Refuse("cwd must be an absolute path, not %q", p.Cwd)
	}
	b, err := service.Backend("")
	if err != nil {
		return nil, err
	}
	if usable, _ := service.UsableBackends(); b.Usable() != nil && len(usable) > 0 {
		b = usable[0]
	}
	w := &task.Window{Door: door, ID: uuid.NewString(), Dir: p.Cwd, Pick: b.Name, Access: cmp.Or(b.Access, access.Ask)}
	if err := service.SaveWindow(w); err != nil {
		return nil, err
	}
	result := choices(service, w)
	result["sessionId"] = w.ID
	return s.opened(service, w, p, result), nil
}

func (s *server) opened(service *task.Service, w *task.Window, p params, result object) any {
	if len(p.Servers) > 0 {
		service.Warn("the editor's MCP servers are not passed on: each harness has its own")
	}
	return jsonrpc.Followed{Result: result, Then: func() { s.offerCommands(service, w) }}
}

// window returns a session's window. A task that was begun elsewhere gets one.
func window(service *task.Service, id string) (*task.Window, error) {
	if w, err := service.Window(door, id); w != nil || err != nil {
		return w, err
	}
	turns, err := service.Turns(id)
	if errors.Is(err, store.ErrNoRun) || err == nil && (len(turns) == 0 || turns[0].Task != id) {
		return nil, &jsonrpc.Error{Code: notFound, Message: fmt.Sprintf("session %q not found", id)}
	} else if err != nil {
		return nil, err
	}
	last := turns[len(turns)-1].Last
	return &task.Window{Door: door, ID: id, Task: id, Dir: last.Cwd, Access: cmp.Or(last.Access, access.Ask)}, nil
}

func (s *server) resume(service *task.Service, p params) (any, error) {
	w, err := window(service, p.Session)
	if err != nil {
		return nil, err
	}
	return s.opened(service, w, p, choices(service, w)), nil
}

// load replays a session, and starts no agent.
func (s *server) load(service *task.Service, p params) (any, error) {
	w, err := window(service, p.Session)
	var turns []*task.Turn
	if err == nil && w.Task != "" {
		turns, err = service.Turns(w.Task)
	}
	if err != nil {
		return nil, err
	}
	v := &view{server: s, session: w.ID}
	for _, turn := range turns {
		turn.Replay(v.Show)
		if r := turn.Last; r.Status == store.Error {
			v.Show(event.Event{Kind: task.Notice, Text: turn.Failure()})
		} else if !r.Ended() {
			v.Show(event.Event{Kind: task.Notice, Text: fmt.Sprintf("%s is still %s. See `handoff show %[1]s`.", r.ID, r.Status)})
		}
	}
	return s.opened(service, w, p, choices(service, w)), nil
}

func (s *server) close(_ *task.Service, p params) (any, error) {
	<-s.cancel(p.Session)
	return object{}, nil
}

// list lists the tasks, each under the name by which an editor may already know it.
func list(service *task.Service, p params) (any, error) {
	outlines, next, err := service.Outlines(store.Filter{Dir: p.Cwd, Before: p.Cursor, Limit: runsPerPage})
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, w := range service.Windows(door) {
		names[w.Task] = w.ID
	}
	var pageStart time.Time
	if p.Cursor != "" {
		_, r, err := service.Find(p.Cursor)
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
