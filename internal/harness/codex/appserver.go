package codex

import (
	"context"
	"errors"
	"slices"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonrpc"
)

// withAppServer starts an app-server, runs calls against it, and closes it. It is for
// short requests that need no thread.
func withAppServer(ctx context.Context, launch harness.Launch, calls func(context.Context, *jsonrpc.Peer) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, harness.StartTimeout, harness.ErrStartTimeout)
	defer cancel()
	process, err := harness.Start(ctx, launch, append(slices.Clip(launch.Args), "app-server"), harness.NopWatcher)
	if err != nil {
		return err
	}
	defer process.Close()
	peer := jsonrpc.New(process.Send, jsonrpc.Options{OmitVersion: true})
	go peer.Serve(ctx, process.Lines)
	err = initializeAndCall(ctx, peer, calls)
	if errors.Is(err, jsonrpc.ErrClosed) {
		return process.ExitError()
	}
	return err
}

func initializeAndCall(ctx context.Context, peer *jsonrpc.Peer, calls func(context.Context, *jsonrpc.Peer) error) error {
	if err := peer.Call(ctx, "initialize", object{"clientInfo": object{"name": clientName, "version": "1"}}, nil); err != nil {
		return err
	}
	if err := peer.Notify("initialized", nil); err != nil {
		return err
	}
	return calls(ctx, peer)
}
