package acp

import (
	"context"

	"handoff/internal/access"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonrpc"
)

// listModels opens a session without sending a prompt. The protocol has no other way to
// list models.
func (a agent) listModels(ctx context.Context, launch harness.Launch) ([]harness.Model, error) {
	p := &turnConfig{Turn: harness.Turn{Launch: launch, Access: access.Workspace}}
	if a.configure != nil {
		a.configure(p)
	}
	if p.err != nil {
		return nil, p.err
	}
	process, err := harness.Start(ctx, p.Launch, p.argv(), harness.NopWatcher)
	if err != nil {
		return nil, err
	}
	defer process.Close()
	c := &client{agent: a, turn: p.Turn, watcher: harness.NopWatcher, processCtx: ctx, decoders: map[string]*Decoder{}}
	c.peer = jsonrpc.New(process.Send, jsonrpc.Options{})
	go c.peer.Serve(ctx, process.Lines)

	initResult, err := c.initialize(ctx)
	if err != nil {
		return nil, c.explainError(err, process)
	}
	opened, err := c.openSession(ctx, p, initResult)
	if err != nil {
		return nil, c.explainError(err, process)
	}
	if initResult.supports("delete") {
		_ = c.peer.Call(ctx, "session/delete", object{"sessionId": opened.ID}, nil) // an empty session does no harm
	}
	var list []harness.Model
	models := opened.models()
	for _, m := range models.choices {
		list = append(list, harness.Model{ID: m.Value, Name: m.Name, Default: m.Value == models.current})
	}
	return list, nil
}
