package acp

import (
	"cmp"
	"sync"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
)

// A client is our end of one turn.
type client struct {
	agent
	turn    harness.Turn
	watcher harness.Watcher
	peer    *jsonrpc.Peer

	mu             sync.Mutex
	session, model string
	// decoders has one for the session, under "", and one for each subagent.
	decoders  map[string]*Decoder
	prompted  bool // until then, updates are history
	announced bool // whether the watcher knows the session
	acted     bool // whether the agent has said or done anything
	answer    string
	lastChunk string
	refusal   string       // what to tell the agent of a refusal that it has not got past
	counted   event.Tokens // the running total of tokens
	cost      float64      // the running total of the session, in dollars
}

// begin is called before each prompt.
func (c *client) begin() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.prompted, c.refusal = true, ""
}

// decoder returns the decoder of a session's updates, or of those that belong to
// a tool call of ours that runs a subagent.
func (c *client) decoder(session, parentCall string) *Decoder {
	key := parentCall
	if session != c.session {
		key = cmp.Or(session, key)
	}
	if c.decoders[key] == nil {
		c.decoders[key] = &Decoder{Dir: c.turn.Dir, Live: true, notices: c.notices, Emit: func(e event.Event) {
			e.Subagent = key != ""
			c.emit(e)
		}}
	}
	return c.decoders[key]
}

func (c *client) notified(_ string, params jsonrpc.Raw) {
	// Any method will do: Grok sends some updates by one of its own.
	note := jsonl.As[struct {
		Session string    `json:"sessionId"`
		Update  jsonl.Raw `json:"update"`
	}](params)
	aside := jsonl.As[struct {
		Cost struct {
			Amount   float64 `json:"amount"`
			Currency string  `json:"currency"`
		} `json:"cost"`
		Meta struct {
			Parent string `json:"parentToolCallId"`
		} `json:"_meta"`
	}](note.Update)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.prompted || note.Update == nil {
		return
	}
	if aside.Cost.Currency == "USD" && note.Session == c.session {
		c.cost = aside.Cost.Amount
	}
	_ = c.decoder(note.Session, aside.Meta.Parent).Add(note.Update, time.Time{}) // the log has it
}

// emit passes an event on, and notes what it says about the turn.
func (c *client) emit(e event.Event) {
	if e.Kind == event.Prompt {
		return
	}
	if e.Kind == event.Command && !e.Partial && e.Outcome == event.Unknown && c.settle != nil {
		c.settle(c.turn.Getenv, c.session, &e)
	}
	c.announce()
	if !e.Subagent && e.Kind != event.Usage {
		c.follow(e)
	}
	c.watcher.Emit(e)
}

func (c *client) follow(e event.Event) {
	c.acted = true
	switch {
	case e.Kind != event.Message:
		c.lastChunk = ""
	case e.Partial:
		c.lastChunk, c.refusal = e.Text, ""
	default:
		c.answer = e.Text
	}
}

// announce tells the watcher of the session. Most agents store one only when it
// has a prompt, so this waits for a sign of that.
func (c *client) announce() {
	if !c.announced {
		c.announced = true
		c.watcher.Session(c.session, cmp.Or(c.model, c.turn.Model))
	}
}

// answered closes the books on a prompt, and returns what to tell the agent if a
// refusal was what ended its work.
func (c *client) answered(u *usage) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.announce()
	c.flush()
	if u != nil {
		total := u.tokens()
		spent := total
		if c.runningUsage {
			was := c.counted
			spent.Add(event.Tokens{Input: -was.Input, Output: -was.Output, CacheRead: -was.CacheRead, CacheWrite: -was.CacheWrite, Reasoning: -was.Reasoning})
		}
		c.counted = total
		c.emit(event.Event{Kind: event.Usage, Usage: &spent})
	}
	return c.refusal
}

func (c *client) flush() {
	for _, d := range c.decoders {
		d.Flush()
	}
}

// finish is called once nothing more can be heard.
func (c *client) finish() ending {
	c.flush()
	if cost := c.cost - c.turn.Spent.Cost; cost > 0 {
		c.emit(event.Event{Kind: event.Usage, Usage: &event.Tokens{Cost: cost}})
	}
	return ending{Turn: c.turn, session: c.session, answer: c.answer, lastChunk: c.lastChunk}
}
