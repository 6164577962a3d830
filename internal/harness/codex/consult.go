package codex

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/jsonrpc"
	"handoff/internal/proc"
)

// consult starts a server for a few quick calls outside any thread.
func consult(ctx context.Context, launch harness.Launch, calls func(context.Context, *jsonrpc.Peer) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, harness.StartLimit, harness.ErrSilent)
	defer cancel()
	process, err := harness.Start(ctx, launch, append(slices.Clip(launch.Args), "app-server"), unwatched{})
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

// unwatched is the watcher of a server that runs no turn.
type unwatched struct{}

func (unwatched) Started(proc.ID, []string) {}
func (unwatched) Log([]byte)                {}
func (unwatched) Session(string, string)    {}
func (unwatched) Emit(event.Event)          {}

func (unwatched) Ask(context.Context, event.Request) (event.Answer, error) {
	return event.Answer{}, nil
}
