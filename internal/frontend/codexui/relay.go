package codexui

import (
	"bytes"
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

var errLeft = errors.New("the client has gone")

// A relay stands between one client and its upstream. One goroutine hears each of
// them, in order, and one more plays each turn.
type relay struct {
	*Server
	ctx      context.Context // ends with either of them
	end      context.CancelCauseFunc
	outbox   chan []byte
	deaf     atomic.Bool // the client has stopped reading
	upstream *upstream

	ofClient, ofUpstream calls
	hearing              sync.Mutex     // held while a client's message is handled
	begun                []*chat.Turn   // under hearing: the turns that end when the client goes
	terminal             bool           // under hearing: whether the client is Codex's terminal interface
	kept                 keptHistory    // under hearing
	players              sync.WaitGroup // of the turns being played

	mu       sync.Mutex
	relayed  map[string]amendment   // the client's unanswered requests, by id
	plain    map[string]*plainState // the plain threads that are loaded
	adopted  map[string]bool        // the threads that were adopted here, of which the upstream may still speak
	loaded   map[string]*player     // the adopted threads that are loaded, with the turn that each last played
	muted    []string               // the notifications that the client has declined
	pageEnds map[string]int64       // for each cursor of thread/list, the time at which its page begins
}

// An amendment changes the upstream's result on its way to the client. Nil leaves it alone.
type amendment func(result jsonl.Raw) jsonl.Raw

func (s *Server) serve(ctx context.Context, lines iter.Seq2[[]byte, error], write func([]byte) error) error {
	u, err := s.startUpstream()
	if err != nil {
		return err
	}
	r := &relay{Server: s, outbox: make(chan []byte), upstream: u, relayed: map[string]amendment{}, plain: map[string]*plainState{},
		adopted: map[string]bool{}, loaded: map[string]*player{}, pageEnds: map[string]int64{}}
	r.ctx, r.end = context.WithCancelCause(ctx)
	context.AfterFunc(r.ctx, func() { u.in.Close() })
	go r.post(write)
	defer r.send(nil)
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		r.hearUpstream()
		r.end(u.exit())
	}()
	go func() {
		r.hearClient(lines)
		r.end(errLeft)
	}()

	<-r.ctx.Done()
	cause := context.Cause(r.ctx)
	r.stopTurns()
	u.stop(exited)
	r.mu.Lock()
	defer r.mu.Unlock()
	for id := range r.relayed {
		r.refuse(jsonl.Raw(id), &jsonrpc.Error{Code: jsonrpc.InternalError, Message: cause.Error()})
	}
	if errors.Is(cause, errLeft) {
		return nil
	}
	return cause
}

// stopTurns cancels the runs that this client began, so that none waits for a person who has gone.
func (r *relay) stopTurns() {
	r.hearing.Lock()
	defer r.hearing.Unlock()
	var stopping sync.WaitGroup
	for _, turn := range r.begun {
		stopping.Go(func() { r.stopTurn(turn) })
	}
	stopping.Wait()
	r.players.Wait()
}

func (r *relay) stopTurn(turn *chat.Turn) {
	if err := turn.Stop(context.WithoutCancel(r.ctx)); err != nil {
		r.Service.Warn(fmt.Sprintf("%s could not be stopped: %v", turn.ID, err))
	}
}

func (r *relay) hearClient(lines iter.Seq2[[]byte, error]) {
	for line, err := range lines {
		if err != nil && !errors.Is(err, jsonl.ErrLongLine) {
			return
		}
		r.hearing.Lock()
		var m message
		if err == nil {
			err = jsonl.Decode(line, &m)
		}
		switch {
		case err != nil:
			r.refuse(jsonl.As[message](line).ID, &jsonrpc.Error{Code: jsonrpc.ParseError, Message: "not a JSON-RPC message: " + err.Error()})
		case m.Method == "" && m.ID == nil:
			r.refuse(nil, &jsonrpc.Error{Code: jsonrpc.InvalidRequest, Message: "a message needs a method or an id"})
		case m.Method != "" && m.ID != nil:
			if err := r.request(m, line); err != nil {
				r.decline(m, err)
			}
		case m.Method != "" || !r.ofClient.deliver(m):
			r.forward(line)
		}
		r.hearing.Unlock()
	}
}

