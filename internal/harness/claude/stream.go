package claude

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// A frame is one line of the stream.
type frame struct {
	record  `json:",inline"`
	Session string       `json:"session_id"`
	Model   string       `json:"model"`
	Parent  string       `json:"parent_tool_use_id"`
	Detail  detail       `json:"tool_use_result"`
	Meta    []resultMeta `json:"tool_result_meta"`
	Event   struct {
		Delta struct {
			Text     string `json:"text"`
			Thinking string `json:"thinking"`
		} `json:"delta"`
	} `json:"event"`
	RequestID string    `json:"request_id"`
	Request   jsonl.Raw `json:"request"`
	line      []byte
}

type resultMeta struct {
	ID     string `json:"id"`
	NotRun string `json:"non_execution_kind"`
}

// A notice is a frame of the type system.
type notice struct {
	retry   `json:",inline"`
	Compact struct {
		Trigger string `json:"trigger"`
	} `json:"compact_metadata"`
	CompactResult string `json:"compact_result"`
	ToolUseID     string `json:"tool_use_id"`
	Reason        string `json:"message"`
	Tasks         []task `json:"tasks"`
	Task          string `json:"task_id"`
	Status        string `json:"status"`
	Summary       string `json:"summary"`
	IsReport      bool   `json:"summary_is_report"`
	Background    bool   `json:"is_backgrounded"`
}

type task struct {
	Type string `json:"task_type"`
}

// A stream decodes the output of one process and keeps the state of its turn.
type stream struct {
	*decoder
	watcher harness.Watcher
	session string
	prompt  string
	meter   meter

	answered bool    // the model has spoken
	lastText string  // the latest thing that it said
	result   *result // nil while the agent is at work
	early    bool    // result came before the prompt's own
	prompted bool    // the prompt has had its result
	trouble  trouble

	tasks    []task // those running in the background
	hadTasks bool
	agents   map[string]bool // the tasks that began in the background
	denied   map[string]bool // the calls whose refusal has been reported
}

func newStream(turn harness.Turn, watcher harness.Watcher) *stream {
	s := &stream{decoder: newDecoder(watcher.Emit), watcher: watcher, session: turn.Session, prompt: turn.Prompt, meter: meter{cost: turn.Spent.Cost}}
	s.dir, s.agents, s.denied = turn.Dir, map[string]bool{}, map[string]bool{}
	return s
}

// read decodes a line. It fails if the turn is not worth continuing.
func (s *stream) read(line []byte) (*frame, error) {
	f := new(jsonl.As[frame](line))
	f.line, s.now, s.subagent = line, time.Now(), f.Parent != ""
	switch f.Type {
	case "system":
		return f, s.system(f, jsonl.As[notice](line))
	case "stream_event":
		s.preview(f)
	case "assistant":
		s.reply(f)
	case "user":
		s.results(f)
	case "control_request":
		s.denied[jsonl.As[permissionRequest](f.Request).ToolUseID] = true // if it is, Watcher.Ask says so
	case "rate_limit_event":
		s.trouble.limit = jsonl.As[struct {
			Info limit `json:"rate_limit_info"`
		}](line).Info
	case "result":
		s.end(new(jsonl.As[result](line)))
	}
	return f, nil
}

func (s *stream) system(f *frame, n notice) error {
	switch f.Subtype {
	case "init":
		s.result, s.session = nil, cmp.Or(f.Session, s.session)
		s.watcher.Session(s.session, f.Model)
		s.reportServers(f.line)
	case "api_retry":
		s.trouble.retry = n.retry
		s.say(event.Error, n.retry.String())
		if !s.answered {
			return n.hopeless()
		}
	case "status":
		if n.CompactResult == "failed" {
			s.say(event.Error, "could not compact the conversation")
		}
	case "compact_boundary":
		s.emit(event.Event{Kind: event.Compaction, Trigger: trigger(n.Compact.Trigger)})
	case "permission_denied":
		s.deny(s.calls[n.ToolUseID].call, n.ToolUseID, n.Reason)
	case "background_tasks_changed":
		s.tasks, s.hadTasks = n.Tasks, true
	case "task_started":
		s.agents[n.Task] = n.Background
	case "task_notification":
		s.notify(n.Task, n.Status, n.Summary)
		if n.IsReport && s.agents[n.Task] { // in the foreground, the call's result has it
			s.report(n.Summary)
		}
	}
	return nil
}

