package grok

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/acp"
	"handoff/internal/harness/transcript"
	"handoff/internal/plumbing/jsonl"
)

type record struct {
	Time   transcript.Time `json:"timestamp"` // in whole seconds
	Params struct {
		Session string    `json:"sessionId"`
		Update  jsonl.Raw `json:"update"`
		Meta    struct {
			Time transcript.Time `json:"agentTimestampMs"`
		} `json:"_meta"`
	} `json:"params"`
}

// An update holds the fields that Grok adds to an ACP update.
type update struct {
	Type    string    `json:"sessionUpdate"`
	Status  string    `json:"status"`
	Content jsonl.Raw `json:"content"`
	Meta    struct {
		Model  string `json:"modelId"`
		Prompt *int   `json:"promptIndex"`
		Host   bool   `json:"hostTurn"` // a built-in command, or Grok's answer to one
	} `json:"_meta"`
	RewindTo int       `json:"target_prompt_index"`
	Stop     string    `json:"stop_reason"`
	Result   string    `json:"agent_result"`
	Child    string    `json:"child_session_id"`
	Report   string    `json:"output"`
	Goal     string    `json:"objective"`
	Usage    turnUsage `json:"usage"`
}

type block struct {
	Text string `json:"text"`
	Meta struct {
		Shell string `json:"bash_command"` // a shell command that the user typed
	} `json:"_meta"`
}

// A turn holds a prompt's index and the position of its first record. Indexes are
// reused after a rewind.
type turn struct{ index, position int }

type decoder struct {
	*transcript.Emitter
	updates acp.Decoder
	summary summary

	turns          []turn // the turns that have not been rewound so far
	bufferRewound  bool   // the events buffered in updates come from rewound records
	refused        bool   // the current record ends a call that never ran
	autoCompacting bool   // an automatic compaction is in progress
	nested         bool   // this session is being read as a subagent of another
}

func newDecoder(em *transcript.Emitter, nested bool) *decoder {
	d := &decoder{Emitter: em, nested: nested, summary: readSummary(em.Path)}
	d.Dir, d.Hidden = cmp.Or(d.summary.Info.Dir, d.Dir), strings.HasPrefix(d.summary.Kind, "subagent")
	d.Scripted = d.summary.Kind == "headless"
	d.updates = acp.Decoder{Emit: d.handleEvent, Dir: d.Dir}
	return d
}

func (d *decoder) Finish() {
	d.flush()
	d.SetTitle(d.summary.Title)
	d.Model = cmp.Or(d.summary.Model, d.Model)
}

// flush emits the events buffered in d.updates. They are treated as rewound if their
// own records were, whatever the state of the current record.
func (d *decoder) flush() {
	current := d.Rewound
	d.Rewound = d.bufferRewound
	d.updates.Flush()
	d.Rewound, d.bufferRewound = current, current
}

func (d *decoder) handleEvent(e event.Event) {
	if d.refused && e.Outcome == event.Failed {
		e.Outcome = event.NotRun
	}
	switch {
	case e.Kind == event.Usage:
	case e.Kind == event.Prompt && d.Hidden: // another agent wrote it
		d.EmitSubagentPrompt(e.Text)
	default:
		d.Emit(e)
	}
}

func (d *decoder) Decode(r *record) {
	u, at := jsonl.As[update](r.Params.Update), cmp.Or(r.Params.Meta.Time, r.Time).Time
	if u.Type == "" || d.ID == "" && at.IsZero() { // plain ACP messages have no timestamp, so this is not Grok's transcript
		return
	}
	if d.Rewound != d.bufferRewound {
		d.flush()
	}
	d.SetTime(at)
	// A fork begins with a copy of its parent's records.
	d.ID, d.Model = cmp.Or(d.summary.Info.ID, r.Params.Session, d.ID), cmp.Or(u.Meta.Model, d.Model)
	d.refused = u.Status == "failed" && wasRefused(u.Content)
	if d.decodeGrokUpdate(&u) {
		return
	}
	if d.updates.Add(r.Params.Update, at) != nil {
		d.Skipped++
	}
}

// decodeGrokUpdate handles the Grok-specific part of an update. It returns true if the
// update must not be passed to the ACP decoder.
func (d *decoder) decodeGrokUpdate(u *update) bool {
	switch u.Type {
	case "user_message_chunk":
		d.startTurn(u.Meta.Prompt)
		typed := jsonl.As[block](u.Content)
		if strings.HasPrefix(typed.Text, "/goal ") && d.HasGoal() {
			return true // each goal has a record of its own, which may come first
		}
		if u.Meta.Host {
			d.flush()
			d.EmitText(event.Prompt, harness.CommandRequest(typed.Text))
		}
		return u.Meta.Host || typed.Meta.Shell != ""
	case "goal_updated":
		d.flush()
		d.EmitGoal(u.Goal)
	case "rewind_marker":
		for len(d.turns) > 0 && d.turns[len(d.turns)-1].index >= u.RewindTo {
			last := d.turns[len(d.turns)-1]
			d.MarkRewound(last.position, d.Position())
			d.turns = d.turns[:len(d.turns)-1]
		}
	case "auto_compact_started", "auto_compact_failed", "auto_compact_cancelled":
		d.autoCompacting = u.Type == "auto_compact_started"
	case "auto_compact_completed": // /compact also sends this, without auto_compact_started
		e := event.Event{Kind: event.Compaction, Trigger: event.Manual}
		d.flush()
		if d.autoCompacting {
			e.Trigger, d.autoCompacting = event.Auto, false
		}
		d.Emit(e)
	case "turn_completed":
		d.flush()
		d.emitResponses(u.Usage)
		if u.Stop == "error" || u.Stop == "rate_limit" {
			d.EmitText(event.Error, cmp.Or(u.Result, u.Stop))
		}
	case "subagent_finished":
		d.readSubagent(u.Child)
		d.EmitSubagentMessage(u.Report)
	default:
		return u.Meta.Host
	}
	return true
}

// startTurn records the start of a turn. A prompt may arrive in several chunks with
// the same index.
func (d *decoder) startTurn(index *int) {
	if n := len(d.turns); index != nil && (n == 0 || d.turns[n-1].index != *index) {
		d.flush()
		d.turns = append(d.turns, turn{*index, d.Position()})
	}
}

// readSubagent emits the work of a subagent whose session is stored next to this one.
// A subagent with its own working folder is stored elsewhere and is skipped: it edited
// only that folder.
func (d *decoder) readSubagent(id string) {
	if d.MetadataOnly || d.nested || !filepath.IsLocal(id) {
		return
	}
	child := harness.Session{Path: filepath.Join(d.Path, "..", "..", id, transcriptName)}
	if _, err := os.Stat(child.Path); err != nil {
		return
	}
	format := transcripts()
	format.NewDecoder = func(em *transcript.Emitter) transcript.Decoder[record] { return newDecoder(em, true) }
	skipped, err := format.Read(d.Context(), &child, d.EmitSubagentEvent)
	d.Skipped += skipped
	if err != nil {
		d.Skipped++
	}
}

// wasRefused reports whether a failed call's content says that it never ran.
func wasRefused(content jsonl.Raw) bool {
	for _, part := range jsonl.As[[]struct {
		Block block `json:"content"`
	}](content) {
		message := part.Block.Text
		if strings.HasPrefix(message, "User rejected") || strings.HasPrefix(message, "User cancelled") ||
			strings.HasPrefix(message, "Tool `") && strings.Contains(message, "` was not executed") {
			return true
		}
	}
	return false
}
