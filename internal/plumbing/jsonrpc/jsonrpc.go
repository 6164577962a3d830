// Package jsonrpc is one end of a two-way JSON-RPC conversation.
//
// One goroutine reads the other end's messages in order. It handles each
// notification itself, so a slow handler slows the sender, and a reply reaches
// its caller only after every notification that preceded it. Each request is
// answered on a goroutine of its own, so one that waits for a person holds up
// nothing. The two ends number their requests apart, and the ids may coincide.
package jsonrpc

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Raw is a JSON value whose decoding is put off.
type Raw = jsontext.Value

// The standard error codes.
const (
	ParseError     = -32700
	InvalidRequest = -32600
	MethodNotFound = -32601
	InvalidParams  = -32602
	InternalError  = -32603
)

// An Error is a refusal of a request, by either end.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    Raw    `json:"data,omitzero"`
}

func (e *Error) Error() string { return e.Message }

// ErrClosed is the cause of a call that the other end did not live to answer.
var ErrClosed = errors.New("the connection ended")

// A Reply computes the result of a request. It may block until ctx ends, which
// it does when the connection ends. An *Error is sent as it is.
type Reply func(ctx context.Context) (result any, err error)

// Followed is a result after which more is said. Then is called once Result is sent.
type Followed struct {
	Result any
	Then   func()
}

// Options say how a Peer speaks and what it does with what it hears. The
// functions are called one at a time, in the order of the messages, and must not
// wait for a Call. Any of them may be nil.
type Options struct {
	// Bare leaves out the "jsonrpc" field. It is never required of the other end.
	Bare bool
	// Notification handles a message that needs no answer.
	Notification func(method string, params Raw)
	// Request returns the Reply to a request, or nil if the method is unknown.
	Request func(method string, params Raw) Reply
	// Malformed is told of a line that is no message. A server returns true, to
	// have it answered with an error.
	Malformed func(line []byte, err error) (answer bool)
}

// A Peer is our end of a conversation. Its methods may be called from any
// goroutine.
type Peer struct {
	options Options
	send    func(message any) error
	done    chan struct{}

	mu      sync.Mutex
	lastID  int64
	pending map[string]chan<- incoming
}

type incoming struct {
	ID     Raw    `json:"id"`
	Method string `json:"method"`
	Params Raw    `json:"params"`
	Result Raw    `json:"result"`
	Error  Raw    `json:"error"`
}

type outgoing struct {
	Version string `json:"jsonrpc,omitzero"`
	ID      Raw    `json:"id,omitzero"`
	Method  string `json:"method,omitzero"`
	Params  any    `json:"params,omitzero"`
	Result  any    `json:"result,omitzero"`
	Error   *Error `json:"error,omitzero"`
}

// New returns a peer that writes with send, which must encode its argument as
// one message and be safe for concurrent use. It hears nothing until Serve.
func New(send func(message any) error, options Options) *Peer {
	return &Peer{options: options, send: send, done: make(chan struct{}), pending: map[string]chan<- incoming{}}
}

// Serve handles lines, one message each, until the channel is closed. Then it
// fails the calls in flight, cancels the replies in progress and waits for them.
// It is called once.
func (p *Peer) Serve(ctx context.Context, lines <-chan []byte) {
	ctx, cancel := context.WithCancel(ctx)
	var replies sync.WaitGroup
	for line := range lines {
		var m incoming
		switch err := decode(line, &m); {
		case err != nil:
			p.reject(line, &Error{Code: ParseError, Message: "not a JSON-RPC message: " + err.Error()})
		case m.Method != "" && present(m.ID):
			reply := p.handlerFor(m)
			replies.Go(func() { p.respond(ctx, m.ID, reply) })
		case m.Method != "":
			if p.options.Notification != nil {
				p.options.Notification(m.Method, m.Params)
			}
		case present(m.ID) || present(m.Error):
			p.deliver(m)
		default:
			p.reject(line, &Error{Code: InvalidRequest, Message: "a message needs a method or an id"})
		}
	}
	close(p.done)
	cancel()
	replies.Wait()
}

// Done is closed when the connection has ended and every notification has been
// handled.
func (p *Peer) Done() <-chan struct{} { return p.done }

// Call sends a request and decodes its result into result, unless that is nil.
// A refusal is an *Error. If ctx ends first, Call returns its cause.
func (p *Peer) Call(ctx context.Context, method string, params, result any) error {
	reply := make(chan incoming, 1)
	p.mu.Lock()
	p.lastID++
	id := strconv.FormatInt(p.lastID, 10)
	p.pending[id] = reply
	p.mu.Unlock()
	defer p.removePending(id)

	if err := p.write(outgoing{ID: Raw(id), Method: method, Params: params}); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	select {
	case m := <-reply:
		return m.decodeResult(method, result)
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-p.done:
		if len(reply) > 0 { // it was the other end's last word
			return (<-reply).decodeResult(method, result)
		}
		return fmt.Errorf("%s: %w", method, ErrClosed)
	}
}

// Notify sends a message that gets no answer.
func (p *Peer) Notify(method string, params any) error {
	return p.write(outgoing{Method: method, Params: params})
}

func (p *Peer) write(m outgoing) error {
	if !p.options.Bare {
		m.Version = "2.0"
	}
	return p.send(m)
}

func (p *Peer) removePending(id string) chan<- incoming {
	p.mu.Lock()
	defer p.mu.Unlock()
	reply := p.pending[id]
	delete(p.pending, id)
	return reply
}

// deliver hands a reply to its call. Some programs echo a numeric id as a string.
func (p *Peer) deliver(m incoming) {
	if reply := p.removePending(strings.Trim(string(m.ID), `"`)); reply != nil {
		reply <- m
	}
}

func (p *Peer) handlerFor(m incoming) Reply {
	if p.options.Request != nil {
		if reply := p.options.Request(m.Method, m.Params); reply != nil {
			return reply
		}
	}
	return func(context.Context) (any, error) {
		return nil, &Error{Code: MethodNotFound, Message: "unknown method " + m.Method}
	}
}

func (p *Peer) respond(ctx context.Context, id Raw, reply Reply) {
	result, err := reply(ctx)
	if followed, ok := result.(Followed); ok && err == nil {
		result = followed.Result
		defer followed.Then()
	}
	if result == nil {
		result = Raw("null")
	}
	if err == nil {
		// A result that cannot be encoded is answered as an error.
		if err = p.write(outgoing{ID: id, Result: result}); err == nil {
			return
		}
	}
	rpcErr, ok := errors.AsType[*Error](err)
	if !ok {
		rpcErr = &Error{Code: InternalError, Message: err.Error()}
	}
	_ = p.write(outgoing{ID: id, Error: rpcErr}) // nobody is left to tell
}

func (p *Peer) reject(line []byte, err *Error) {
	if p.options.Malformed != nil && p.options.Malformed(line, err) {
		_ = p.write(outgoing{ID: Raw("null"), Error: err}) // nobody is left to tell
	}
}

func (m incoming) decodeResult(method string, result any) error {
	if present(m.Error) {
		rpcErr := new(Error)
		if decode(m.Error, rpcErr) != nil || rpcErr.Message == "" {
			rpcErr.Message = string(m.Error)
		}
		return rpcErr
	}
	if result == nil || !present(m.Result) {
		return nil
	}
	if err := decode(m.Result, result); err != nil {
		return fmt.Errorf("%s: unexpected reply: %w", method, err)
	}
	return nil
}

func present(v Raw) bool { return len(v) > 0 && v.Kind() != 'n' }

func decode(data []byte, v any) error {
	return json.Unmarshal(data, v, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}
