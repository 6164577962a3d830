package copilot

import (
	"cmp"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness/transcript"
	"handoff/internal/plumbing/jsonl"
)

type record struct {
	Type  string          `json:"type"`
	Time  transcript.Time `json:"timestamp"`
	Agent string          `json:"agentId"` // set for a subagent
	Data  *data           `json:"data"`
}

// data holds the fields that we read, of every type of record.
type data struct {
	Session string `json:"sessionId"`
	Context struct {
		Dir string `json:"cwd"`
	} `json:"context"`
	Model    string `json:"model"`
	NewModel string `json:"newModel"`

	Content   string `json:"content"`
	Source    string `json:"source"`
	Autopilot bool   `json:"isAutopilotContinuation"`
	Reasoning string `json:"reasoningText"`
	Message   string `json:"message"`
	Summary   string `json:"summaryContent"`
	Trigger   string `json:"trigger"`

	Call       string    `json:"toolCallId"`
	ParentCall string    `json:"parentToolCallId"` // set for a subagent
	Tool       string    `json:"toolName"`
	Arguments  jsonl.Raw `json:"arguments"`
	Success    bool      `json:"success"`
	Result     struct {
		Content  string `json:"content"`
		Details  string `json:"detailedContent"`
		Feedback string `json:"feedback"`
	} `json:"result"`
	Error struct {
		Message string `json:"message"`
		Code    string `json:"code"`
	} `json:"error"`
	Shell struct {
		ExitCode *int `json:"exitCode"`
	} `json:"shellExecution"`
	Edits []struct {
		Path string `json:"path"`
	} `json:"fileEdits"`
}

type decoder struct {
	*transcript.Emitter
	running []*backgroundCommand
	// pendingError is the latest error. It is told late, so that if it ended the session
	// it follows the plan and todos, which would read as work that got past it.
	pendingError *event.Event
}

func (d *decoder) Decode(r *record) {
	p := r.Data
	if p == nil {
		return
	}
	if kind, _, _ := strings.Cut(r.Type, "."); kind == "user" || kind == "assistant" && !strings.HasPrefix(r.Type, "assistant.turn_") || kind == "tool" {
		d.flushError()
	}
	d.SetTime(r.Time.Time)
	d.Subagent = r.Agent != "" || p.ParentCall != ""
	switch r.Type {
	case "tool.execution_start":
		d.AddCall(p.Call, newCall(p.Tool, p.Arguments))
	case "tool.execution_complete":
		if c := d.Emitter.RemoveCall(p.Call); c != nil {
			d.finishCall(c, p)
		}
	case "permission.completed":
		d.EmitReply(p.Result.Feedback)
	default:
		if !d.Subagent {
			d.decodeConversation(r.Type, p, r.Time)
		}
	}
}

// decodeConversation takes the main agent's records other than tool calls.
func (d *decoder) decodeConversation(kind string, p *data, at transcript.Time) {
	switch kind {
	case "session.start":
		d.ID, d.Dir = cmp.Or(p.Session, sessionIDFromPath(d.Path)), cmp.Or(p.Context.Dir, d.Dir)
	case "session.model_change":
		d.Model = cmp.Or(p.NewModel, d.Model)
	case "user.message":
		d.ID = cmp.Or(d.ID, sessionIDFromPath(d.Path))
		// Skills, schedules and the harness's own nudges name their source.
		if cmp.Or(p.Source, "user") == "user" && !p.Autopilot && !strings.HasPrefix(p.Content, "<system_notification>") {
			d.EmitText(event.Prompt, p.Content)
		}
	case "assistant.message":
		d.Model = cmp.Or(p.Model, d.Model)
		d.EmitText(event.Reasoning, p.Reasoning)
		d.EmitText(event.Message, p.Content)
	case "session.compaction_complete":
		if p.Success {
			d.Emit(event.Event{Kind: event.Compaction, Trigger: parseTrigger(p.Trigger), Text: p.Summary})
		}
	case "session.error":
		d.flushError()
		d.pendingError = &event.Event{Kind: event.Error, Time: at.Time, Text: p.Message}
	case "abort", "session.resume":
		d.FlushCalls()
	}
}

func (d *decoder) flushError() {
	if e := d.pendingError; e != nil {
		d.pendingError, d.Subagent = nil, false
		d.Emit(*e)
	}
}

func parseTrigger(s string) event.Trigger {
	switch s {
	case "":
		return event.UnknownTrigger
	case "manual":
		return event.Manual
	}
	return event.Auto
}
