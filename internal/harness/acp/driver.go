package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonrpc"
)

const (
	// cancelGrace is how long an agent has to stop its work and save its session.
	cancelGrace = 3 * time.Second
	// maxRefusals is how often a turn that a refusal ended is taken up again.
	maxRefusals = 10
)

// An ending is what is known of a turn once its process has gone.
type ending struct {
	harness.Turn
	session   string
	answer    string
	lastChunk string // the last piece of text, if nothing followed it
}

// Drive implements harness.Driver.
func (a agent) Drive(ctx context.Context, turn harness.Turn, watcher harness.Watcher) (string, error) {
	p := &plan{Turn: turn}
	if a.serve != nil {
		a.serve(p)
	}
	if p.err != nil {
		return "", p.err
	}
	// The process outlives ctx for as long as it takes to cancel the prompt.
	life, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	process, err := harness.Start(life, p.Launch, p.argv(), watcher)
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelGrace, kill) })()
	c := &client{agent: a, turn: turn, watcher: watcher, decoders: map[string]*Decoder{}}
	c.peer = jsonrpc.New(process.Send, jsonrpc.Options{Notification: c.notified, Request: c.requested})
	served := make(chan struct{})
	go func() {
		defer close(served)
		c.peer.Serve(ctx, process.Lines)
	}()

	err = c.run(ctx, life, p)
	if ctx.Err() != nil || errors.Is(err, harness.ErrSilent) {
		process.Stop()
	}
	process.Close()
	<-served
	end := c.finish()
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case err != nil:
		err = c.explain(err, process)
	case a.failure != nil:
		if err = a.failure(end); err != nil {
			end.answer = ""
		}
	}
	if err == nil && !c.acted {
		err = &event.Failure{Kind: event.Other, Message: strings.TrimSpace(a.title + " ended the turn without a word\n" + process.Noise())}
	}
	return end.answer, err
}

// run opens the session and sends the prompt.
func (c *client) run(ctx, life context.Context, p *plan) error {
	if err := c.open(ctx, p); err != nil {
		return err
	}
	return c.converse(ctx, life, p)
}

// converse sends the prompt. Many agents end their turn at a refusal and wait for
// the person, so it tells them to go on, as other harnesses do by themselves.
func (c *client) converse(ctx, life context.Context, p *plan) error {
	prompt := []object{{"type": "text", "text": p.Prompt}}
	if p.SystemPrompt != "" {
		prompt = append(prompt, object{"type": "text", "text": "\n\n<system-reminder>\n" + p.SystemPrompt + "\n</system-reminder>"})
	}
	defer context.AfterFunc(ctx, func() { _ = c.peer.Notify("session/cancel", object{"sessionId": c.session}) })()
	for range maxRefusals {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		var reply struct {
			StopReason string `json:"stopReason"`
			Usage      *usage `json:"usage"`
		}
		c.begin()
		if err := c.peer.Call(life, "session/prompt", object{"sessionId": c.session, "prompt": prompt}, &reply); err != nil {
			return err
		}
		refusal := c.answered(reply.Usage)
		if refusal == "" || reply.StopReason != "end_turn" && reply.StopReason != "cancelled" {
			return c.stopped(reply.StopReason)
		}
		prompt = []object{{"type": "text", "text": refusal}}
	}
	return &event.Failure{
		Kind: event.Other, Message: fmt.Sprintf("%s stopped after %d refusals", c.title, maxRefusals),
		Next: "Resume the run with more access, or with other instructions.",
	}
}

// stopped returns the failure that a stop reason stands for, if any.
func (c *client) stopped(reason string) error {
	if reason == "end_turn" {
		return nil
	}
	why := map[string]string{
		"max_tokens":        "the model reached its limit of tokens",
		"max_turn_requests": "it reached its limit of model requests",
		"refusal":           "the model refused to go on",
		"cancelled":         "it cancelled the turn",
	}[reason]
	return &event.Failure{Kind: event.Other, Message: c.title + " did not finish: " + cmp.Or(why, fmt.Sprintf("its reason was %q", reason))}
}
