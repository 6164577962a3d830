package acp

import (
	"context"

	"handoff/internal/access"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonrpc"
)

// listModels opens a session and sends it nothing: the protocol has no other way to ask.
func (a agent) listModels(ctx context.Context, launch harness.Launch) ([]harness.Model, error) {
	p := &plan{Turn: harness.Turn{Launch: launch, Access: access.Workspace}}
	if a.serve != nil {
		a.serve(p)
	}
	if p.err != nil {
		return nil, p.err
	}
	process, err := harness.Start(ctx, p.Launch, p.argv(), harness.Unwatched)
	if err != nil {
		return nil, err
	}
	defer process.Close()
	c := &client{agent: a, turn: p.Turn, watcher: harness.Unwatched, decoders: map[string]*Decoder{}}
	c.peer = jsonrpc.New(process.Send, jsonrpc.Options{})
	go c.peer.Serve(ctx, process.Lines)

	hello, err := c.greet(ctx)
	if err != nil {
		return nil, c.explain(err, process)
	}
	opened, err := c.openSession(ctx, p, hello)
	if err != nil {
		return nil, c.explain(err, process)
	}
	if hello.offers("delete") {
		_ = c.peer.Call(ctx, "session/delete", object{"sessionId": opened.ID}, nil) // an empty session does no harm
	}
	var list []harness.Model
	menu := opened.models()
	for _, m := range menu.choices {
		list = append(list, harness.Model{ID: m.Value, Name: m.Name, Default: m.Value == menu.current})
	}
	return list, nil
}
