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

// A Decoder turns one session's updates into events. It joins the chunks of a message and
// the updates of a tool call, so it emits an event only when the event is complete. It is
// not safe for concurrent use.
type Decoder struct {
	Emit func(event.Event)
	// Dir is the session's folder, against which paths are resolved.
	Dir string
	// Live makes the decoder emit partial events too.
	Live bool

	inlineNotices bool // as in agent
	now           time.Time
	kind          event.Kind // of the text that is being joined
	messageID     string     // its id, where the agent gives one
	textStart     time.Time
	text          strings.Builder
	calls         []*call // those that have not ended
}

// Add decodes an update made at the given time, which may be zero. It ignores unknown
// kinds of update, and fails only if raw is not a valid update.
func (d *Decoder) Add(raw jsonl.Raw, at time.Time) error {
	var u update
	if err := jsonl.Decode(raw, &u); err != nil {
		return err
	}
	d.now = at
	switch u.Type {
	case "user_message_chunk":
		d.addChunk(event.Prompt, u)
	case "agent_message_chunk":
		d.addChunk(event.Message, u)
		d.emitUsage(u.Meta.Usage) // Qwen Code
	case "agent_thought_chunk":
		d.addChunk(event.Reasoning, u)
	case "tool_call", "tool_call_update":
		d.handleCallUpdate(jsonl.As[callUpdate](raw))
	case "plan":
		d.flushText()
		d.emitPlan(u.Entries)
	case "auto_compact_completed": // Grok
		d.flushText()
		d.emit(event.Event{Kind: event.Compaction, Trigger: event.Auto})
	case "turn_completed": // Grok
		d.flushText()
		d.emitUsage(u.Usage)
	}
	return nil
}

// Flush emits all pending events. A call that has not ended gets an unknown outcome,
// unless it was refused.
func (d *Decoder) Flush() {
	d.flushText()
	for len(d.calls) > 0 {
		d.finishCall(d.calls[0])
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

func (d *Decoder) addChunk(kind event.Kind, u update) {
	piece := jsonl.As[block](u.Content).Text
	switch notice := d.inlineNotices && kind == event.Message && d.kind != kind; {
	case piece == "", notice && strings.HasPrefix(piece, "Info: "):
		return
	case notice && strings.HasPrefix(piece, "Warning: "):
		d.emit(event.Event{Kind: event.Error, Text: piece})
		return
	}
	if kind != d.kind || u.MessageID != d.messageID {
		d.flushText()
		d.kind, d.messageID, d.textStart = kind, u.MessageID, d.now
	}
	d.text.WriteString(piece)
	if kind != event.Prompt {
		d.emit(event.Event{Kind: kind, Partial: true, Text: piece})
	}
}

func (d *Decoder) flushText() {
	if whole := d.text.String(); strings.TrimSpace(whole) != "" {
		d.emit(event.Event{Kind: d.kind, Time: d.textStart, Text: whole})
	}
	d.kind = ""
	d.text.Reset()
}

func (d *Decoder) emitPlan(list []todo) {
	e := event.Event{Kind: event.Plan}
	for _, item := range list {
		if item.Status != "cancelled" {
			e.Todos = append(e.Todos, event.Todo{Text: item.Content, Status: item.Status})
		}
	}
	d.emit(e)
}

func (d *Decoder) emitUsage(u *usage) {
	if u != nil {
		d.flushText()
		d.emit(event.Event{Kind: event.Usage, Usage: new(u.tokens())})
	}
}

// mergeCall merges r into the call with the same id, or into a new call, and returns that
// call.
func (d *Decoder) mergeCall(r callUpdate) *call {
	i := slices.IndexFunc(d.calls, func(c *call) bool { return c.ID == r.ID })
	if i < 0 {
		d.flushText()
		i, d.calls = len(d.calls), append(d.calls, &call{dir: d.Dir})
	}
	d.calls[i].merge(r)
	return d.calls[i]
}

func (d *Decoder) handleCallUpdate(r callUpdate) {
	c := d.mergeCall(r)
	switch {
	case c.Status == "completed" || c.Status == "failed":
		d.finishCall(c)
	case !c.partialEmitted && (c.Status == "in_progress" || c.command() != ""):
		// Before this point, the agent may have sent only the tool's name.
		c.partialEmitted = true
		if e := c.event(); e.Kind != event.Edit {
			e.Partial = true
			d.emit(e)
		}
	}
}

func (d *Decoder) finishCall(c *call) {
	d.calls = slices.DeleteFunc(d.calls, func(other *call) bool { return other == c })
	for _, e := range c.events() {
		d.emit(e)
	}
	if list := jsonField[[]todo](jsonField[jsonl.Raw](c.RawOutput, "metadata"), "todos"); list != nil { // OpenCode
		d.emitPlan(list)
	}
}

// A usage counts tokens. Agents differ on whether input includes cached tokens and whether
// output includes reasoning. Only the total shows which.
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
	cached, uncounted := t.CacheRead+t.CacheWrite, u.Total-u.Input-u.Output
	if uncounted == t.Reasoning || uncounted == t.Reasoning+cached {
		t.Output += t.Reasoning
		uncounted -= t.Reasoning
	}
	if uncounted < cached && t.Input >= cached {
		t.Input -= cached
	}
	return t
}