// request answers a client's request if it names an adopted thread, and else relays it.
func (r *relay) request(m message, line []byte) error {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	about := jsonl.As[subject](m.Params)
	t, err := r.thread(about.Thread)
	switch {
	case err != nil:
		return err
	case t != nil:
		return r.answer(t, m)
	}
	return r.pass(m, about, line)
}

// relay sends a request on, as line unless that is nil.
func (r *relay) relay(m message, line []byte, amend amendment) {
	r.mu.Lock()
	r.relayed[string(m.ID)] = amend
	r.mu.Unlock()
	if line == nil {
		line = encode(m)
	}
	r.forward(line)
}

// forward sends a client's message on. In a frame it may have had several lines.
func (r *relay) forward(line []byte) {
	if bytes.IndexByte(line, '\n') >= 0 {
		line = bytes.ReplaceAll(line, []byte("\n"), []byte(" "))
	}
	r.upstream.send(line)
}

func (r *relay) hearUpstream() {
	for line, err := range jsonl.Lines(r.upstream.out) {
		if err != nil {
			r.warn("", "Codex's app-server: "+err.Error())
			continue
		}
		switch m := jsonl.As[message](line); {
		case m.Method != "":
			line = r.overhear(m, line)
		case r.ofUpstream.deliver(m):
			line = nil
		default:
			r.mu.Lock()
			amend := r.relayed[string(m.ID)]
			delete(r.relayed, string(m.ID))
			r.mu.Unlock()
			if amend != nil && m.Result != nil {
				line = with(line, "result", amend(m.Result))
			}
		}
		if line != nil {
			r.send(line)
		}
	}
}

// post writes to the client, until it is sent nil.
func (r *relay) post(write func([]byte) error) {
	for line := <-r.outbox; line != nil; line = <-r.outbox {
		if write(line) != nil {
			r.end(errLeft)
		}
	}
	r.deaf.Store(true)
}

// send waits for a slow client, but not for long once the relay is ending.
func (r *relay) send(line []byte) {
	line = bytes.Clone(line)
	if r.deaf.Load() {
		return
	}
	select {
	case r.outbox <- line:
	case <-r.ctx.Done():
		select {
		case r.outbox <- line:
		case <-time.After(grace):
			r.deaf.Store(true)
		}
	}
}

func (r *relay) reply(id jsonl.Raw, result any) {
	r.send(encode(message{ID: id, Result: encode(result)}))
}

func (r *relay) refuse(id jsonl.Raw, err error) {
	if id == nil {
		id = jsonl.Raw("null")
	}
	r.send(encode(message{ID: id, Error: refusal(err)}))
}

// decline refuses a request. The terminal interface quits if some are refused, so
// it hears of those as of a turn that failed.
func (r *relay) decline(m message, err error) {
	if !r.terminal || !slices.Contains([]string{"thread/shellCommand", "thread/compact/start", "review/start"}, m.Method) {
		r.refuse(m.ID, err)
		return
	}
	thread := jsonl.As[subject](m.Params).Thread
	failed := turn{ID: uuid.NewString(), View: "notLoaded", Status: "failed", Error: object{"message": refusal(err).Message}}
	r.reply(m.ID, object{"turn": failed, "reviewThreadId": thread})
	r.notify("error", object{"threadId": thread, "turnId": failed.ID, "willRetry": false, "error": failed.Error})
}

func (r *relay) notify(method string, params object) {
	r.mu.Lock()
	muted := slices.Contains(r.muted, method)
	r.mu.Unlock()
	if !muted {
		r.send(encode(message{Method: method, Params: encode(params)}))
	}
}

// warn tells the person of something that stops nothing. Thread may be empty.
func (r *relay) warn(thread, message string) {
	params := object{"message": "handoff: " + text.EscapeControls(message)}
	if thread != "" {
		params["threadId"] = thread
	}
	r.notify("warning", params)
}

// service reads the config anew, so that an edit to it needs no restart.
func (r *relay) service() *service.Service { return r.Service.Fresh(r.Service.Warn) }

// consult makes a request of our own of the upstream. It must not be called by hearUpstream.
func (r *relay) consult(method string, params object, result any) error {
	ctx, cancel := context.WithTimeoutCause(r.ctx, time.Minute, fmt.Errorf("Codex's app-server did not answer %s", method))
	defer cancel()
	_, err := r.ofUpstream.make(ctx, r.upstream.send, method, params, result)
	return err
}
