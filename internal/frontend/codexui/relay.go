package codexui

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"handoff/internal/chat"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
)

var errClientGone = errors.New("the client has gone")

// A relay connects one client to its upstream. One goroutine reads each side, and handles
// its messages in order. Each turn that is being shown has one more goroutine.
type relay struct {
	*Server
	ctx          context.Context // ends when the client or the upstream does
	end          context.CancelCauseFunc
	outbox       chan []byte
	clientClosed atomic.Bool // the client has stopped reading
	upstream     *upstream

	clientCalls, upstreamCalls pendingCalls
	requestMu                  sync.Mutex     // held while a client's message is handled
	startedTurns               []*chat.Turn   // guarded by requestMu: the turns to cancel when the client disconnects
	isTerminal                 bool           // guarded by requestMu: whether the client is Codex's terminal interface
	cache                      historyCache   // guarded by requestMu
	background                 sync.WaitGroup // the goroutines that show or stop turns

	mu       sync.Mutex
	pending  map[string]resultEditor // the client's unanswered requests, by id
	native   map[string]*nativeState // the native threads that are loaded
	adopted  map[string]bool         // the threads adopted by this relay; the upstream may still send notifications about them
	loaded   map[string]*turnViewer  // the loaded adopted threads, each with the viewer of its running turn, or nil
	optedOut []string                // the notifications that the client does not want
	pageEnds map[string]int64        // for each cursor of thread/list, the time at which its page begins
}

// A resultEditor changes the upstream's result before the client gets it. Nil means no
// change.
type resultEditor func(result jsonl.Raw) jsonl.Raw

func (s *Server) serve(ctx context.Context, lines iter.Seq2[[]byte, error], write func([]byte) error) error {
	u, err := s.startUpstream()
	if err != nil {
		return err
	}
	r := &relay{Server: s, outbox: make(chan []byte), upstream: u, pending: map[string]resultEditor{}, native: map[string]*nativeState{},
		adopted: map[string]bool{}, loaded: map[string]*turnViewer{}, pageEnds: map[string]int64{}}
	r.ctx, r.end = context.WithCancelCause(ctx)
	context.AfterFunc(r.ctx, func() { u.in.Close() })
	go r.writeClient(write)
	defer r.send(nil)
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		r.readUpstream()
		r.end(u.exitError())
	}()
	go func() {
		r.readClient(lines)
		r.end(errClientGone)
	}()

	<-r.ctx.Done()
	cause := context.Cause(r.ctx)
	r.stopTurns()
	u.stop(exited)
	r.mu.Lock()
	defer r.mu.Unlock()
	for id := range r.pending {
		r.replyError(jsonl.Raw(id), &jsonrpc.Error{Code: jsonrpc.InternalError, Message: cause.Error()})
	}
	if errors.Is(cause, errClientGone) {
		return nil
	}
	return cause
}

// stopTurns cancels the runs that this client started. Otherwise a run could wait for an
// answer from a person who has left.
func (r *relay) stopTurns() {
	r.requestMu.Lock()
	defer r.requestMu.Unlock()
	var stopping sync.WaitGroup
	for _, turn := range r.startedTurns {
		stopping.Go(func() { r.stopTurn(turn) })
	}
	stopping.Wait()
	r.background.Wait()
}

func (r *relay) stopTurn(turn *chat.Turn) {
	if err := turn.Stop(context.WithoutCancel(r.ctx)); err != nil {
		r.Service.Warn(fmt.Sprintf("%s could not be stopped: %v", turn.ID, err))
	}
}

func (r *relay) readClient(lines iter.Seq2[[]byte, error]) {
	for line, err := range lines {
		if err != nil && !errors.Is(err, jsonl.ErrLongLine) {
			return
		}
		r.requestMu.Lock()
		r.handleLine(line, err)
		r.requestMu.Unlock()
	}
}

// handleLine handles one line from the client. readErr is set if the line was too long.
func (r *relay) handleLine(line []byte, readErr error) {
	var m message
	err := cmp.Or(readErr, jsonl.Decode(line, &m))
	switch {
	case err != nil:
		r.replyError(jsonl.As[message](line).ID, &jsonrpc.Error{Code: jsonrpc.ParseError, Message: "not a JSON-RPC message: " + err.Error()})
	case m.Method == "" && m.ID == nil:
		r.replyError(nil, &jsonrpc.Error{Code: jsonrpc.InvalidRequest, Message: "a message needs a method or an id"})
	case m.Method != "" && m.ID != nil:
		if err := r.handleRequest(m, line); err != nil {
			r.failRequest(m, err)
		}
	case m.Method != "" || !r.clientCalls.deliver(m):
		r.forward(line)
	}
}