func (s *stream) preview(f *frame) {
	if s.subagent {
		return
	}
	s.result = nil
	if delta := f.Event.Delta; delta.Text != "" {
		s.answered = true
		s.emit(event.Event{Kind: event.Message, Partial: true, Text: delta.Text})
	} else if delta.Thinking != "" {
		s.answered = true
		s.emit(event.Event{Kind: event.Reasoning, Partial: true, Text: delta.Thinking})
	}
}

func (s *stream) reply(f *frame) {
	m := &f.Message
	code := jsonl.As[struct {
		Error string `json:"error"`
	}](f.line).Error
	if code != "" {
		s.trouble.code = code
		s.say(event.Error, m.Content.text())
		return
	}
	if m.Model != synthetic {
		s.answered, s.trouble = true, trouble{limit: s.trouble.limit}
		s.meter.count(m)
	}
	if !s.subagent {
		s.result = nil
		if text := m.Content.text(); strings.TrimSpace(text) != "" {
			s.lastText = text
		}
	}
	s.assistant(m.Content)
}

func (s *stream) results(f *frame) {
	for _, b := range f.Message.Content {
		if b.Type != "tool_result" {
			continue
		}
		if c := s.calls[b.ToolUseID].call; c != nil && c.Kind == event.Edit && b.IsError && strings.Contains(b.Content.text(), withheld) {
			s.deny(c, b.ToolUseID, "the tool is not available in this run")
		}
		refused := slices.ContainsFunc(f.Meta, func(m resultMeta) bool { return m.ID == b.ToolUseID && m.NotRun != "" })
		s.decoder.result(b, &f.Detail, b.IsError && refused)
	}
}

// deny reports, once, a call that Claude Code refused by itself.
func (s *stream) deny(c *call, id, reason string) {
	if c == nil || s.denied[id] {
		return
	}
	s.denied[id] = id != ""
	request := c.request()
	request.Detail = reason
	s.emit(event.Event{Kind: event.Permission, Subagent: c.Subagent, Request: &request, Outcome: event.NotRun})
}

func (s *stream) end(r *result) {
	s.prompted = s.prompted || r.Origin.Kind != "task-notification"
	s.result, s.early = r, !s.prompted
	for _, denial := range r.Denials {
		s.deny(newCall(denial.Tool, denial.Input, s.dir), denial.ID, "")
	}
	s.spend(s.meter.settle(r))
}

func (s *stream) spend(tokens event.Tokens) {
	if tokens != (event.Tokens{}) {
		s.emit(event.Event{Kind: event.Usage, Usage: &tokens})
	}
}

// close reports what a process that has ended left open.
func (s *stream) close() {
	s.now, s.subagent = time.Now(), false
	s.flush(true)
	s.spend(s.meter.unsettled)
}

// outcome returns the answer or the failure of the latest result.
func (s *stream) outcome() (string, error) {
	r := s.result
	switch {
	case r.failed():
		return "", s.trouble.failure(r)
	case strings.TrimSpace(r.Text) != "":
		return r.Text, nil
	case s.lastText == "" && !s.answered && !strings.HasPrefix(s.prompt, "/"): // a built-in command has no answer
		return "", &event.Failure{Kind: event.Other, Message: "Claude Code ended without an answer"}
	default:
		return s.lastText, nil
	}
}

// gaveUpEarly reports whether Claude Code ended work in progress with retries to
// spare, as it does after two seconds of overload.
func (s *stream) gaveUpEarly() bool {
	last := s.trouble.retry
	return s.answered && s.result.failed() && last.Attempt < last.Max && s.trouble.failure(s.result).Kind == event.Overloaded
}
