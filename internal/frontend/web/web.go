// Package web serves the page on which people watch and steer tasks.
//
// The page is the ES modules under static, which build every element themselves
// and never parse HTML, so that no agent's text can become markup. They call a
// JSON API that holds no rule of its own: each route is a call of package task,
// manage or skills. A task's conversation arrives as server-sent events.
//
// Every route lies below a random token, as the first part of its path. A cookie
// would also go to every other server on this machine's other ports.
package web

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"handoff/internal/service"
)

// A Server is the page of one home, listening on loopback.
type Server struct {
	service  *service.Service
	listener net.Listener
	guard    *guard
}

// Listen takes a port, or any free one for zero.
func Listen(svc *service.Service, port uint16) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	if err != nil {
		return nil, fmt.Errorf("%w\nChoose another port with --port, or leave it out.", err)
	}
	return &Server{service: svc, listener: listener, guard: &guard{token: rand.Text(), pass: rand.Text()}}, nil
}

// Link returns the page's address. Whoever has it can start agents.
func (s *Server) Link() string { return s.address(s.guard.token) }

// Invitation returns an address that leads to Link once. It is for a browser's
// command line, which other users of the machine can read.
func (s *Server) Invitation() string { return s.address(s.guard.pass) }

func (s *Server) address(secret string) string {
	return "http://" + s.listener.Addr().String() + "/" + secret + "/"
}

// Serve answers requests until ctx ends. Runs have supervisors of their own, and go on.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{
		Handler:           s.guard.protect(s.routes()),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		MaxHeaderBytes:    64 << 10,
	}
	closed := make(chan error, 1)
	defer context.AfterFunc(ctx, func() {
		// A dispatch that is under way may finish.
		patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = server.Shutdown(patient)
		closed <- server.Close()
	})()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return <-closed
}
