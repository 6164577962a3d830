package jsonrpc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"handoff/internal/plumbing/jsonl"
)

// NewLinePeer returns a peer that writes each message to out as one line.
func NewLinePeer(out io.Writer, options Options) *Peer {
	var mu sync.Mutex
	return New(func(message any) error {
		line, err := jsonl.Encode(message)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		_, err = out.Write(line)
		return err
	}, options)
}

// ServeLines is like Serve, but reads the lines from in, and returns immediately if ctx ends.
func (p *Peer) ServeLines(ctx context.Context, in io.Reader) error {
	lines := make(chan []byte)
	var readErr error
	go func() {
		defer close(lines)
		for line, err := range jsonl.Lines(in) {
			if err != nil && !errors.Is(err, jsonl.ErrLongLine) {
				readErr = err
				return
			}
			lines <- bytes.Clone(line)
		}
	}()
	served := make(chan struct{})
	go func() {
		defer close(served)
		p.Serve(ctx, lines)
	}()
	select {
	case <-served:
		return readErr
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
