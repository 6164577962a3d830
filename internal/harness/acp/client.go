package acp

import (
	"cmp"
	"context"
	"sync"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
)

// A client is handoff's side of the connection for one turn.
type client struct {
	agent
	turn    harness.Turn
	watcher harness.Watcher
	peer    *jsonrpc.Peer
	// processCtx ends when the agent's process is killed.
	processCtx context.Context

	mu             sync.Mutex
	session, model string
	// decoders has one for the session, under "", and one for each subagent.
	decoders        map[string]*Decoder
	prompted        bool // whether the prompt was sent; earlier updates only replay history
	sessionReported bool // whether the watcher knows the session
	acted           bool // whether the agent has said or done anything
	answer          string
	lastChunk       string
	refusalPrompt   string       // the prompt to send if the agent stops because of a refusal
	totalTokens     event.Tokens // the running total of tokens
	cost            float64      // the running total of the session, in dollars
}

// beginPrompt is called before each prompt.
func (c *client) beginPrompt() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.prompted, c.refusalPrompt = true, ""
}

// decoder returns the decoder for a session's updates. If parentCall is set, it returns
// the decoder for the subagent that this tool call runs.
func (c *client) decoder(session, parentCall string) *Decoder {
	key := parentCall
	if session != c.session {
		key = cmp.Or(session, key)
	}
	if c.decoders[key] == nil {
		c.decoders[key] = &Decoder{Dir: c.turn.Dir, Live: true, inlineNotices: c.inlineNotices, Emit: func(e event.Event) {
			e.Subagent = key != ""
			c.emit(e)
		}}
	}
	return c.decoders[key]
}

func (c *client) handleNotification(_ string, params jsonrpc.Raw) {
	// The method is ignored, because Grok sends some updates with its own method name.
	notification := jsonl.As[struct {
		Session string    `json:"sessionId"`
		Update  jsonl.Raw `json:"update"`
	}](params)
	extra := jsonl.As[struct {
		Cost struct {
			Amount   float64 `json:"amount"`
			Currency string  `json:"currency"`
		} `json:"cost"`
		Meta struct {
			Parent string `json:"parentToolCallId"`
		} `json:"_meta"`
	}](notification.Update)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.prompted || notification.Update == nil {
		return
	}
	if extra.Cost.Currency == "USD" && notification.Session == c.session {
		c.cost = extra.Cost.Amount
	}
	_ = c.decoder(notification.Session, extra.Meta.Parent).Add(notification.Update, time.Time{}) // a malformed update is already in the log
}

// emit sends an event to the watcher, and updates the turn's state from it.
func (c *client) emit(e event.Event) {
	if e.Kind == event.Prompt {
		return
	}
	if e.Kind == event.Command && !e.Partial && e.Outcome == event.Unknown && c.resolveOutcome != nil {
		c.resolveOutcome(c.processCtx, c.turn.Getenv, c.session, &e)
	}
	c.reportSession()
	if !e.Subagent && e.Kind != event.Usage {
		c.trackAnswer(e)
	}
	c.watcher.Emit(e)
}

func (c *client) trackAnswer(e event.Event) {
	c.acted = true
	switch {
	case e.Kind != event.Message:
		c.lastChunk = ""
	case e.Partial:
		c.lastChunk, c.refusalPrompt = e.Text, ""
	default:
		c.answer = e.Text
	}
}

// reportSession reports the session to the watcher, once. Most agents store a session only
// when it has a prompt, so call this only after the agent has reacted to the prompt.
func (c *client) reportSession() {
	if !c.sessionReported {
		c.sessionReported = true
		c.watcher.Session(c.session, cmp.Or(c.model, c.turn.Model))
	}
}

// endPrompt emits the remaining events and the usage after a prompt is answered. If a
// refusal made the agent stop, it returns the prompt to send next.
func (c *client) endPrompt(u *usage) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reportSession()
	c.flush()
	if u != nil {
		total := u.tokens()
		spent := total
		if c.cumulativeUsage {
			was := c.totalTokens
			spent.Add(event.Tokens{Input: -was.Input, Output: -was.Output, CacheRead: -was.CacheRead, CacheWrite: -was.CacheWrite, Reasoning: -was.Reasoning})
		}
		c.totalTokens = total
		c.emit(event.Event{Kind: event.Usage, Usage: &spent})
	}
	return c.refusalPrompt
}

func (c *client) flush() {
	for _, d := range c.decoders {
		d.Flush()
	}
}

// finish emits the remaining events and the cost. Call it after the last message has been
// read.
func (c *client) finish() turnEnd {
	c.flush()
	if cost := c.cost - c.turn.PriorUsage.Cost; cost > 0 {
		c.emit(event.Event{Kind: event.Usage, Usage: &event.Tokens{Cost: cost}})
	}
	return turnEnd{Turn: c.turn, session: c.session, answer: c.answer, lastChunk: c.lastChunk}
}
