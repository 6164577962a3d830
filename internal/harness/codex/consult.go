package codex

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonrpc"
)

// consult starts a server for a few quick calls outside any thread.
func consult(ctx context.Context, launch harness.Launch, calls func(context.Context, *jsonrpc.Peer) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, harness.StartLimit, harness.ErrSilent)
	defer cancel()
	process, err := harness.Start(ctx, launch, append(slices.Clip(launch.Args), "app-server"), harness.Unwatched)
	if err != nil {
		return err
	}
	defer process.Close()
	peer := jsonrpc.New(process.Send, jsonrpc.Options{Bare: true})
	go peer.Serve(ctx, process.Lines)
	err = peer.Call(ctx, "initialize", object{"clientInfo": object{"name": ownName, "version": "1"}}, nil)
	if err = cmp.Or(err, peer.Notify("initialized", nil)); err == nil {
		err = calls(ctx, peer)
	}
	if errors.Is(err, jsonrpc.ErrClosed) {
		return process.Exit()
	}
	return err
}
