package codexui

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/coder/websocket"

	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/text"
)

// Listen opens a socket that only this user can connect to. It replaces a socket left by a
// server that has died.
func Listen(path string) (listener net.Listener, err error) {
	if info, err := os.Lstat(path); err == nil {
		peer, err := net.Dial("unix", path)
		if err == nil {
			peer.Close()
		}
		if info.Mode().Type() != fs.ModeSocket || !errors.Is(err, syscall.ECONNREFUSED) {
			return nil, fmt.Errorf("%s is taken\nStop the server that listens there, or choose another path.", path)
		}
		_ = os.Remove(path) // if this fails, Listen fails and says why
	}
	proc.WithPrivateUmask(func() { listener, err = net.Listen("unix", path) })
	if err != nil {
		return nil, fmt.Errorf("%w\nChoose a path of under 100 bytes, in a folder that you can write to.", err)
	}
	return listener, nil
}

// Serve serves the clients that connect by WebSocket, with one message per frame. It
// returns when ctx has ended and every client has been disconnected.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	var clients sync.RWMutex
	server := &http.Server{ReadHeaderTimeout: time.Minute, ErrorLog: log.New(s.Log, "handoff: ", 0)}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		clients.RLock()
		defer clients.RUnlock()
		if socket, err := websocket.Accept(w, r, nil); err == nil {
			s.serveSocket(ctx, socket)
		}
	})
	defer context.AfterFunc(ctx, func() { server.Close() })()
	err := server.Serve(listener)
	if ctx.Err() == nil {
		return err
	}
	clients.Lock()
	defer clients.Unlock()
	return nil
}

func (s *Server) serveSocket(ctx context.Context, socket *websocket.Conn) {
	defer socket.CloseNow()            //nolint:errcheck // it may have been closed
	open := context.WithoutCancel(ctx) // the client is still told how its turns end
	socket.SetReadLimit(jsonl.MaxLine)
	frames := func(yield func([]byte, error) bool) {
		for {
			if _, frame, err := socket.Read(open); err != nil || !yield(frame, nil) {
				return
			}
		}
	}
	err := s.serve(ctx, frames, func(line []byte) error { return socket.Write(open, websocket.MessageText, line) })
	if err != nil && ctx.Err() == nil {
		s.Service.Warn(err.Error())
		s.upstreamError.Store(&err)
		reason, _, _ := strings.Cut(err.Error(), "\n")
		_ = socket.Close(websocket.StatusInternalError, text.Head(reason, 120)) // the size limit of a close frame
	}
}
