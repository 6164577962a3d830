package codex

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonrpc"
)

// retryDelay is the wait before continuing a turn that failed because of an outage.
const retryDelay = 5 * time.Second

// serverErrorTimeout replaces the outage timeout for a third party's status 500 when a
// fallback is ready. That status may mean an empty balance, and Codex hides which it is.
// Codex reports its failures about every 3 seconds, so the second report ends the turn,
// about 7 seconds after the first request failed.
const serverErrorTimeout = 2 * time.Second

type driver struct {
	startTimeout  time.Duration // for the server to open a thread
	outageTimeout time.Duration // for a model that answered earlier to become available again
}

// Drive implements harness.Driver.
func (d driver) Drive(ctx context.Context, turn harness.Turn, watcher harness.Watcher) (string, error) {
	process, err := harness.Start(ctx, turn.Launch, append(slices.Clip(turn.Args), "app-server"), watcher)
	if err != nil {
		return "", err
	}
	s := newStream(harness.MarkStopped(ctx, watcher), d.outageTimeout)
	s.compacting, s.sandboxed = turn.Prompt == "/compact", turn.Access != access.Full
	peer := jsonrpc.New(process.Send, jsonrpc.Options{OmitVersion: true, Notification: s.handleNotification, Request: s.handleRequest})
	s.peer = peer
	served := make(chan struct{})
	go func() {
		defer close(served)
		peer.Serve(ctx, process.Lines)
	}()

	err = d.runTurn(ctx, turn, peer, s)
	if errors.Is(err, jsonrpc.ErrClosed) {
		err = process.ExitError()
	}
	if errors.Is(err, harness.ErrStartTimeout) {
		process.Stop()
		err = harness.WrapStartTimeout(&event.Failure{Kind: event.Timeout, Message: strings.TrimSpace(err.Error() + "\n" + process.ExtraOutput()), Next: "Check that `codex app-server` starts."})
	}
	process.Close()
	<-served
	s.emitUnreportedCalls()
	if err != nil {
		s.closeStopped()
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return s.answer, err
}

// runTurn sends a turn's prompt and waits for the turn to end.
func (d driver) runTurn(ctx context.Context, turn harness.Turn, peer *jsonrpc.Peer, s *stream) error {
	params, err := d.openThread(ctx, turn, peer, s)
	if err != nil {
		return err
	}
	method := "turn/start"
	params["input"] = []object{{"type": "text", "text": turn.Prompt}}
	if s.compacting { // sent as a prompt, /compact would be treated as plain text
		method, params = "thread/compact/start", object{"threadId": params["threadId"]}
	}
	if err := peer.Call(ctx, method, params, nil); err != nil {
		return explainRPCError(err, turn)
	}
	for {
		var end turnEnd
		select {
		case end = <-s.ended:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-peer.Done():
			if len(s.ended) == 0 {
				return jsonrpc.ErrClosed
			}
			end = <-s.ended
		}
		if !end.retry || s.compacting {
			return end.err
		}
		// Codex gives up on a failing server within seconds. A turn without input continues
		// the thread from where it stopped.
		select {
		case <-time.After(min(retryDelay, d.outageTimeout)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		params["input"] = []object{}
		if peer.Call(ctx, "turn/start", params, nil) != nil {
			return end.err
		}
	}
}

// openThread starts, resumes or forks the turn's thread, and returns the parameters for
// turn/start.
func (d driver) openThread(ctx context.Context, turn harness.Turn, peer *jsonrpc.Peer, s *stream) (object, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, d.startTimeout, harness.ErrStartTimeout)
	defer cancel()
	initParams := object{
		"clientInfo": object{"name": "handoff", "version": "1"},
		"capabilities": object{
			"experimentalApi":           true, // for permission profiles and questions
			"optOutNotificationMethods": []string{"item/commandExecution/outputDelta", "turn/diff/updated"},
		},
	}
	if err := peer.Call(ctx, "initialize", initParams, nil); err != nil {
		return nil, explainRPCError(err, turn)
	}
	if err := peer.Notify("initialized", nil); err != nil {
		return nil, err
	}
	user, err := readUserConfig(ctx, peer, turn.Dir)
	if err != nil {
		return nil, explainRPCError(err, turn)
	}
	if turn.HasFallback && usesThirdParty(turn.Launch, user) {
		s.limitServerErrors()
	}
	turn.MCP = user.dropConflictingServers(turn.MCP, s.watcher)
	method, params, err := threadRequest(turn, user)
	if err != nil {
		return nil, err
	}
	var opened struct {
		Thread struct {
			ID   string `json:"id"`
			Path string `json:"path"`
		} `json:"thread"`
		Model string `json:"model"`
	}
	if err := peer.Call(ctx, method, params, &opened); err != nil {
		return nil, explainRPCError(err, turn)
	}
	s.rollout = endOfRollout(opened.Thread.Path)
	s.setThread(opened.Thread.ID, opened.Model, turn.Session != "")
	if turn.Session != "" && turn.SystemPrompt != "" {
		// An existing thread keeps the instructions that it began with.
		note := object{"type": "message", "role": "developer", "content": []object{{"type": "input_text", "text": turn.SystemPrompt}}}
		if err := peer.Call(ctx, "thread/inject_items", object{"threadId": opened.Thread.ID, "items": []object{note}}, nil); err != nil {
			return nil, explainRPCError(err, turn)
		}
	}
	awaitServers(ctx, turn, peer, s)
	return turnRequest(turn, user, opened.Thread.ID), nil
}

// explainRPCError turns an error response from the server into a failure with a next step.
// It returns other errors unchanged.
func explainRPCError(err error, turn harness.Turn) error {
	rpcErr, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok {
		return err
	}
	failure := &event.Failure{Kind: event.Other, Message: rpcErr.Message}
	switch {
	case containsAnyFold(rpcErr.Message, "active writer"):
		failure.Next = "Close the session in the other Codex, or fork it."
		return fmt.Errorf("%w: %w", harness.ErrSessionInUse, failure)
	case containsAnyFold(rpcErr.Message, "no rollout found", "invalid session id", "invalid thread id"):
		failure.Message = fmt.Sprintf("Codex has no session %q: %s", turn.Session, rpcErr.Message)
		failure.Next = "Start a new run, or check the backend's CODEX_HOME."
	case rpcErr.Code == jsonrpc.MethodNotFound || containsAnyFold(rpcErr.Message, "unknown variant"):
		failure.Next = "Check the backend's options, and update Codex."
	}
	return failure
}
