// Package qwen reads the sessions of Qwen Code.
//
// A transcript is a chain of records, each of which names its parent. Their
// messages and tools are those of Gemini CLI, of which Qwen Code is a fork. A
// rewind is a record whose parent is the last one that it keeps.
package qwen

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/gemini"
	"handoff/internal/harness/stored"
	"handoff/internal/plumbing/jsonl"
)

// Transcripts returns the reader of Qwen Code's sessions.
func Transcripts() harness.TranscriptReader {
	return stored.Format[record]{Harness: "qwen", Paths: paths, Rewind: `"rewind"`, Decoder: func(log *stored.Log) stored.Decoder[record] {
		return &decoder{Log: log, positions: map[string]int{"": 0}}
	}}
}

func paths(env harness.Env, id string) []string {
	home := cmp.Or(env("QWEN_RUNTIME_DIR"), env("QWEN_HOME"), env.UserHome(".qwen"))
	all := harness.Glob(home, "projects/*/chats/*.jsonl", "tmp/*/chats/*.jsonl")
	return slices.DeleteFunc(all, func(path string) bool { return id != "" && filepath.Base(path) != id+".jsonl" })
}

type record struct {
	UUID       string      `json:"uuid"`
	Parent     string      `json:"parentUuid"`
	Session    string      `json:"sessionId"`
	Time       stored.Time `json:"timestamp"`
	Dir        string      `json:"cwd"`
	Type       string      `json:"type"`
	Subtype    string      `json:"subtype"`
	Provenance string      `json:"provenance"`
	Sidechain  bool        `json:"isSidechain"`
	Model      string      `json:"model"`
	Message    content     `json:"message"`
	Result     struct {
		Call      string    `json:"callId"`
		Status    string    `json:"status"`
		Execution string    `json:"executionStatus"`
		Display   jsonl.Raw `json:"resultDisplay"`
	} `json:"toolCallResult"`
	Payload payload `json:"systemPayload"`
}

type content struct {
	Parts gemini.Parts `json:"parts"`
}

type payload struct {
	Typed   string    `json:"displayText"`
	Title   string    `json:"customTitle"`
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
	*stored.Log
	positions map[string]int // by uuid
	main      bool           // some record is not a subagent's
}

func (d *decoder) End() { d.Unlisted = !d.main }

func (d *decoder) Take(r *record) {
	if _, replayed := d.positions[r.UUID]; replayed {
		return
	}
	d.positions[r.UUID] = d.Position()
	d.At(r.Time.Time)
	if r.Message.Parts != nil || d.ID != "" {
		d.ID = cmp.Or(r.Session, d.ID)
	}
	// A subagent's own file is all sidechain, and reads as a session of its own.
	d.Dir, d.main = cmp.Or(d.Dir, r.Dir), d.main || !r.Sidechain
	d.Subagent = r.Sidechain && d.main
	switch r.Type {
	case "user":
		d.user(r)
	case "assistant":
		d.assistant(r)
	case "tool_result":
		d.results(r)
	case "system":
		d.system(r)
	}
}

func (d *decoder) user(r *record) {
	byPerson := r.Subtype == "" || r.Subtype == "mid_turn_user_message"
	if byPerson && !r.Sidechain && cmp.Or(r.Provenance, "real_user") == "real_user" {
		d.Say(event.Prompt, cmp.Or(r.Payload.Typed, r.Message.Parts.Typed()))
	}
}

func (d *decoder) assistant(r *record) {
	parts := r.Message.Parts
	if !d.Subagent {
		d.Abandon()
		d.Model = cmp.Or(r.Model, d.Model)
		for _, part := range parts {
			if part.Thought {
				d.Say(event.Reasoning, part.Text)
			}
		}
		d.Say(event.Message, parts.Text())
	}
	for _, part := range parts {
		if part.Call != nil {
			gemini.Begin(d.Log, *part.Call)
		}
	}
}

func (d *decoder) results(r *record) {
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
		gemini.End(d.Log, id, result)
	}
}

func (d *decoder) system(r *record) {
	p := &r.Payload
	switch r.Subtype {
	case "rewind":
		if kept, known := d.positions[r.Parent]; known {
			d.Undo(kept+1, d.Position())
		}
	case "custom_title":
		d.Name(p.Title)
	case "chat_compression":
		d.compacted(p)
	case "ui_telemetry":
		// Side requests, as for a title, belong to no numbered prompt.
		if t := p.Telemetry; strings.HasSuffix(t.Name, ".api_error") && t.Subagent == "" && strings.Contains(t.Prompt, "########") {
			d.Say(event.Error, t.Error)
		}
	}
}

func (d *decoder) compacted(p *payload) {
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
		e.Text, _ = gemini.Snapshot(p.History[0].Parts.Text())
	}
	d.Tell(e)
}
