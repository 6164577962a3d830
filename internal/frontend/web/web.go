// Package web serves the page on which people watch and control tasks.
//
// The page is the ES modules under static, which build every element themselves
// and never parse HTML, so that no agent's text can become markup. They call a
// JSON API that holds no rule of its own: each route is a call of package task,
// manage or skills. A task's conversation arrives as server-sent events.
//
// Every path begins with a random token. The token is not a cookie, because a browser
// would also send a cookie to the servers on this machine's other ports.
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

// A Server serves the page for one handoff home, on the loopback address.
type Server struct {
	service  *service.Service
	listener net.Listener
	guard    *guard
}

// Listen listens on port, or on any free port if port is zero.
func Listen(svc *service.Service, port uint16) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	if err != nil {
		return nil, fmt.Errorf("%w\nChoose another port with --port, or leave it out.", err)
	}
	return &Server{service: svc, listener: listener, guard: &guard{token: rand.Text(), oneTimeToken: rand.Text()}}, nil
}

// Link returns the page's address. Whoever has it can start agents.
func (s *Server) Link() string { return s.address(s.guard.token) }

// OneTimeLink returns an address that redirects to Link once. It is for a browser's
// command line, which other users of the machine can read.
func (s *Server) OneTimeLink() string { return s.address(s.guard.oneTimeToken) }

func (s *Server) address(secret string) string {
	return "http://" + s.listener.Addr().String() + "/" + secret + "/"
}

// Serve answers requests until ctx ends. Runs continue after that, under their supervisors.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{
		Handler:           s.guard.protect(s.routes(ctx)),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		MaxHeaderBytes:    64 << 10,
	}
	closed := make(chan error, 1)
	defer context.AfterFunc(ctx, func() {
		// Give a dispatch in progress time to finish.
		shutdownCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = server.Shutdown(shutdownCtx)
		closed <- server.Close()
	})()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return <-closed
}
