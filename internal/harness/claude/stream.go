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

// A streamMessage is one line of the stream.
type streamMessage struct {
	record  `json:",inline"`
	Session string       `json:"session_id"`
	Model   string       `json:"model"`
	Parent  string       `json:"parent_tool_use_id"`
	Detail  resultDetail `json:"tool_use_result"`
	Meta    []resultMeta `json:"tool_result_meta"`
	Event   struct {
		Type    string    `json:"type"`
		Message message   `json:"message"`
		Usage   jsonl.Raw `json:"usage"`
		Delta   struct {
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

// A systemMessage is a stream message whose type is "system".
type systemMessage struct {
	apiRetry `json:",inline"`
	Compact  struct {
		Trigger string `json:"trigger"`
	} `json:"compact_metadata"`
	CompactResult string           `json:"compact_result"`
	ToolUseID     string           `json:"tool_use_id"`
	Reason        string           `json:"message"`
	Tasks         []backgroundTask `json:"tasks"`
	Task          string           `json:"task_id"`
	Status        string           `json:"status"`
	Summary       string           `json:"summary"`
	IsReport      bool             `json:"summary_is_report"`
	Background    bool             `json:"is_backgrounded"`
}

type backgroundTask struct {
	Type string `json:"task_type"`
}

// A stream decodes the output of one process and keeps the state of its turn.
type stream struct {
	*decoder
	watcher harness.Watcher
	session string
	prompt  string
	getenv  func(string) string
	usage   usageTracker
	replyID string // the reply that is being streamed
	began   time.Time

	answered        bool    // the model has produced output
	lastText        string  // the text of its latest message
	result          *result // nil while the agent is working
	resultIsEarly   bool    // result is not the prompt's result, which has not arrived yet
	gotPromptResult bool    // the prompt's result has arrived
	retrying        bool    // Claude Code waits to repeat a failed request
	errorState      errorState
	costState       costState

	tasks            []backgroundTask // those running in the background
	hadTasks         bool
	backgroundAgents map[string]bool // the tasks that began in the background
	denied           map[string]bool // the calls whose refusal has been reported
}

func newStream(turn harness.Turn, watcher harness.Watcher) *stream {
	s := &stream{decoder: newDecoder(watcher.Emit), watcher: watcher, session: turn.Session, prompt: turn.Prompt, usage: usageTracker{cost: turn.PriorUsage.Cost}}
	s.dir, s.backgroundAgents, s.denied = turn.Dir, map[string]bool{}, map[string]bool{}
	s.getenv, s.began = turn.Getenv, time.Now()
	return s
}

// read decodes a line. It returns an error if the turn should be stopped.
func (s *stream) read(line []byte) (*streamMessage, error) {
	msg := new(jsonl.As[streamMessage](line))
	msg.line, s.now, s.subagent = line, time.Now(), msg.Parent != ""
	switch msg.Type {
	case "system":
		return msg, s.handleSystem(msg, jsonl.As[systemMessage](line))
	case "stream_event":
		s.handleDelta(msg)
	case "assistant":
		s.handleReply(msg)
	case "user":
		s.handleToolResults(msg)
	case "control_request":
		s.denied[jsonl.As[permissionRequest](msg.Request).ToolUseID] = true // Watcher.Ask reports a refusal of this call
	case "rate_limit_event":
		s.errorState.limit = jsonl.As[struct {
			Info rateLimit `json:"rate_limit_info"`
		}](line).Info
		s.noteSubscription(s.errorState.limit)
	case "result":
		s.handleResult(new(jsonl.As[result](line)))
	}
	return msg, nil
}

func (s *stream) handleSystem(msg *streamMessage, n systemMessage) error {
	switch msg.Subtype {
	case "init":
		s.result, s.session = nil, cmp.Or(msg.Session, s.session)
		s.watcher.Session(s.session, msg.Model)
		s.costState.model = msg.Model
		s.reportServers(msg.line)
	case "api_retry":
		s.errorState.retry, s.retrying = n.apiRetry, true
		s.emitText(event.Error, n.apiRetry.String())
		return s.checkRetry()
	case "status":
		if n.CompactResult == "failed" {
			s.emitText(event.Error, "could not compact the conversation")
		}
	case "compact_boundary":
		s.emit(event.Event{Kind: event.Compaction, Trigger: parseTrigger(n.Compact.Trigger)})
	case "permission_denied":
		s.emitDenial(s.calls[n.ToolUseID].call, n.ToolUseID, n.Reason)
	case "background_tasks_changed":
		s.tasks, s.hadTasks = n.Tasks, true
	case "task_started":
		s.backgroundAgents[n.Task] = n.Background
	case "task_notification":
		s.finishBackgroundTask(n.Task, n.Status, n.Summary)
		if n.IsReport && s.backgroundAgents[n.Task] { // a foreground subagent's report is in the call's result
			s.emitSubagentReport(n.Summary)
		}
	}
	return nil
}

func (s *stream) handleDelta(msg *streamMessage) {
	if s.subagent {
		return
	}
	s.result = nil
	switch msg.Event.Type {
	case "message_start":
		s.replyID, s.retrying = msg.Event.Message.ID, false
		s.usage.addReply(s.replyID, msg.Event.Message.Usage)
	case "message_delta": // only this has the final counts
		s.usage.addReply(s.replyID, msg.Event.Usage)
	}
	if delta := msg.Event.Delta; delta.Text != "" {
		s.answered = true
		s.emit(event.Event{Kind: event.Message, Partial: true, Text: delta.Text})
	} else if delta.Thinking != "" {
		s.answered = true
		s.emit(event.Event{Kind: event.Reasoning, Partial: true, Text: delta.Thinking})
	}
}

func (s *stream) handleReply(msg *streamMessage) {
	m := &msg.Message
	code := jsonl.As[struct {
		Error string `json:"error"`
	}](msg.line).Error
	if code != "" {
		s.errorState.code = code
		s.emitText(event.Error, m.Content.text())
		return
	}
	if m.Model != syntheticModel {
		s.answered, s.errorState = true, errorState{limit: s.errorState.limit}
		s.usage.addReply(m.ID, m.Usage)
		s.retrying = false
	}
	s.costState.hadSubagents = s.costState.hadSubagents || s.subagent
	if !s.subagent {
		s.result = nil
		if text := m.Content.text(); strings.TrimSpace(text) != "" {
			s.lastText = text
		}
	}
	s.handleAssistant(m.Content)
}

func (s *stream) handleToolResults(msg *streamMessage) {
	for _, b := range msg.Message.Content {
		if b.Type != "tool_result" {
			continue
		}
		if c := s.calls[b.ToolUseID].call; c != nil && c.Kind == event.Edit && b.IsError && strings.Contains(b.Content.text(), toolDisabledText) {
			s.emitDenial(c, b.ToolUseID, "the tool is not available in this run")
		}
		refused := slices.ContainsFunc(msg.Meta, func(m resultMeta) bool { return m.ID == b.ToolUseID && m.NotRun != "" })
		s.decoder.handleToolResult(b, &msg.Detail, b.IsError && refused)
	}
}

// emitDenial reports a call that Claude Code refused by itself. It reports each call only
// once.
func (s *stream) emitDenial(c *call, id, reason string) {
	if c == nil || s.denied[id] {
		return
	}
	s.denied[id] = id != ""
	request := c.request()
	request.Detail = reason
	s.emit(event.Event{Kind: event.Permission, Subagent: c.Subagent, Request: &request, Outcome: event.NotRun})
}

func (s *stream) handleResult(r *result) {
	s.gotPromptResult = s.gotPromptResult || r.Origin.Kind != "task-notification"
	s.result, s.resultIsEarly, s.retrying = r, !s.gotPromptResult, false
	for _, denial := range r.Denials {
		s.emitDenial(newCall(denial.Tool, denial.Input, s.dir), denial.ID, "")
	}
	s.emitResultUsage(r)
}

func (s *stream) emitUsage(tokens event.Tokens) {
	s.emitUsageOn(tokens, event.Basis{Model: s.costState.model, Unpriced: true})
}

// close emits the unfinished calls and the unreported usage after the process has exited.
func (s *stream) close() {
	s.now, s.subagent = time.Now(), false
	s.flush(true)
	s.emitUsage(s.usage.pending())
}

// outcome returns the answer or the failure of the latest result.
func (s *stream) outcome() (string, error) {
	r := s.result
	switch {
	case r.failed():
		return "", s.errorState.failure(r)
	case strings.TrimSpace(r.Text) != "":
		return r.Text, nil
	case s.lastText == "" && !s.answered && !strings.HasPrefix(s.prompt, "/"): // a built-in command has no answer
		return "", &event.Failure{Kind: event.Other, Message: "Claude Code ended without an answer"}
	default:
		return s.lastText, nil
	}
}

// gaveUpEarly reports whether Claude Code stopped in the middle of its work although it
// had retries left. It does that after two seconds of overload.
func (s *stream) gaveUpEarly() bool {
	last := s.errorState.retry
	return s.answered && s.result.failed() && last.Attempt < last.Max && s.errorState.failure(s.result).Kind == event.Overloaded
}
