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

// Notice is the kind of event in which handoff itself speaks in a window. It is never stored.
const Notice event.Kind = "notice"

// A Viewer is a window that a turn is played to.
type Viewer interface {
	// Show draws an event. A message, reasoning, command, edit or tool call comes as
	// one partial event or more and then one whole, which share an ID; the partial
	// texts of a message add up to it. Show is never called concurrently.
	Show(event.Event)
	// Ask puts a request to the person. Call is the ID of the event that it concerns,
	// or empty. If it is answered elsewhere, ctx ends. An error refuses the request.
	Ask(ctx context.Context, request store.Pending, call string) (event.Answer, error)
}

// A Turn is one dispatch of a task, as a window shows it.
type Turn struct {
	*store.Run              // its first attempt
	Last       *store.Run   // its latest attempt
	Before     event.Tokens // what the task had used

	service  *service.Service
	store    *store.Store
	attempts []*store.Run
	previous *store.Run
	typed    bool // the window already shows its prompt
	warnings []string
}

// Turns returns the turns of the task that a selector names, oldest first.
func Turns(s *service.Service, selector string) ([]*Turn, error) {
	st, named, err := s.Runs().Find(selector)
	if err != nil {
		return nil, err
	}
	t, err := st.Task(named.Task)
	var turns []*Turn
	var used event.Tokens
	for i, r := range t {
		if r.Lead == "" || i == 0 {
			turns = append(turns, &Turn{Run: r, Before: used, service: s, store: st})
			if i > 0 {
				turns[len(turns)-1].previous = t[i-1]
			}
		}
		turn := turns[len(turns)-1]
		turn.Last, turn.attempts = r, append(turn.attempts, r)
		used.Add(r.Usage)
	}
	return turns, err
}

// Replay shows what a turn has recorded. It starts nothing and waits for nothing.
func (t *Turn) Replay(ctx context.Context, show func(event.Event)) {
	normalizer := t.normalizer(show)
	defer normalizer.close()
	for _, r := range t.attempts {
		if err := run.Replay(ctx, t.store, r, func(e event.Event) { normalizer.add(r, e) }); err != nil {
			normalizer.notice(fmt.Sprintf("%s cannot be read: %v", r.ID, err))
		}
	}
}

// Play shows a turn from its start until it is over, and puts its requests to the
// person. If ctx ends first, the run goes on.
func (t *Turn) Play(ctx context.Context, viewer Viewer) error {
	normalizer := t.normalizer(viewer.Show)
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
	if err != nil { // so that the run does not wait for ever
		_, _ = task.Decide(t.service, t.ID, request.ID, event.Answer{}) // it may have been answered elsewhere
	}
}

// Used returns what a turn's attempts have used.
func (t *Turn) Used() (used event.Tokens) {
	attempts, _ := t.store.Attempts(t.Run) // then nothing is known
	for _, r := range attempts {
		used.Add(r.Usage)
	}
	return used
}

// Over reports whether a turn has ended by now.
func (t *Turn) Over() bool {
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

func (t *Turn) normalizer(show func(event.Event)) *normalizer {
	s := &normalizer{show: show, attempt: t.ID, typed: t.typed, notices: append(t.arrival(), t.warnings...)}
	if t.Checkpoint != "" {
		s.unsaid = strings.TrimSuffix("@switch "+t.Backend+" "+string(t.Mode), " "+string(checkpoint.Continue))
	}
	if t.typed {
		s.announce()
	}
	return s
}

// arrival tells of the switch that a turn is, if it is one.
func (t *Turn) arrival() []string {
	target := t.Backend
	if t.Mode != "" && t.Mode != checkpoint.Continue {
		target += " to " + strings.ReplaceAll(string(t.Mode), "-", " the ")
	}
	switch {
	case t.State.Origin.Session != "":
		return []string{fmt.Sprintf("This conversation is now handoff task %s. Switched to %s.", t.Task, target)}
	case t.previous != nil && (t.previous.Backend != t.Backend || t.Checkpoint != "" && t.previous.Mode != t.Mode):
		return []string{"Switched to " + target + "."}
	}
	return nil
}
