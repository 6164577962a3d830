package codexui

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"handoff/internal/backend"
	"handoff/internal/chat"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/service"
	"handoff/internal/task"
)

// A thread is an adopted thread, as it is stored. It is read again for each request.
type thread struct {
	*chat.Conversation
	detail
	service *service.Service
}

// detail is what this front end stores in a conversation's Detail.
type detail struct {
	Info     threadInfo `json:"thread"`
	Settings settings   `json:"settings"`
	Archived bool       `json:"archived,omitzero"`
	// LastNativeTurn is the id of the last turn from before the thread was adopted, if any.
	LastNativeTurn string `json:"last_plain_turn,omitzero"`
}

// threadInfo is the protocol's Thread object.
type threadInfo struct {
	ID        string  `json:"id"`
	SessionID string  `json:"sessionId"`
	Name      *string `json:"name"`
	Preview   string  `json:"preview"`
	Ephemeral bool    `json:"ephemeral"`
	Cwd       string  `json:"cwd"`
	Model     string  `json:"model"`
	Provider  string  `json:"modelProvider"`
	Status    object  `json:"status"`
	CreatedAt int64   `json:"createdAt"`
	UpdatedAt int64   `json:"updatedAt"`
	RecencyAt int64   `json:"recencyAt"`
	Turns     []turn  `json:"turns"`

	Version     string  `json:"cliVersion"`
	Source      any     `json:"source"`
	Originator  string  `json:"originator,omitzero"`
	Kind        string  `json:"threadSource,omitzero"`
	HistoryMode string  `json:"historyMode,omitzero"`
	Project     *string `json:"projectId"`
	Git         object  `json:"gitInfo,omitzero"`
}

// thread returns the adopted thread with an id, or nil.
func (r *relay) thread(id string) (*thread, error) {
	svc := r.service()
	c, err := chat.Load(svc, clientName, id)
	if c == nil {
		return nil, err
	}
	return threadOf(svc, c), nil
}

func threadOf(svc *service.Service, c *chat.Conversation) *thread {
	return &thread{c, jsonl.As[detail](jsonl.Raw(c.Detail)), svc}
}

// apply applies the settings that a request changes. Choosing one of Codex's own models
// selects the backend whose harness is Codex.
func (t *thread) apply(c change) error {
	t.Settings.apply(c)
	t.Dir, t.Access = t.Settings.Cwd, t.Settings.access()
	if c.model() == "" {
		return nil
	}
	b, err := backend.Find(t.service, t.backendOf(c.model()))
	t.NextBackend = b.Name
	return err
}

func (t *thread) backendOf(model string) string {
	if name, ok := backendIn(model); ok {
		return name
	}
	name, _ := backend.ForSession(t.service, "codex", model)
	return cmp.Or(name, "codex")
}

// currentSettings returns the settings with the model that the next message goes to. A
// switch or a failover may have moved the task since the client chose a model.
func (t *thread) currentSettings() settings {
	if b, err := chat.BackendOf(t.service, t.Conversation); err == nil && b.Name != t.backendOf(t.Settings.Model) {
		return t.Settings.withModel(Model(b.Name))
	}
	return t.Settings.withModel(t.Settings.Model)
}

// conversation returns the thread's conversation, after encoding the rest of the thread
// into its Detail.
func (t *thread) conversation() *chat.Conversation {
	t.Detail = []byte(encode(t.detail))
	return t.Conversation
}

func (t *thread) save() error { return chat.Save(t.service, t.conversation()) }

func (r *relay) threadInfo(t *thread) threadInfo {
	s := t.Info
	s.Cwd, s.Model, s.UpdatedAt, s.RecencyAt, s.Status = t.Dir, t.currentSettings().Model, t.UpdatedAt.Unix(), t.UpdatedAt.Unix(), status("notLoaded")
	viewer, loaded := r.activeViewer(t.ID)
	if viewer != nil {
		s.Status = status("active")
	} else if loaded {
		s.Status = status("idle")
	}
	return s
}

