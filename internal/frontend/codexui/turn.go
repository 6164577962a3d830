package codexui

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"handoff/internal/chat"
	"handoff/internal/event"
	"handoff/internal/plumbing/text"
	"handoff/internal/task"
)

// A turnViewer shows one turn in its thread.
type turnViewer struct {
	*relay
	turn         *chat.Turn
	thread       string
	model        string // the model that the client shows
	used         event.Tokens
	startedItems map[string]event.Event // the streamed items that have started
	prompt       object                 // the item for the client's message, if the client sent one

	stop context.CancelFunc
	done chan struct{}
}

func (r *relay) newViewer(t *thread, turn *chat.Turn) *turnViewer {
	return &turnViewer{relay: r, turn: turn, thread: t.ID, model: t.Settings.Model, used: turn.Before, startedItems: map[string]event.Event{}, done: make(chan struct{})}
}

// activeViewer returns the viewer of a thread's running turn, or nil. It also reports
// whether the thread is loaded.
func (r *relay) activeViewer(thread string) (v *turnViewer, loaded bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	v, loaded = r.loaded[thread]
	return v, loaded
}

func (r *relay) load(thread string, v *turnViewer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.loaded[thread] = v
}

// unload stops showing a thread. Its run continues.
func (r *relay) unload(thread string) {
	if v, _ := r.activeViewer(thread); v != nil {
		v.stop()
		<-v.done
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.loaded, thread)
}

func (r *relay) startTurn(t *thread, m message, onValidated func()) error {
	p, err := decode[struct {
		Input    input        `json:"input"`
		ClientID *string      `json:"clientUserMessageId"`
		Review   reviewTarget `json:"target"`
		change   `json:",inline"`
	}](m.Params)
	if err != nil {
		return err
	}
	if err := p.Input.check(); err != nil {
		return err
	}
	if err := t.apply(p.change); err != nil {
		return err
	}
	result := object{}
	if m.Method == "review/start" {
		b, err := chat.BackendOf(t.service, t.Conversation)
		if err != nil {
			return err
		}
		p.Input = input{encode(object{"type": "text", "text": "@switch " + b.Name + " review " + text.EscapeControls(p.Review.note())})}
		result["reviewThreadId"] = t.ID
	}
	req := task.Request{Prompt: p.Input.text(), OnValidated: onValidated}
	t.Info.Preview = cmp.Or(t.Info.Preview, text.Line(req.Prompt, 200))
	return r.sendMessage(t, req, object{"type": "userMessage", "clientId": p.ClientID, "content": p.Input},
		func(v *turnViewer) { r.reply(m.ID, withField(encode(result), "turn", startedTurn(v.turn))) })
}

// A reviewTarget is what /review asks to have reviewed.
type reviewTarget struct {
	Branch       string `json:"branch"`
	Commit       string `json:"sha"`
	Instructions string `json:"instructions"`
}

func (t reviewTarget) note() string {
	switch {
	case t.Branch != "":
		return "Look at the changes since branch " + text.Code(t.Branch) + "."
	case t.Commit != "":
		return "Look at commit " + text.Code(t.Commit) + "."
	}
	return cmp.Or(t.Instructions, "Look at the uncommitted changes.")
}

// sendMessage sends a message. It then calls accepted, which replies to the client, and
// starts showing the turn.
func (r *relay) sendMessage(t *thread, req task.Request, prompt object, accepted func(*turnViewer)) error {
	if v, _ := r.activeViewer(t.ID); v != nil {
		return errNoSteering
	}
	if shown := t.currentSettings(); !isBackend(shown.Model) {
		req.Model, req.Effort = shown.Model, *cmp.Or(shown.Effort, new(""))
	}
	turn, err := t.conversation().Send(r.ctx, t.service, req)
	if err != nil {
		return err
	}
	r.startedTurns = append(slices.DeleteFunc(r.startedTurns, func(old *chat.Turn) bool { return old.HasEnded() }), turn)
	v := r.newViewer(t, turn)
	v.prompt = prompt
	if prompt != nil {
		prompt["id"] = turn.ID + "/prompt"
	}
	accepted(v)
	r.startViewer(v)
	return nil
}

func (r *relay) interrupt(t *thread, m message) error {
	v, _ := r.activeViewer(t.ID)
	if v == nil {
		return errors.New("no active turn to interrupt")
	}
	r.reply(m.ID, object{})
	r.background.Go(func() { r.stopTurn(v.turn) })
	return nil
}

