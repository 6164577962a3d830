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
	// maxRefusals is how many times an agent may stop at a refusal before the turn fails.
	maxRefusals = 10
)

// A turnEnd holds what is known about a turn after its process has exited.
type turnEnd struct {
	harness.Turn
	session   string
	answer    string
	lastChunk string // the last piece of text, if nothing followed it
}

// Drive implements harness.Driver.
func (a agent) Drive(ctx context.Context, turn harness.Turn, watcher harness.Watcher) (string, error) {
	p := &turnConfig{Turn: turn}
	if a.configure != nil {
		a.configure(p)
	}
	if p.err != nil {
		return "", p.err
	}
	// The process keeps running after ctx is done, so that it has time to cancel the
	// prompt.
	processCtx, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	process, err := harness.Start(processCtx, p.Launch, p.argv(), watcher)
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelGrace, kill) })()
	c := &client{agent: a, turn: turn, watcher: watcher, processCtx: processCtx, decoders: map[string]*Decoder{}}
	c.peer = jsonrpc.New(process.Send, jsonrpc.Options{Notification: c.handleNotification, Request: c.handleRequest})
	served := make(chan struct{})
	go func() {
		defer close(served)
		c.peer.Serve(ctx, process.Lines)
	}()

	err = c.run(ctx, processCtx, p)
	if ctx.Err() != nil || errors.Is(err, harness.ErrStartTimeout) {
		process.Stop()
	}
	process.Close()
	<-served
	end := c.finish()
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case err != nil:
		err = c.explainError(err, process)
	case a.detectFailure != nil:
		if err = a.detectFailure(ctx, end); err != nil {
			err = cmp.Or(context.Cause(ctx), err)
			end.answer = ""
		}
	}
	if err == nil && !c.acted {
		err = &event.Failure{Kind: event.Other, Message: strings.TrimSpace(a.title + " ended the turn without a word\n" + process.ExtraOutput())}
	}
	return end.answer, err
}

// run opens the session and sends the prompt.
func (c *client) run(ctx, processCtx context.Context, p *turnConfig) error {
	if err := c.prepareSession(ctx, p); err != nil {
		return err
	}
	return c.sendPrompt(ctx, processCtx, p)
}

// sendPrompt sends the prompt and waits for the answer. Many agents end their turn after a
// refusal and wait for the user. sendPrompt tells them to continue, as other harnesses do
// by themselves.
func (c *client) sendPrompt(ctx, processCtx context.Context, p *turnConfig) error {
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
		c.beginPrompt()
		if err := c.peer.Call(processCtx, "session/prompt", object{"sessionId": c.session, "prompt": prompt}, &reply); err != nil {
			return err
		}
		refusal := c.endPrompt(reply.Usage)
		if refusal == "" || reply.StopReason != "end_turn" && reply.StopReason != "cancelled" {
			return c.stopReasonError(reply.StopReason)
		}
		prompt = []object{{"type": "text", "text": refusal}}
	}
	return &event.Failure{
		Kind: event.Other, Message: fmt.Sprintf("%s stopped after %d refusals", c.title, maxRefusals),
		Next: "Resume the run with more access, or with other instructions.",
	}
}

// stopReasonError returns the failure for a stop reason, or nil for a normal end.
func (c *client) stopReasonError(reason string) error {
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
