package chat

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/task"
)

// Notice is the kind of event for a message from handoff itself. It is never stored.
const Notice event.Kind = "notice"

// A Viewer shows a turn to the person.
type Viewer interface {
	// Show draws an event. A message, reasoning, command, edit or tool call comes as
	// one partial event or more and then one whole, which share an ID; the partial
	// texts of a message add up to it. Show is never called concurrently.
	Show(event.Event)
	// Ask asks the person to answer a request. Call is the ID of the event that the request is
	// about, or empty. If the request is answered elsewhere, ctx ends. Returning an error
	// denies the request.
	Ask(ctx context.Context, request store.Pending, call string) (event.Answer, error)
}

// A Turn is one message and the work that it caused, including retries and failovers.
type Turn struct {
	*store.Run              // its first attempt
	Last       *store.Run   // its latest attempt
	Before     event.Tokens // what the earlier turns used
	Side       bool         // it belongs to a side task, not to the conversation's own task

	service  *service.Service
	store    *store.Store
	attempts []*store.Run
	previous *store.Run
	typed    bool // the client already shows its prompt
	warnings []string
}

// Replay shows what a turn has recorded. It starts nothing and waits for nothing.
func (t *Turn) Replay(ctx context.Context, show func(event.Event)) {
	normalizer := t.normalizer(t.withMention(show))
	defer normalizer.close()
	for _, r := range t.attempts {
		if err := run.Replay(ctx, t.store, r, func(e event.Event) { normalizer.add(r, e) }); err != nil {
			normalizer.notice(fmt.Sprintf("%s cannot be read: %v", r.ID, err))
		}
	}
}

// Play shows a turn from its start until it ends, and asks the person to answer its
// requests. If ctx ends first, the run continues.
func (t *Turn) Play(ctx context.Context, viewer Viewer) error {
	normalizer := t.normalizer(t.withMention(viewer.Show))
	defer normalizer.close()
	var asking sync.WaitGroup
	withdraw := func() {}
	defer asking.Wait()
	defer func() { withdraw() }()
	last, err := run.FollowEvents(ctx, t.store, t.Run, func(r *store.Run, e event.Event) error {
		if e.Kind == event.Permission { // a supervisor asks one thing at a time
			withdraw()
		}
		normalizer.add(r, e)
		if e.Kind != event.Permission || !e.Partial || e.Request == nil {
			return nil
		}
		if now, err := t.store.Find(r.ID); err == nil && now.Pending != nil && now.Pending.ID == e.ID {
			open, cancel := context.WithCancel(ctx)
			call := normalizer.callOf(r, *e.Request)
			withdraw = cancel
			asking.Go(func() { t.ask(open, viewer, *now.Pending, call) })
		}
		return nil
	})
	if err == nil {
		t.Last = last
	}
	return err
}

func (t *Turn) ask(ctx context.Context, viewer Viewer, request store.Pending, call string) {
	answer, err := viewer.Ask(ctx, request, call)
	if ctx.Err() != nil {
		return
	}
	if err == nil {
		_, err = task.Decide(t.service, t.ID, request.ID, answer)
	}
	if err != nil { // deny it, so that the run does not wait forever
		_, _ = task.Decide(t.service, t.ID, request.ID, event.Answer{}) // it may have been answered elsewhere
	}
}

// Used returns what a turn's attempts have used.
func (t *Turn) Used() (used event.Tokens) {
	attempts, _ := t.store.Attempts(t.Run) // after an error, the usage is unknown
	for _, r := range attempts {
		used.Add(r.Usage)
	}
	return used
}

// HasEnded reports whether a turn has ended.
func (t *Turn) HasEnded() bool {
	last, err := run.Latest(t.store, t.Run)
	return err != nil || last.Ended()
}

// Stop cancels a turn, and waits for it to end.
func (t *Turn) Stop(ctx context.Context) error {
	_, err := task.Cancel(ctx, t.service, t.ID)
	return err
}

// Failure explains a turn that ended in an error.
func (t *Turn) Failure() string {
	return fmt.Sprintf("%s failed (%s): %s\nSend another message, or pick another backend. `handoff show %s` has more.",
		t.Last.Backend, t.Last.ErrorKind, t.Last.Error, t.Last.ID)
}

// withMention returns a function that calls show. For a side task, it first puts
// "@backend" back at the start of the prompt, as the person typed it.
func (t *Turn) withMention(show func(event.Event)) func(event.Event) {
	return func(e event.Event) {
		if t.Side && e.Kind == event.Prompt {
			e.Text = "@" + t.Backend + " " + e.Text
		}
		show(e)
	}
}

func (t *Turn) normalizer(show func(event.Event)) *normalizer {
	s := &normalizer{show: show, attempt: t.ID, promptShown: t.typed, notices: append(t.startNotices(), t.warnings...)}
	if t.Checkpoint != "" && !t.Side {
		s.switchPrompt = strings.TrimSuffix("@switch "+t.Backend+" "+string(t.Mode), " "+string(checkpoint.Continue))
	}
	if t.typed {
		s.showPending()
	}
	return s
}

// startNotices returns the notice that starts a switch or a side task. Other turns have none.
func (t *Turn) startNotices() []string {
	target := t.Backend
	if t.Mode != "" && t.Mode != checkpoint.Continue {
		target += " to " + strings.ReplaceAll(string(t.Mode), "-", " the ")
	}
	switch {
	case t.Side:
		return []string{fmt.Sprintf("Side task %s on %s. Your next message continues this conversation.", t.Task, t.Backend)}
	case t.State.Origin.Session != "":
		return []string{fmt.Sprintf("This conversation is now handoff task %s. Switched to %s.", t.Task, target)}
	case t.previous != nil && (t.previous.Backend != t.Backend || t.Checkpoint != "" && t.previous.Mode != t.Mode):
		return []string{"Switched to " + target + "."}
	}
	return nil
}
