package rig

import (
	"context"
	"slices"
	"strings"
	"sync"

	"handoff/internal/event"
	"handoff/internal/plumbing/proc"
)

// A Watcher is a harness.Watcher that records a turn.
type Watcher struct {
	// Decide answers each request. If it is nil, all are refused.
	Decide func(event.Request) event.Answer

	mu     sync.Mutex
	record Record
}

// A Record is everything that a Watcher has received.
type Record struct {
	Processes      []proc.ID
	Argv           []string // of the latest process
	Log            []string
	Session, Model string
	Servers        []event.Server
	Events         []event.Event
}

// Record returns what has happened so far.
func (w *Watcher) Record() (r Record) {
	w.update(func(now *Record) { r = *now })
	return r
}

// Events returns the final (not partial) events of one kind.
func (w *Watcher) Events(kind event.Kind) []event.Event {
	return slices.DeleteFunc(slices.Clone(w.Record().Events), func(e event.Event) bool { return e.Partial || e.Kind != kind })
}

// String returns the log, to explain a failure.
func (w *Watcher) String() string { return strings.Join(w.Record().Log, "\n") }

func (w *Watcher) update(change func(*Record)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.record)
}

// Started implements harness.Watcher.
func (w *Watcher) Started(process proc.ID, argv []string) {
	w.update(func(r *Record) { r.Processes, r.Argv = append(r.Processes, process), argv })
}

// Log implements harness.Watcher.
func (w *Watcher) Log(line []byte) {
	w.update(func(r *Record) { r.Log = append(r.Log, string(line)) })
}

// Session implements harness.Watcher.
func (w *Watcher) Session(id, model string) {
	w.update(func(r *Record) { r.Session, r.Model = id, model })
}

// Server implements harness.Watcher.
func (w *Watcher) Server(server event.Server) {
	w.update(func(r *Record) { r.Servers = append(r.Servers, server) })
}

// Emit implements harness.Watcher.
func (w *Watcher) Emit(e event.Event) {
	w.update(func(r *Record) { r.Events = append(r.Events, e) })
}

// Ask implements harness.Watcher.
func (w *Watcher) Ask(ctx context.Context, request event.Request) (event.Answer, error) {
	w.Emit(event.Event{Kind: event.Permission, Partial: true, Request: &request})
	var answer event.Answer
	if w.Decide != nil {
		answer = w.Decide(request)
	}
	outcome := event.NotRun
	if answer.Allow {
		outcome = event.OK
	}
	w.Emit(event.Event{Kind: event.Permission, Request: &request, Outcome: outcome})
	return answer, context.Cause(ctx)
}
