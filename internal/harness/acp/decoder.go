package acp

import (
	"slices"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// An update is the `update` of a session/update notification.
type update struct {
	Type      string    `json:"sessionUpdate"`
	MessageID string    `json:"messageId"`
	Content   jsonl.Raw `json:"content"` // one block of a message, or a list for a tool call
	Entries   []todo    `json:"entries"`
	Usage     *usage    `json:"usage"`
	Meta      struct {
		Usage *usage `json:"usage"`
	} `json:"_meta"`
}

type block struct {
	Text string `json:"text"`
}

type todo struct {
	Content string           `json:"content"`
	Status  event.TodoStatus `json:"status"`
}

// A Decoder turns one session's updates into events. It joins the chunks of a
// message and the reports on a tool call, so it holds an event back until that
// is whole. It is not safe for concurrent use.
type Decoder struct {
	Emit func(event.Event)
	// Dir is the session's folder, against which paths are resolved.
	Dir string
	// Live asks for partial events too.
	Live bool

	notices bool // as in agent
	now     time.Time
	kind    event.Kind // of the text that is being joined
	message string     // its id, where the agent gives one
	began   time.Time
	text    strings.Builder
	calls   []*call // those that have not ended
}

// Add decodes an update that was made at a time, which may be zero. It ignores
// the kinds that it does not know, and fails only on what is no update.
func (d *Decoder) Add(raw jsonl.Raw, at time.Time) error {
	var u update
	if err := jsonl.Decode(raw, &u); err != nil {
		return err
	}
	d.now = at
	switch u.Type {
	case "user_message_chunk":
		d.chunk(event.Prompt, u)
	case "agent_message_chunk":
		d.chunk(event.Message, u)
		d.spend(u.Meta.Usage) // Qwen Code
	case "agent_thought_chunk":
		d.chunk(event.Reasoning, u)
	case "tool_call", "tool_call_update":
		d.report(jsonl.As[report](raw))
	case "plan":
		d.endText()
		d.plan(u.Entries)
	case "auto_compact_completed": // Grok
		d.endText()
		d.emit(event.Event{Kind: event.Compaction, Trigger: event.Auto})
	case "turn_completed": // Grok
		d.endText()
		d.spend(u.Usage)
	}
	return nil
}

// Flush emits all that is held back. A call that has not ended is of unknown
// outcome, unless it was refused.
func (d *Decoder) Flush() {
	d.endText()
	for len(d.calls) > 0 {
		d.end(d.calls[0])
	}
}

func (d *Decoder) emit(e event.Event) {
	if e.Time.IsZero() {
		e.Time = d.now
	}
	if d.Live || !e.Partial {
		d.Emit(e)
	}
}

func (d *Decoder) chunk(kind event.Kind, u update) {
	piece := jsonl.As[block](u.Content).Text
	switch notice := d.notices && kind == event.Message && d.kind != kind; {
	case piece == "", notice && strings.HasPrefix(piece, "Info: "):
		return
	case notice && strings.HasPrefix(piece, "Warning: "):
		d.emit(event.Event{Kind: event.Error, Text: piece})
		return
	}
	if kind != d.kind || u.MessageID != d.message {
		d.endText()
		d.kind, d.message, d.began = kind, u.MessageID, d.now
	}
	d.text.WriteString(piece)
	if kind != event.Prompt {
		d.emit(event.Event{Kind: kind, Partial: true, Text: piece})
	}
}

func (d *Decoder) endText() {
	if whole := d.text.String(); strings.TrimSpace(whole) != "" {
		d.emit(event.Event{Kind: d.kind, Time: d.began, Text: whole})
	}
	d.kind = ""
	d.text.Reset()
}

func (d *Decoder) plan(list []todo) {
	e := event.Event{Kind: event.Plan}
	for _, item := range list {
		if item.Status != "cancelled" {
			e.Todos = append(e.Todos, event.Todo{Text: item.Content, Status: item.Status})
		}
	}
	d.emit(e)
}

func (d *Decoder) spend(u *usage) {
	if u != nil {
		d.endText()
		d.emit(event.Event{Kind: event.Usage, Usage: new(u.tokens())})
	}
}

// open returns the call that r is about, with r added to it.
func (d *Decoder) open(r report) *call {
	i := slices.IndexFunc(d.calls, func(c *call) bool { return c.ID == r.ID })
	if i < 0 {
		d.endText()
		i, d.calls = len(d.calls), append(d.calls, &call{dir: d.Dir})
	}
	d.calls[i].add(r)
	return d.calls[i]
}

func (d *Decoder) report(r report) {
	c := d.open(r)
	switch {
	case c.Status == "completed" || c.Status == "failed":
		d.end(c)
	case !c.shown && (c.Status == "in_progress" || c.command() != ""):
		// Until then, an agent may know no more than the tool's name.
		c.shown = true
		if e := c.event(); e.Kind != event.Edit {
			e.Partial = true
			d.emit(e)
		}
	}
}

func (d *Decoder) end(c *call) {
	d.calls = slices.DeleteFunc(d.calls, func(other *call) bool { return other == c })
	for _, e := range c.events() {
		d.emit(e)
	}
	if list := member[[]todo](member[jsonl.Raw](c.RawOutput, "metadata"), "todos"); list != nil { // OpenCode
		d.plan(list)
	}
}

// A usage counts tokens. Agents differ on whether input includes the cache and
// output includes reasoning, which only the total tells.
type usage struct {
	Input      int64 `json:"inputTokens"`
	Output     int64 `json:"outputTokens"`
	Total      int64 `json:"totalTokens"`
	CacheRead  int64 `json:"cachedReadTokens"`
	CacheWrite int64 `json:"cachedWriteTokens"`
	Thought    int64 `json:"thoughtTokens"`
	Reasoning  int64 `json:"reasoningTokens"` // Grok's name for Thought
}

func (u usage) tokens() event.Tokens {
	t := event.Tokens{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Reasoning: max(u.Thought, u.Reasoning)}
	cached, apart := t.CacheRead+t.CacheWrite, u.Total-u.Input-u.Output
	if apart == t.Reasoning || apart == t.Reasoning+cached {
		t.Output += t.Reasoning
		apart -= t.Reasoning
	}
	if apart < cached && t.Input >= cached {
		t.Input -= cached
	}
	return t
}
