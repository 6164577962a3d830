// Package qwen reads the sessions of Qwen Code.
//
// A transcript is a chain of records, in which each record names its parent. Qwen Code
// is a fork of Gemini CLI, and has the same messages and tools. A rewind is a record
// whose parent is the last record to keep.
package qwen

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/gemini"
	"handoff/internal/harness/transcript"
	"handoff/internal/plumbing/jsonl"
)

// Transcripts returns the reader of Qwen Code's sessions.
func Transcripts() harness.TranscriptReader {
	return transcript.Format[record]{Harness: "qwen", Paths: paths, RewindMarker: `"rewind"`, NewDecoder: func(em *transcript.Emitter) transcript.Decoder[record] {
		return &decoder{Emitter: em, positions: map[string]int{"": 0}}
	}}
}

func paths(env harness.Env, id string) []string {
	home := cmp.Or(env("QWEN_RUNTIME_DIR"), env("QWEN_HOME"), env.UserHome(".qwen"))
	all := harness.Glob(home, "projects/*/chats/*.jsonl", "tmp/*/chats/*.jsonl")
	return slices.DeleteFunc(all, func(path string) bool { return id != "" && filepath.Base(path) != id+".jsonl" })
}

type record struct {
	UUID       string          `json:"uuid"`
	Parent     string          `json:"parentUuid"`
	Session    string          `json:"sessionId"`
	Time       transcript.Time `json:"timestamp"`
	Dir        string          `json:"cwd"`
	Type       string          `json:"type"`
	Subtype    string          `json:"subtype"`
	Provenance string          `json:"provenance"`
	Sidechain  bool            `json:"isSidechain"`
	Model      string          `json:"model"`
	Message    content         `json:"message"`
	Result     struct {
		Call      string    `json:"callId"`
		Status    string    `json:"status"`
		Execution string    `json:"executionStatus"`
		Display   jsonl.Raw `json:"resultDisplay"`
	} `json:"toolCallResult"`
	Payload payload      `json:"systemPayload"`
	Usage   gemini.Usage `json:"usageMetadata"`
}

type content struct {
	Parts gemini.Parts `json:"parts"`
}

type payload struct {
	DisplayText string `json:"displayText"`
	Title       string `json:"customTitle"`
	Command     string `json:"rawCommand"`
	Phase       string `json:"phase"` // of a command
	Snapshot    struct {
		Goal struct {
			Objective string `json:"objective"`
		} `json:"goal"`
	} `json:"snapshot"`
	History []content `json:"compressedHistory"`
	Info    struct {
		Status  int    `json:"compressionStatus"`
		Trigger string `json:"triggerReason"`
	} `json:"info"`
	Telemetry struct {
		Name     string `json:"event.name"`
		Error    string `json:"error_message"`
		Prompt   string `json:"prompt_id"`
		Subagent string `json:"subagent_name"`
	} `json:"uiEvent"`
}

type decoder struct {
	*transcript.Emitter
	positions     map[string]int // by uuid
	hasMainRecord bool           // some record is not a subagent's
	request       string         // a command such as "/plan TEXT" that the next prompt may repeat
}

func (d *decoder) Finish() { d.Hidden = !d.hasMainRecord }

func (d *decoder) Decode(r *record) {
	if _, replayed := d.positions[r.UUID]; replayed {
		return
	}
	d.positions[r.UUID] = d.Position()
	d.SetTime(r.Time.Time)
	if r.Message.Parts != nil || d.ID != "" {
		d.ID = cmp.Or(r.Session, d.ID)
	}
	// In a subagent's own file, every record is a sidechain. Such a file is read as a
	// separate session.
	d.hasMainRecord = d.hasMainRecord || !r.Sidechain
	d.Subagent = r.Sidechain && d.hasMainRecord
	if !d.Subagent {
		d.SetDir(r.Dir)
	}
	switch r.Type {
	case "user":
		d.decodeUser(r)
	case "assistant":
		d.EmitResponse(r.UUID, r.Model, r.Usage.Tokens())
		d.decodeAssistant(r)
	case "tool_result":
		d.decodeResults(r)
	case "system":
		d.decodeSystem(r)
	}
}

func (d *decoder) decodeUser(r *record) {
	byUser := r.Subtype == "" || r.Subtype == "mid_turn_user_message"
	if !byUser || r.Sidechain || cmp.Or(r.Provenance, "real_user") != "real_user" {
		return
	}
	prompt := cmp.Or(r.Payload.DisplayText, r.Message.Parts.UserText())
	if strings.HasPrefix(prompt+" ", "/goal ") {
		prompt = harness.CommandRequest(prompt)
	}
	if !strings.HasSuffix(d.request, prompt) {
		d.EmitText(event.Prompt, prompt)
	}
	d.request = ""
}

func (d *decoder) decodeAssistant(r *record) {
	parts := r.Message.Parts
	if !d.Subagent {
		d.FlushCalls()
		d.Model, d.request = cmp.Or(r.Model, d.Model), ""
		for _, part := range parts {
			if part.Thought {
				d.EmitText(event.Reasoning, part.Text)
			}
		}
		d.EmitText(event.Message, parts.Text())
	}
	for _, part := range parts {
		if part.Call != nil {
			gemini.StartCall(d.Emitter, *part.Call)
		}
	}
}

func (d *decoder) decodeResults(r *record) {
	for _, part := range r.Message.Parts {
		if part.Response == nil {
			continue
		}
		id, result := cmp.Or(part.Response.ID, r.Result.Call), gemini.Result{Parts: gemini.Parts{part}}
		if cmp.Or(r.Result.Call, id) == id {
			result.Status, result.Display = r.Result.Status, r.Result.Display
			if r.Result.Execution == "not_started" {
				result.Status = "cancelled"
			}
		}
		gemini.FinishCall(d.Emitter, id, result)
	}
}

func (d *decoder) decodeSystem(r *record) {
	p := &r.Payload
	switch r.Subtype {
	case "rewind":
		if kept, known := d.positions[r.Parent]; known {
			d.MarkRewound(kept+1, d.Position())
		}
	case "slash_command":
		// A goal has a record of its own, which may come first.
		if p.Phase == "invocation" && (!strings.HasPrefix(p.Command, "/goal") || !d.HasGoal()) {
			d.request = harness.CommandRequest(p.Command)
			d.EmitText(event.Prompt, d.request)
		}
	case "goal_state":
		d.EmitGoal(p.Snapshot.Goal.Objective)
	case "custom_title":
		d.SetTitle(p.Title)
	case "chat_compression":
		d.decodeCompaction(p)
	case "ui_telemetry":
		// Ignore errors of background requests, such as generating a title. Their prompt id
		// lacks the "########" that precedes a prompt's number.
		if t := p.Telemetry; strings.HasSuffix(t.Name, ".api_error") && t.Subagent == "" && strings.Contains(t.Prompt, "########") {
			d.EmitText(event.Error, t.Error)
		}
	}
}

func (d *decoder) decodeCompaction(p *payload) {
	const compressed = 1
	if cmp.Or(p.Info.Status, compressed) != compressed {
		return
	}
	e := event.Event{Kind: event.Compaction, Trigger: event.Auto}
	switch p.Info.Trigger {
	case "":
		e.Trigger = event.UnknownTrigger
	case "manual":
		e.Trigger = event.Manual
	}
	if len(p.History) > 0 {
		e.Text, _ = gemini.CompactionSummary(p.History[0].Parts.Text())
	}
	d.Emit(e)
}
