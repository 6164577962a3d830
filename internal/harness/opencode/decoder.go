package opencode

import (
	"cmp"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness/stored"
	"handoff/internal/plumbing/jsonl"
)

// A record is a message with its parts, or the session's own description.
type record struct {
	Info  info   `json:"info"`
	Parts []part `json:"parts"`
}

type info struct {
	ID   string `json:"id"`
	Time struct {
		Created stored.Time `json:"created"`
	} `json:"time"`

	Dir    string `json:"directory"`
	Title  string `json:"title"`
	Parent string `json:"parentID"` // of a session, the one whose subagent it is
	Revert revert `json:"revert"`

	Role    string `json:"role"`
	Model   string `json:"modelID"`
	Summary isTrue `json:"summary"` // else an object that holds whole files
	Error   struct {
		Name string `json:"name"`
		Data struct {
			Message string `json:"message"`
		} `json:"data"`
	} `json:"error"`
}

// A revert is the point from which the person has undone a session. OpenCode
// keeps the rest until the next prompt, so that it can be redone.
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
	ID        string `json:"id"`
	Type      string `json:"type"`
	Text      string `json:"text"`
	Synthetic bool   `json:"synthetic"`
	Ignored   bool   `json:"ignored"`
	Auto      *bool  `json:"auto"`
	Filename  string `json:"filename"`
	Command   string `json:"command"`
	Prompt    string `json:"prompt"`
	Tool      string `json:"tool"`
	State     state  `json:"state"`
	Time      span   `json:"time"`
}

type span struct {
	Start stored.Time `json:"start"`
	End   stored.Time `json:"end"`
}

type decoder struct {
	*stored.Log
	// subagent reads the work of the session that a task ran in, where it is at hand.
	subagent func(id string)

	delegated bool // another agent wrote the prompts
	revert    revert
	reverted  bool
	trigger   event.Trigger // of the latest compaction asked for
	ownShell  bool          // the next call is the person's own command
}

func newDecoder(log *stored.Log) *decoder {
	return &decoder{Log: log, subagent: func(string) {}, trigger: event.UnknownTrigger}
}

func (d *decoder) End() {}

func (d *decoder) Take(r *record) {
	i := &r.Info
	d.At(i.Time.Created.Time)
	d.reverted = d.reverted || i.ID == d.revert.Message && i.ID != "" && d.revert.Part == ""
	d.Rewound = d.reverted
	switch {
	case i.Role == "user":
		d.user(r.Parts)
	case i.Role == "assistant":
		d.assistant(r)
	case strings.HasPrefix(i.ID, "ses_") && d.ID == "":
		d.ID, d.Dir, d.revert, d.delegated = i.ID, i.Dir, i.Revert, i.Parent != ""
		if !untitled(i.Title) {
			d.Name(i.Title)
		}
	}
	d.reverted = d.reverted || i.ID == d.revert.Message && i.ID != ""
}

func untitled(title string) bool { return strings.HasPrefix(title, "New session - ") }

func (d *decoder) user(parts []part) {
	var typed, attached []string
	d.ownShell = false
	for _, p := range parts {
		switch {
		case p.Type == "compaction" && p.Auto != nil:
			d.trigger = event.Manual
			if *p.Auto {
				d.trigger = event.Auto
			}
		case p.Synthetic || p.Ignored:
			d.ownShell = d.ownShell || p.Text == "The following tool was executed by the user"
		case p.Type == "text":
			typed = append(typed, p.Text)
		case p.Type == "subtask": // a command that runs in a subagent
			typed = append(typed, cmp.Or(p.Prompt, "/"+p.Command))
		case p.Type == "file":
			attached = append(attached, "["+cmp.Or(p.Filename, "file")+"]")
		}
	}
	prompt := cmp.Or(strings.Join(typed, "\n"), strings.Join(attached, " "))
	if d.delegated {
		d.Report(prompt)
	} else {
		d.Say(event.Prompt, prompt)
	}
}

func (d *decoder) assistant(r *record) {
	failure := r.Info.Error
	if r.Info.Summary {
		d.compacted(r)
	} else {
		d.Model = cmp.Or(r.Info.Model, d.Model)
		for _, p := range r.Parts {
			d.Rewound = d.Rewound || p.ID == d.revert.Part && p.ID != ""
			d.work(&p)
		}
	}
	if failure.Name != "MessageAbortedError" {
		d.Say(event.Error, cmp.Or(failure.Data.Message, failure.Name))
	}
}

func (d *decoder) work(p *part) {
	d.At(cmp.Or(p.State.Time.End, p.State.Time.Start, p.Time.Start).Time)
	switch {
	case p.Synthetic || p.Ignored || d.ownShell:
	case p.Type == "text":
		d.Say(event.Message, p.Text)
	case p.Type == "reasoning":
		d.Say(event.Reasoning, p.Text)
	case p.Type == "tool":
		d.call(stored.NewCall(p.Tool, compact(p.State.Input)), &p.State)
	}
}

// compacted takes the summary that answers a request to compact. One that failed
// compacted nothing.
func (d *decoder) compacted(r *record) {
	var summary []string
	for _, p := range r.Parts {
		if p.Type == "text" {
			summary = append(summary, p.Text)
		}
	}
	if r.Info.Error.Name == "" && summary != nil {
		d.Tell(event.Event{Kind: event.Compaction, Trigger: d.trigger, Text: strings.Join(summary, "\n")})
	}
	d.trigger = event.UnknownTrigger
}

// compact takes an export's indentation out of a value.
func compact(value jsonl.Raw) jsonl.Raw {
	_ = value.Compact() // it stays as it is
	return value
}
