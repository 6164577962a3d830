package opencode

import (
	"cmp"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness/transcript"
	"handoff/internal/plumbing/jsonl"
)

// A record is a message with its parts, or the session's metadata.
type record struct {
	Info  info   `json:"info"`
	Parts []part `json:"parts"`
}

type info struct {
	ID   string `json:"id"`
	Time struct {
		Created transcript.Time `json:"created"`
	} `json:"time"`

	Dir    string `json:"directory"`
	Title  string `json:"title"`
	Parent string `json:"parentID"` // for a subagent's session, the parent session
	Revert revert `json:"revert"`

	Role    string `json:"role"`
	Model   string `json:"modelID"`
	Summary isTrue `json:"summary"` // true for a compaction's summary; otherwise it may be an object that holds whole files
	Error   struct {
		Name string `json:"name"`
		Data struct {
			Message string `json:"message"`
		} `json:"data"`
	} `json:"error"`
	Tokens usage   `json:"tokens"`
	Cost   float64 `json:"cost"`
}

// A revert marks the first message or part that the user has undone. OpenCode keeps
// the undone messages until the next prompt, so that the user can redo them.
type revert struct {
	Message string `json:"messageID"`
	Part    string `json:"partID"`
}

type isTrue bool

func (b *isTrue) UnmarshalJSON(data []byte) error {
	*b = string(data) == "true"
	return nil
}

type part struct {
	ID        string    `json:"id"`
	Type      string    `json:"type"`
	Text      string    `json:"text"`
	Synthetic bool      `json:"synthetic"`
	Ignored   bool      `json:"ignored"`
	Auto      *bool     `json:"auto"`
	Filename  string    `json:"filename"`
	Command   string    `json:"command"`
	Prompt    string    `json:"prompt"`
	Tool      string    `json:"tool"`
	State     toolState `json:"state"`
	Time      timeRange `json:"time"`
}

type timeRange struct {
	Start transcript.Time `json:"start"`
	End   transcript.Time `json:"end"`
}

type decoder struct {
	*transcript.Emitter
	// readSubagent emits the work of the session in which a task ran. It does nothing for
	// an export, which does not include that session.
	readSubagent func(id string)

	isSubagent bool // another agent wrote the prompts
	revert     revert
	reverted   bool
	trigger    event.Trigger // of the latest compaction request
	userShell  bool          // the next call is a shell command that the user typed
}

func newDecoder(em *transcript.Emitter) *decoder {
	return &decoder{Emitter: em, readSubagent: func(string) {}, trigger: event.UnknownTrigger}
}

func (d *decoder) Finish() {}

func (d *decoder) Decode(r *record) {
	i := &r.Info
	d.SetTime(i.Time.Created.Time)
	d.reverted = d.reverted || i.ID == d.revert.Message && i.ID != "" && d.revert.Part == ""
	d.Rewound = d.reverted
	switch {
	case i.Role == "user":
		d.decodeUser(r.Parts)
	case i.Role == "assistant":
		d.emitResponse(i)
		d.decodeAssistant(r)
	case strings.HasPrefix(i.ID, "ses_") && d.ID == "":
		d.ID, d.Dir, d.revert, d.isSubagent = i.ID, i.Dir, i.Revert, i.Parent != ""
		if !isDefaultTitle(i.Title) {
			d.SetTitle(i.Title)
		}
	}
	d.reverted = d.reverted || i.ID == d.revert.Message && i.ID != ""
}

func isDefaultTitle(title string) bool { return strings.HasPrefix(title, "New session - ") }

func (d *decoder) decodeUser(parts []part) {
	var typed, attached []string
	d.userShell = false
	for _, p := range parts {
		switch {
		case p.Type == "compaction" && p.Auto != nil:
			d.trigger = event.Manual
			if *p.Auto {
				d.trigger = event.Auto
			}
		case p.Synthetic || p.Ignored:
			d.userShell = d.userShell || p.Text == "The following tool was executed by the user"
		case p.Type == "text":
			typed = append(typed, p.Text)
		case p.Type == "subtask": // a command that runs in a subagent
			typed = append(typed, cmp.Or(p.Prompt, "/"+p.Command))
		case p.Type == "file":
			attached = append(attached, "["+cmp.Or(p.Filename, "file")+"]")
		}
	}
	prompt := cmp.Or(strings.Join(typed, "\n"), strings.Join(attached, " "))
	if d.isSubagent {
		d.EmitSubagentPrompt(prompt)
	} else {
		d.EmitText(event.Prompt, prompt)
	}
}

func (d *decoder) decodeAssistant(r *record) {
	failure := r.Info.Error
	if r.Info.Summary {
		d.decodeCompaction(r)
	} else {
		d.Model = cmp.Or(r.Info.Model, d.Model)
		for _, p := range r.Parts {
			d.Rewound = d.Rewound || p.ID == d.revert.Part && p.ID != ""
			d.decodePart(&p)
		}
	}
	if failure.Name != "MessageAbortedError" {
		d.EmitText(event.Error, cmp.Or(failure.Data.Message, failure.Name))
	}
}

func (d *decoder) decodePart(p *part) {
	d.SetTime(cmp.Or(p.State.Time.End, p.State.Time.Start, p.Time.Start).Time)
	switch {
	case p.Synthetic || p.Ignored || d.userShell:
	case p.Type == "text":
		d.EmitText(event.Message, p.Text)
	case p.Type == "reasoning":
		d.EmitText(event.Reasoning, p.Text)
	case p.Type == "tool":
		d.decodeCall(transcript.NewCall(p.Tool, compact(p.State.Input)), &p.State)
	}
}

// decodeCompaction handles the summary that answers a compaction request. If the
// request failed, nothing was compacted and nothing is emitted.
func (d *decoder) decodeCompaction(r *record) {
	var summary []string
	for _, p := range r.Parts {
		if p.Type == "text" {
			summary = append(summary, p.Text)
		}
	}
	if r.Info.Error.Name == "" && summary != nil {
		d.Emit(event.Event{Kind: event.Compaction, Trigger: d.trigger, Text: strings.Join(summary, "\n")})
	}
	d.trigger = event.UnknownTrigger
}

// compact removes the indentation that an export adds to a value.
func compact(value jsonl.Raw) jsonl.Raw {
	_ = value.Compact() // on error the value is unchanged
	return value
}
