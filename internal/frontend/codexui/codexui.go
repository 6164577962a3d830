// Package codexui makes every backend available in Codex's own interfaces. It speaks the
// protocol of `codex app-server`, and sits between a client and the real one.
//
// Each client gets its own real app-server, called the upstream. Most messages pass
// between the two unchanged. The exceptions: backends are added to the list of models,
// and backend names are never sent to the upstream, because it would store them.
//
// A thread is native, and the upstream handles it, until its first turn on a backend.
// Then handoff adopts it: the upstream unloads it, it becomes a chat.Conversation with
// the thread's id, and this package answers every request that names it.
package codexui

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"handoff/internal/harness/codex"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/service"
)

// clientName is the name under which this package stores its conversations.
const clientName = "codex"

// A Server serves Codex's clients.
type Server struct {
	Service *service.Service
	Program string    // the real codex
	Args    []string  // the arguments that start it as an app-server
	Log     io.Writer // for its standard error

	// upstreamError is why the last client's upstream ended. It is kept because the terminal
	// interface reconnects by itself, and forgets the error that it was sent.
	upstreamError atomic.Pointer[error]
}

// Find returns the path of the real codex: program, or else the one on PATH.
func Find(program string) (string, error) {
	h := codex.Harness()
	if program != "" {
		h.Command = []string{program}
	}
	path, err := h.Find(h.Command)
	if err != nil {
		return "", errors.New(err.Error() + "\nInstall it with `" + h.Install + "`.")
	}
	return path, nil
}

// ServeStdio serves one client that sends one message per line, until in or ctx ends.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	return s.serve(ctx, jsonl.Lines(in), func(line []byte) error {
		_, err := out.Write(append(line, '\n'))
		return err
	})
}