func status(kind string, flags ...string) object {
	if kind == "active" {
		return object{"type": kind, "activeFlags": flags}
	}
	return object{"type": kind}
}

// errNoSteering makes the client keep a message until the turn ends.
var errNoSteering = &jsonrpc.Error{Code: jsonrpc.InvalidRequest, Message: "this message must wait for the turn to end",
	Data: jsonl.Raw(`{"message":"this message must wait for the turn to end","codexErrorInfo":{"activeTurnNotSteerable":{"turnKind":"review"}}}`)}

// handleAdopted answers a request that names an adopted thread.
func (r *relay) handleAdopted(t *thread, m message) error {
	switch m.Method {
	case "turn/start", "review/start":
		return r.startTurn(t, m, nil)
	case "thread/compact/start":
		return r.sendMessage(t, task.Request{Prompt: "/compact"}, nil, func(*turnViewer) { r.reply(m.ID, object{}) })
	case "turn/steer":
		if v, _ := r.activeViewer(t.ID); v == nil {
			return errors.New("no active turn to steer")
		}
		return errNoSteering
	case "turn/interrupt":
		return r.interrupt(t, m)
	case "thread/resume":
		return r.resume(t, m)
	case "thread/read", "thread/turns/list", "thread/items/list":
		return r.read(t, m)
	case "thread/settings/update", "thread/name/set", "thread/archive", "thread/unarchive":
		return r.edit(t, m)
	case "thread/delete":
		return r.delete(t, m)
	case "thread/unsubscribe":
		r.unload(t.ID)
		r.reply(m.ID, object{"status": "unsubscribed"})
	case "thread/goal/get":
		r.reply(m.ID, object{"goal": nil})
	case "thread/backgroundTerminals/list", "thread/queue/list", "thread/attachment/list":
		r.reply(m.ID, object{"data": []object{}})
	case "thread/backgroundTerminals/clean":
		r.reply(m.ID, object{})
	case "hooks/list", "mcpServerStatus/list", "app/list", "app/installed", "experimentalFeature/list":
		m.Params = withField(m.Params, "threadId", nil) // Codex can answer these without a thread
		r.forwardRequest(m, nil, nil)
	default:
		return fmt.Errorf("this thread is handoff task %s, which has no %s\nUse a shell, or start a new thread with one of Codex's own models.", cmp.Or(t.Task, strings.Join(t.EarlySideTasks, ", ")), m.Method)
	}
	return nil
}

// edit changes a thread's stored settings, name or archived state.
func (r *relay) edit(t *thread, m message) error {
	p, err := decode[struct {
		Name   string `json:"name"`
		change `json:",inline"`
	}](m.Params)
	if err != nil {
		return err
	}
	result, notification, params := object{}, "", object{"threadId": t.ID}
	switch m.Method {
	case "thread/settings/update":
		err = t.apply(p.change)
		notification, params["threadSettings"] = "thread/settings/updated", t.currentSettings()
	case "thread/name/set":
		t.Info.Name = &p.Name
		notification, params["threadName"] = "thread/name/updated", p.Name
	case "thread/archive":
		t.Archived, notification = true, "thread/archived"
		r.unload(t.ID)
	case "thread/unarchive":
		t.Archived, notification, result["thread"] = false, "thread/unarchived", r.threadInfo(t)
	}
	if err != nil {
		return err
	}
	if err := t.save(); err != nil {
		return err
	}
	r.reply(m.ID, result)
	r.notify(notification, params)
	return nil
}

// delete removes a thread, and asks Codex to delete its own session. The task stays in the
// history.
func (r *relay) delete(t *thread, m message) error {
	var err error
	r.setAdopted(t.ID, true)
	if t.Session != "" {
		err = r.callUpstream(r.ctx, m.Method, object{"threadId": t.ID}, nil)
	}
	if err := cmp.Or(chat.Remove(t.service, t.Conversation), err); err != nil {
		return err
	}
	r.unload(t.ID)
	r.reply(m.ID, object{})
	r.notify("thread/deleted", object{"threadId": t.ID})
	return nil
}
