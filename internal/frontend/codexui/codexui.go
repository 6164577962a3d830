// Package codexui puts every backend into Codex's own interfaces, by speaking the
// protocol of `codex app-server` in front of the real one.
//
// Each client gets an app-server of its own, the upstream, and the two hear each
// other's lines unchanged. The exceptions are few: backends are added to the list of
// models, and their names are kept from the upstream, which would store them.
//
// A thread is plain, and the upstream's, until its first turn on a backend. Then it
// is adopted: the upstream lets go of it, it becomes a chat.Conversation with the thread's
// id, and every request that names it is answered here.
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

// door is the name under which this package keeps its windows.
const door = "codex"

// A Server serves Codex's clients.
type Server struct {
	Service *service.Service
	Program string    // the real codex
	Args    []string  // what makes it an app-server
	Log     io.Writer // for its standard error

	// loss is why the last client lost its upstream. The terminal interface connects
	// again by itself, and forgets what it was told.
	loss atomic.Pointer[error]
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

// ServeStdio serves one client that sends a message a line, until in or ctx ends.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	return s.serve(ctx, jsonl.Lines(in), func(line []byte) error {
		_, err := out.Write(append(line, '\n'))
		return err
	})
}
