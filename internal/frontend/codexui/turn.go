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

// A player draws one turn in its thread.
type player struct {
	*relay
	turn   *chat.Turn
	thread string
	model  string // that the client shows
	used   event.Tokens
	begun  map[string]bool // the streamed items that have started
	prompt object          // the item of what the client sent, if it did

	stop context.CancelFunc
	done chan struct{}
}

func (r *relay) newPlayer(t *thread, turn *chat.Turn) *player {
	return &player{relay: r, turn: turn, thread: t.ID, model: t.Settings.Model, used: turn.Before, begun: map[string]bool{}, done: make(chan struct{})}
}

// player returns what is playing in a thread, if anything, and whether it is loaded.
func (r *relay) player(thread string) (p *player, loaded bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p, loaded = r.loaded[thread]
	return p, loaded
}

func (r *relay) load(thread string, p *player) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.loaded[thread] = p
}

// unload stops drawing a thread. Its run goes on.
func (r *relay) unload(thread string) {
	if p, _ := r.player(thread); p != nil {
		p.stop()
		<-p.done
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.loaded, thread)
}

func (r *relay) startTurn(t *thread, m message, vetted func()) error {
	p, err := decode[struct {
		Input    input        `json:"input"`
		ClientID *string      `json:"clientUserMessageId"`
		Review   reviewTarget `json:"target"`
		change   `json:",inline"`
	}](m.Params)
	if err == nil {
		err = cmp.Or(p.Input.check(), t.apply(p.change))
	}
	if err != nil {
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
	req := task.Request{Prompt: p.Input.text(), OnValidated: vetted}
	t.Summary.Preview = cmp.Or(t.Summary.Preview, text.Line(req.Prompt, 200))
	return r.say(t, req, object{"type": "userMessage", "clientId": p.ClientID, "content": p.Input},
		func(p *player) { r.reply(m.ID, with(encode(result), "turn", starting(p.turn))) })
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

// say dispatches a message, has accepted answer the client, and plays the turn.
func (r *relay) say(t *thread, req task.Request, prompt object, accepted func(*player)) error {
	if p, _ := r.player(t.ID); p != nil {
		return errNoSteering
	}
	if shown := t.shown(); !isBackend(shown.Model) {
		req.Model, req.Effort = shown.Model, *cmp.Or(shown.Effort, new(""))
	}
	turn, err := t.window().Send(r.ctx, t.service, req)
	if err != nil {
		return err
	}
	r.begun = append(slices.DeleteFunc(r.begun, func(old *chat.Turn) bool { return old.Over() }), turn)
	p := r.newPlayer(t, turn)
	p.prompt = prompt
	if prompt != nil {
		prompt["id"] = turn.ID + "/prompt"
	}
	accepted(p)
	r.play(p)
	return nil
}

func (r *relay) interrupt(t *thread, m message) error {
	p, _ := r.player(t.ID)
	if p == nil {
		return errors.New("no active turn to interrupt")
	}
	r.reply(m.ID, object{})
	r.players.Go(func() { r.stopTurn(p.turn) })
	return nil
}

func (r *relay) play(p *player) {
	var ctx context.Context
	ctx, p.stop = context.WithCancel(r.ctx)
	r.load(p.thread, p)
	r.players.Go(func() {
		defer close(p.done)
		defer p.stop()
		p.play(ctx)
	})
}

func (p *player) play(ctx context.Context) {
	shown := starting(p.turn)
	p.showModel()
	p.setStatus(status("active"))
	p.notify("turn/started", object{"threadId": p.thread, "turn": shown})
	if p.prompt != nil {
		p.start(p.prompt)
		p.complete(p.prompt)
	}
	switch err := p.turn.Play(ctx, p); {
	case err == nil:
		shown = turnOf(p.turn)
	case ctx.Err() != nil && p.ctx.Err() == nil:
		return // the client has left the thread
	default:
		shown.Status, shown.Error = "failed", object{"message": text.EscapeControls(err.Error())}
	}
	if shown.Error != nil {
		p.tell("error", object{"error": shown.Error, "willRetry": false})
	}
	p.showModel()
	p.load(p.thread, nil)
	p.setStatus(status("idle"))
	p.notify("turn/completed", object{"threadId": p.thread, "turn": shown})
}

// showModel tells the client if the task has moved to another backend.
func (p *player) showModel() {
	if t, _ := p.relay.thread(p.thread); t != nil {
		if shown := t.shown(); shown.Model != p.model {
			p.model = shown.Model
			p.notify("thread/settings/updated", object{"threadId": p.thread, "threadSettings": shown})
		}
	}
}

func (p *player) setStatus(status object) {
	p.notify("thread/status/changed", object{"threadId": p.thread, "status": status})
}

// tell sends a notification about the turn.
func (p *player) tell(method string, params object) {
	params["threadId"], params["turnId"] = p.thread, p.turn.UUID
	p.notify(method, params)
}

func (p *player) start(item object) {
	p.tell("item/started", object{"item": item, "startedAtMs": time.Now().UnixMilli()})
}

func (p *player) complete(item object) {
	p.tell("item/completed", object{"item": item, "completedAtMs": time.Now().UnixMilli()})
}

// Show implements chat.Viewer.
func (p *player) Show(e event.Event) {
	streamed := e.Kind == event.Message || e.Kind == event.Reasoning
	switch it := item(e, p.turn.Cwd); {
	case e.Kind == event.Usage && e.Usage != nil:
		p.used.Add(*e.Usage)
		p.tell("thread/tokenUsage/updated", object{"tokenUsage": object{"total": tokens(p.used), "last": tokens(*e.Usage)}})
	case e.Kind == event.Plan && it == nil:
		p.tell("turn/plan/updated", object{"plan": steps(e.Todos)})
	case it == nil:
	case e.Kind == event.Edit && e.Partial && e.Diff == "": // an edit is drawn once, as it starts
	case streamed && e.Partial:
		p.stream(e)
	default:
		if !p.begun[e.ID] {
			p.start(it)
		}
		p.begun[e.ID] = true
		if !e.Partial {
			delete(p.begun, e.ID)
			p.complete(it)
		}
	}
}

func (p *player) stream(e event.Event) {
	if !p.begun[e.ID] {
		p.begun[e.ID] = true
		p.start(item(event.Event{Kind: e.Kind, ID: e.ID}, ""))
	}
	delta := object{"itemId": e.ID, "delta": text.EscapeControls(e.Text)}
	if e.Kind == event.Message {
		p.tell("item/agentMessage/delta", delta)
		return
	}
	delta["summaryIndex"] = 0
	p.tell("item/reasoning/summaryTextDelta", delta)
}
