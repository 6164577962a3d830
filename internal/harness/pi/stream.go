package pi

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// A record is one line of the RPC. Its type says which fields are set.
type record struct {
	Type    string    `json:"type"`
	Message jsonl.Raw `json:"message"` // a message, or a dialog's text
	Update  struct {
		Type  string `json:"type"`
		Delta string `json:"delta"`
	} `json:"assistantMessageEvent"`
	CallID string `json:"toolCallId"`

	Command string    `json:"command"` // response
	Success bool      `json:"success"`
	Error   string    `json:"error"`
	Data    jsonl.Raw `json:"data"`

	Reason       string    `json:"reason"` // compaction_end
	Result       jsonl.Raw `json:"result"`
	WillRetry    bool      `json:"willRetry"`
	ErrorMessage string    `json:"errorMessage"`

	dialog // extension_ui_request
}

// A state is the answer to get_state.
type state struct {
	ID    string `json:"sessionId"`
	File  string `json:"sessionFile"`
	Model struct {
		Provider string `json:"provider"`
		ID       string `json:"id"`
	} `json:"model"`
	Streaming  bool `json:"isStreaming"`
	Compacting bool `json:"isCompacting"`
}

// A stream handles the RPC messages of one turn.
type stream struct {
	decoder
	turn    harness.Turn
	process *harness.Process
	watcher harness.Watcher

	state           state // as it was before the prompt
	sessionReported bool
	asked           bool
	pendingAsks     sync.WaitGroup
	idle            bool // the agent has ended, and Pi has not announced a retry or another run

	done   bool
	answer string
	err    error
}

func newStream(turn harness.Turn, process *harness.Process, watcher harness.Watcher) *stream {
	s := &stream{turn: turn, process: process, watcher: watcher}
	s.decoder = decoder{dir: turn.Dir, emit: func(e event.Event) {
		if turn.Access == access.ReadOnly && e.Outcome == event.NotRun && e.Output != "" {
			watcher.Emit(event.Event{Kind: event.Permission, Request: new(event.RequestFor(e)), Outcome: event.NotRun})
		}
		if e.Kind != event.Prompt {
			watcher.Emit(e)
		}
	}}
	return s
}

func (s *stream) send(command object) { _ = s.process.Send(command) } // strings and booleans always encode

func (s *stream) handle(ctx context.Context, line []byte) {
	switch r := jsonl.As[record](line); r.Type {
	case "response":
		s.handleResponse(&r)
	case "message_update":
		if kind, ok := map[string]event.Kind{"text_delta": event.Message, "thinking_delta": event.Reasoning}[r.Update.Type]; ok {
			s.emit(event.Event{Kind: kind, Partial: true, Text: r.Update.Delta})
		}
	case "message_end":
		var m message
		m.parse(jsonl.NewCursor(r.Message))
		s.handleMessage(&m)
	case "tool_execution_start":
		s.reportSession()
		if i := s.callIndex(r.CallID); i >= 0 {
			call := s.pendingCalls[i]
			call.Partial = true
			s.emit(call)
		}
	case "extension_ui_request":
		s.handleDialog(ctx, r.dialog, jsonl.As[string](r.Message))
	case "extension_error":
		s.emit(event.Event{Kind: event.Error, Text: r.Error})
	case "agent_start", "auto_retry_start":
		s.idle = false
	case "compaction_end":
		s.handleCompaction(&r)
		s.pollIfIdle(s.idle && !r.WillRetry)
	case "agent_end":
		s.pollIfIdle(true)
	case "agent_settled":
		s.done = true
	}
}

// pollIfIdle records whether the agent is idle, and if so requests Pi's state to see
// whether the turn is over. Retries and compaction happen after agent_end, and Pi
// before version 1 sends no event when they finish.
func (s *stream) pollIfIdle(idle bool) {
	s.idle = idle
	if idle {
		s.send(object{"type": "get_state"})
	}
}

func (s *stream) handleResponse(r *record) {
	switch {
	case !r.Success:
		s.done, s.err = true, classifyError(r.Error)
	case r.Command == "prompt":
		// A prompt that an extension handles as a command does not start the agent.
		s.done = jsonl.As[map[string]string](r.Data)["disposition"] == "handled"
	case r.Command != "get_state":
	case s.state.ID != "":
		now := jsonl.As[state](r.Data)
		s.done = s.idle && !now.Streaming && !now.Compacting
	default:
		s.sendPrompt(jsonl.As[state](r.Data))
	}
}

func (s *stream) sendPrompt(now state) {
	switch {
	case now.ID == "":
		s.done, s.err = true, errors.New("Pi did not name its session\nUpdate Pi.")
	case s.turn.Session != "" && !s.turn.Fork && now.ID != s.turn.Session:
		s.done, s.err = true, unknownSessionError(s.turn.Session)
	default:
		s.state = now
		s.reportSession()
		s.send(object{"type": "prompt", "message": s.turn.Prompt})
	}
}

// reportSession reports the session once Pi has begun to store it.
func (s *stream) reportSession() {
	if _, err := os.Stat(s.state.File); err == nil && !s.sessionReported {
		s.sessionReported = true
		s.watcher.Session(s.state.ID, s.state.Model.Provider+"/"+s.state.Model.ID)
	}
}

func (s *stream) handleMessage(m *message) {
	s.reportSession()
	s.decode(m)
	if m.Role != "assistant" {
		return
	}
	s.answer, s.err = cmp.Or(m.Content.text(), s.answer), nil
	switch m.StopReason {
	case "error", "aborted":
		s.err = classifyError(cmp.Or(m.Error, "the reply was cut short"))
	case "length":
		s.err = &event.Failure{Kind: event.Other, Message: "the reply was cut off at the model's limit on output"}
	}
}

func (s *stream) handleCompaction(r *record) {
	if r.Result.Kind() != '{' {
		s.emit(event.Event{Kind: event.Error, Text: cmp.Or(r.ErrorMessage, "a compaction was cancelled")})
		return
	}
	result := jsonl.As[struct {
		Summary string `json:"summary"`
		Usage   usage  `json:"usage"`
	}](r.Result)
	e := event.Event{Kind: event.Compaction, Trigger: event.Auto, Text: result.Summary}
	if r.Reason == "manual" {
		e.Trigger = event.Manual
	}
	s.emit(e)
	if result.Usage != (usage{}) {
		s.emit(result.Usage.event())
	}
}