func (r *relay) startViewer(v *turnViewer) {
	var ctx context.Context
	ctx, v.stop = context.WithCancel(r.ctx)
	r.load(v.thread, v)
	r.background.Go(func() {
		defer close(v.done)
		defer v.stop()
		v.run(ctx)
	})
}

func (v *turnViewer) run(ctx context.Context) {
	shown := startedTurn(v.turn)
	v.showModel()
	v.setStatus(status("active"))
	v.notify("turn/started", object{"threadId": v.thread, "turn": shown})
	if v.prompt != nil {
		v.startItem(v.prompt)
		v.completeItem(v.prompt)
	}
	switch err := v.turn.Play(ctx, v); {
	case err == nil:
		shown = turnOf(v.turn)
	case ctx.Err() != nil && v.ctx.Err() == nil:
		return // the client has left the thread
	default:
		shown.Status, shown.Error = "failed", object{"message": text.EscapeControls(err.Error())}
	}
	if shown.Error != nil {
		v.notifyTurn("error", object{"error": shown.Error, "willRetry": false})
	}
	v.showModel()
	v.load(v.thread, nil)
	v.setStatus(status("idle"))
	v.notify("turn/completed", object{"threadId": v.thread, "turn": shown})
}

// showModel tells the client if the task has moved to another backend.
func (v *turnViewer) showModel() {
	if t, _ := v.relay.thread(v.thread); t != nil {
		if shown := t.currentSettings(); shown.Model != v.model {
			v.model = shown.Model
			v.notify("thread/settings/updated", object{"threadId": v.thread, "threadSettings": shown})
		}
	}
}

func (v *turnViewer) setStatus(status object) {
	v.notify("thread/status/changed", object{"threadId": v.thread, "status": status})
}

// notifyTurn sends a notification about the turn.
func (v *turnViewer) notifyTurn(method string, params object) {
	params["threadId"], params["turnId"] = v.thread, v.turn.UUID
	v.notify(method, params)
}

func (v *turnViewer) startItem(item object) {
	v.notifyTurn("item/started", object{"item": item, "startedAtMs": time.Now().UnixMilli()})
}

func (v *turnViewer) completeItem(item object) {
	v.notifyTurn("item/completed", object{"item": item, "completedAtMs": time.Now().UnixMilli()})
}

// Show implements chat.Viewer.
func (v *turnViewer) Show(e event.Event) {
	streamed := e.Kind == event.Message || e.Kind == event.Reasoning
	it := item(e, v.turn.Cwd)
	switch {
	case e.Kind == event.Usage && e.Usage != nil:
		v.used.Add(*e.Usage)
		v.notifyTurn("thread/tokenUsage/updated", object{"tokenUsage": object{"total": tokens(v.used), "last": tokens(*e.Usage)}})
	case e.Kind == event.Plan && it == nil:
		v.notifyTurn("turn/plan/updated", object{"plan": steps(e.Todos)})
	case it == nil:
	case e.Kind == event.Edit && e.Partial && e.Diff == "": // Codex draws an edit only when it starts, so wait for the diff
	case streamed && e.Partial:
		v.stream(e)
	default:
		started, ok := v.startedItems[e.ID]
		if ok && started.Kind != e.Kind { // Codex cannot turn a tool call that it shows into an edit or a command
			started.Partial, started.Outcome = false, event.OK
			v.completeItem(item(started, v.turn.Cwd))
		}
		if started.Kind != e.Kind {
			v.startItem(it)
		}
		v.startedItems[e.ID] = e
		if !e.Partial {
			delete(v.startedItems, e.ID)
			v.completeItem(it)
		}
	}
}

func (v *turnViewer) stream(e event.Event) {
	if _, ok := v.startedItems[e.ID]; !ok {
		v.startedItems[e.ID] = e
		v.startItem(item(event.Event{Kind: e.Kind, ID: e.ID}, ""))
	}
	delta := object{"itemId": e.ID, "delta": text.EscapeControls(e.Text)}
	if e.Kind == event.Message {
		v.notifyTurn("item/agentMessage/delta", delta)
		return
	}
	delta["summaryIndex"] = 0
	v.notifyTurn("item/reasoning/summaryTextDelta", delta)
}
