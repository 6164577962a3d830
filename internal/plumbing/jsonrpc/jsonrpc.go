// Package jsonrpc implements one end of a two-way JSON-RPC connection.
//
// One goroutine reads incoming messages in order, and handles notifications itself. So
// a slow handler slows the sender, and a call returns only after all earlier
// notifications were handled. Each incoming request is answered in a new goroutine, so
// a request that waits for the user blocks nothing else. Each end numbers its own
// requests, so both may use the same id.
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

// Raw is a JSON value that has not been decoded yet.
type Raw = jsontext.Value

// The standard error codes.
const (
	ParseError     = -32700
	InvalidRequest = -32600
	MethodNotFound = -32601
	InvalidParams  = -32602
	InternalError  = -32603
)

// An Error is an error response, sent by either end.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    Raw    `json:"data,omitzero"`
}

func (e *Error) Error() string { return e.Message }

// ErrClosed means that the connection ended before a call was answered.
var ErrClosed = errors.New("the connection ended")

// A Reply computes the result of a request. It may block until ctx is cancelled, which
// happens when the connection ends. If it returns an *Error, that is sent unchanged.
type Reply func(ctx context.Context) (result any, err error)

// ResultWithCallback is a result with a callback. AfterSend is called after Result has been sent.
type ResultWithCallback struct {
	Result    any
	AfterSend func()
}

// Options configures a Peer. The callbacks are called one at a time, in the order of
// the messages, and must not wait for a Call. Any of them may be nil.
type Options struct {
	// OmitVersion omits the "jsonrpc" field from outgoing messages. Incoming messages never need it.
	OmitVersion bool
	// Notification handles a message that needs no answer.
	Notification func(method string, params Raw)
	// Request returns the Reply to a request, or nil if the method is unknown.
	Request func(method string, params Raw) Reply
	// Malformed is called for a line that is not a valid message. If it returns true, the
	// peer sends an error response, as a server should.
	Malformed func(line []byte, err error) (answer bool)
}

// A Peer is the local end of a connection. It is safe for concurrent use.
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

// New returns a peer that writes messages with send. send must encode its argument as
// one message and be safe for concurrent use. The peer receives nothing until Serve is
// called.
func New(send func(message any) error, options Options) *Peer {
	return &Peer{options: options, send: send, done: make(chan struct{}), pending: map[string]chan<- incoming{}}
}

// Serve handles one message per line until lines is closed. Then it fails the pending
// calls, cancels the running Reply functions and waits for them. Call it only once.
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

// Call sends a request and decodes the response into result, unless result is nil. An
// error response is returned as an *Error. If ctx ends first, Call returns ctx's
// cause.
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
		if len(reply) > 0 { // the reply arrived just before the connection ended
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
	if !p.options.OmitVersion {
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

// deliver passes a response to the call that waits for it. Some programs return a
// numeric id as a string.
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
	if followed, ok := result.(ResultWithCallback); ok && err == nil {
		result = followed.Result
		defer followed.AfterSend()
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
	_ = p.write(outgoing{ID: id, Error: rpcErr}) // a write error cannot be reported to anyone
}

func (p *Peer) reject(line []byte, err *Error) {
	if p.options.Malformed != nil && p.options.Malformed(line, err) {
		_ = p.write(outgoing{ID: Raw("null"), Error: err}) // a write error cannot be reported to anyone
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