// handleRequest answers a client's request if it names an adopted thread, and otherwise
// passes it to handleNative.
func (r *relay) handleRequest(m message, line []byte) error {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	common := jsonl.As[commonParams](m.Params)
	t, err := r.thread(common.Thread)
	switch {
	case err != nil:
		return err
	case t != nil:
		return r.handleAdopted(t, m)
	}
	return r.handleNative(m, common, line)
}

// forwardRequest sends a request to the upstream. It sends line unchanged, or encodes m if
// line is nil.
func (r *relay) forwardRequest(m message, line []byte, edit resultEditor) {
	r.mu.Lock()
	r.pending[string(m.ID)] = edit
	r.mu.Unlock()
	if line == nil {
		line = encode(m)
	}
	r.forward(line)
}

// forward sends a client's message to the upstream as one line. A WebSocket frame may
// contain several lines.
func (r *relay) forward(line []byte) {
	if bytes.IndexByte(line, '\n') >= 0 {
		line = bytes.ReplaceAll(line, []byte("\n"), []byte(" "))
	}
	r.upstream.send(line)
}

func (r *relay) readUpstream() {
	for line, err := range jsonl.Lines(r.upstream.out) {
		if err != nil {
			r.warn("", "Codex's app-server: "+err.Error())
			continue
		}
		switch m := jsonl.As[message](line); {
		case m.Method != "":
			line = r.filterUpstream(m, line)
		case r.upstreamCalls.deliver(m):
			line = nil
		default:
			r.mu.Lock()
			edit := r.pending[string(m.ID)]
			delete(r.pending, string(m.ID))
			r.mu.Unlock()
			if edit != nil && m.Result != nil {
				line = withField(line, "result", edit(m.Result))
			}
		}
		if line != nil {
			r.send(line)
		}
	}
}

// writeClient writes the outbox to the client, until it receives nil.
func (r *relay) writeClient(write func([]byte) error) {
	for line := <-r.outbox; line != nil; line = <-r.outbox {
		if write(line) != nil {
			r.end(errClientGone)
		}
	}
	r.clientClosed.Store(true)
}

// send sends a line to the client. It waits for a slow client, but only for
// shutdownTimeout once the relay is ending.
func (r *relay) send(line []byte) {
	line = bytes.Clone(line)
	if r.clientClosed.Load() {
		return
	}
	select {
	case r.outbox <- line:
	case <-r.ctx.Done():
		select {
		case r.outbox <- line:
		case <-time.After(shutdownTimeout):
			r.clientClosed.Store(true)
		}
	}
}

func (r *relay) reply(id jsonl.Raw, result any) {
	r.send(encode(message{ID: id, Result: encode(result)}))
}

func (r *relay) replyError(id jsonl.Raw, err error) {
	if id == nil {
		id = jsonl.Raw("null")
	}
	r.send(encode(message{ID: id, Error: rpcError(err)}))
}

// failRequest refuses a request. For some methods, an error reply makes the terminal
// interface quit, so it is told that a turn failed instead.
func (r *relay) failRequest(m message, err error) {
	if !r.isTerminal || !slices.Contains([]string{"thread/shellCommand", "thread/compact/start", "review/start"}, m.Method) {
		r.replyError(m.ID, err)
		return
	}
	thread := jsonl.As[commonParams](m.Params).Thread
	failed := turn{ID: uuid.NewString(), View: "notLoaded", Status: "failed", Error: object{"message": rpcError(err).Message}}
	r.reply(m.ID, object{"turn": failed, "reviewThreadId": thread})
	r.notify("error", object{"threadId": thread, "turnId": failed.ID, "willRetry": false, "error": failed.Error})
}

func (r *relay) notify(method string, params object) {
	r.mu.Lock()
	optedOut := slices.Contains(r.optedOut, method)
	r.mu.Unlock()
	if !optedOut {
		r.send(encode(message{Method: method, Params: encode(params)}))
	}
}

// warn shows the person a warning. Thread may be empty.
func (r *relay) warn(thread, message string) {
	params := object{"message": "handoff: " + text.EscapeControls(message)}
	if thread != "" {
		params["threadId"] = thread
	}
	r.notify("warning", params)
}

// service reads the config again, so that editing it needs no restart.
func (r *relay) service() *service.Service { return r.Service.Fresh(r.Service.Warn) }

// callUpstream sends handoff's own request to the upstream, and waits for the reply.
// readUpstream must not call it, because readUpstream delivers that reply.
func (r *relay) callUpstream(ctx context.Context, method string, params object, result any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, fmt.Errorf("Codex's app-server did not answer %s", method))
	defer cancel()
	_, err := r.upstreamCalls.call(ctx, r.upstream.send, method, params, result)
	return err
}
