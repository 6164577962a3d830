package dsh

import (
	"context"
	"strings"
	"sync"
	"time"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// idleTimeout is how long to wait for another turn when the session may start one by itself.
const idleTimeout = 2 * time.Second

// A frame is one message of the web API's stream.
type frame struct {
	ID      string `json:"rpcId"`
	Payload struct {
		Type    string `json:"type"`
		Session string `json:"sessionId"`
		Event   record `json:"event"`

		Approval  string     `json:"approvalId"`
		Tool      string     `json:"toolName"`
		CallID    string     `json:"callId"`
		Reason    string     `json:"reason"`
		Questions []question `json:"questions"`
	} `json:"payload"`
}

// A stream handles the events for one prompt. A prompt takes several DSH turns if the
// agent sets a goal or waits for subagents. The process has no other clients, so every
// other session in it belongs to a subagent.
type stream struct {
	turn    harness.Turn
	watcher harness.Watcher
	api     apiClient
	session string

	decoders    map[string]*decoder
	running     map[string]bool
	ended       bool // a turn of the session has ended
	mayContinue bool // the session may start another turn by itself

	pendingAsks sync.WaitGroup
	respondErrs chan error // receives an error if an answer could not be sent

	answer string
	err    error
}

func newStream(turn harness.Turn, watcher harness.Watcher) *stream {
	return &stream{turn: turn, watcher: watcher, decoders: map[string]*decoder{}, running: map[string]bool{}, respondErrs: make(chan error, 1)}
}

func (s *stream) readUntilDone(ctx context.Context, frames <-chan []byte) error {
	var idle <-chan time.Time
	for {
		select {
		case data, ok := <-frames:
			if !ok {
				return errDisconnected
			}
			s.handle(ctx, data)
		case err := <-s.respondErrs:
			return err
		case <-idle:
			return s.err
		}
		switch {
		case !s.ended || len(s.running) > 0:
			idle = nil
		case !s.mayContinue:
			return s.err
		case idle == nil:
			idle = time.After(idleTimeout)
		}
	}
}

// finish waits until the pending questions are cancelled, and emits the calls that
// have no result.
func (s *stream) finish() {
	s.pendingAsks.Wait()
	for _, d := range s.decoders {
		d.flushCalls()
	}
}

func (s *stream) handle(ctx context.Context, data []byte) {
	switch f := jsonl.As[frame](data); f.Payload.Type {
	case "session/event":
		s.watcher.Log(data)
		s.handleRecord(f.Payload.Session, &f.Payload.Event)
	case "approval/requested":
		s.watcher.Log(data)
		s.askApproval(ctx, f)
	case "question/requested":
		s.watcher.Log(data)
		s.askQuestions(ctx, f)
	}
}

func (s *stream) decoder(session string) *decoder {
	if s.decoders[session] == nil {
		s.decoders[session] = &decoder{session: harness.Session{Dir: s.turn.Dir}, sink: func(e event.Event) {
			e.Subagent = session != s.session
			s.emit(e)
		}}
	}
	return s.decoders[session]
}

func (s *stream) emit(e event.Event) {
	// Report calls that were refused without asking the user.
	if strings.Contains(e.Output, "\n[sandbox: file access denied") || e.Outcome == event.Failed && strings.HasPrefix(e.Output, "Error: [sandbox: file access denied") ||
		s.turn.Access == access.ReadOnly && e.Outcome == event.NotRun {
		s.watcher.Emit(event.Event{Kind: event.Permission, Request: new(event.RequestFor(e)), Outcome: event.NotRun, Subagent: e.Subagent})
	}
	if e.Kind == event.Message && !e.Partial && !e.Subagent {
		s.answer = e.Text
	}
	if e.Kind != event.Prompt {
		s.watcher.Emit(e)
	}
}

func (s *stream) handleRecord(session string, r *record) {
	d, isMain := s.decoder(session), session == s.session
	d.decode(r)
	switch r.Type {
	case "turn/start":
		s.running[session], s.mayContinue = true, s.mayContinue || !isMain
	case "turn/end":
		delete(s.running, session)
		if isMain {
			s.ended, s.err = true, jsonl.As[endReason](jsonl.As[payload](r.Data).Reason).err()
		}
	case "goal/change":
		s.mayContinue = true
	case "request/header":
		if isMain {
			s.watcher.Session(session, jsonl.As[payload](r.Data).Header.Config.Model)
		}
	case "assistant/chunk":
		chunk := jsonl.As[payload](r.Data).Chunk
		if kind, ok := map[string]event.Kind{"text-delta": event.Message, "reasoning-delta": event.Reasoning}[chunk.Type]; ok {
			d.emit(event.Event{Kind: kind, Partial: true, Text: chunk.Text})
		}
	case "tool/call":
		if len(d.pendingCalls) == 0 { // the decoder skipped the record
			return
		}
		if call := d.pendingCalls[len(d.pendingCalls)-1]; call.Kind != event.Plan {
			call.Partial = true
			d.emit(call)
		}
	case "llm/retry":
		d.emit(event.Event{Kind: event.Error, Text: "retrying: " + jsonl.As[payload](r.Data).Failure.Message})
	}
}

// err returns the failure that a turn ended in, if any.
func (e endReason) err() error {
	switch e.Kind {
	case "completed":
		return nil
	case "max-tokens":
		return &event.Failure{Kind: event.Other, Message: "the reply was cut off at the model's limit on output"}
	case "error":
		kinds := map[string]event.ErrorKind{
			"MISSING_CREDENTIAL": event.Auth, "INVALID_CREDENTIAL": event.Auth, "QUOTA": event.Billing, "CONTEXT_WINDOW_EXCEEDED": event.Context,
			"TRANSPORT": event.Network, "TIMEOUT": event.Network, "STREAM_CLOSED": event.Network, "RATE_LIMIT": event.Quota, "SERVER": event.Overloaded,
		}
		return harness.ProviderError{Status: e.Error.Status, Message: e.Error.Message, Hint: kinds[e.Error.Code]}.Failure(time.Now())
	}
	return &event.Failure{Kind: event.Other, Message: "DSH ended the turn as " + e.Kind}
}
