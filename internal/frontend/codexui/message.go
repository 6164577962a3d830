package codexui

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/plumbing/text"
)

type object = map[string]any

// A message is a request, a notification or a reply, in either direction.
type message struct {
	ID     jsonl.Raw      `json:"id,omitzero"`
	Method string         `json:"method,omitzero"`
	Params jsonl.Raw      `json:"params,omitzero"`
	Result jsonl.Raw      `json:"result,omitzero"`
	Error  *jsonrpc.Error `json:"error,omitzero"`
}

// encode returns v as JSON. It is only for values that this package builds, which cannot
// fail to encode.
func encode(v any) jsonl.Raw {
	line, err := jsonl.Encode(v)
	if err != nil {
		panic(err)
	}
	return line[:len(line)-1]
}

// decode reads a client's parameters.
func decode[T any](params jsonl.Raw) (value T, err error) {
	if err := jsonl.Decode(params, &value); err != nil {
		return value, &jsonrpc.Error{Code: jsonrpc.InvalidParams, Message: "invalid parameters: " + err.Error()}
	}
	return value, nil
}

// editObject applies change to the fields of a JSON object. Other fields stay as they are.
func editObject(raw jsonl.Raw, change func(fields map[string]jsonl.Raw)) jsonl.Raw {
	fields := jsonl.As[map[string]jsonl.Raw](raw)
	if fields == nil {
		return raw
	}
	change(fields)
	return encode(fields)
}

// withField returns a JSON object with one field set.
func withField(raw jsonl.Raw, name string, value any) jsonl.Raw {
	return editObject(raw, func(fields map[string]jsonl.Raw) { fields[name] = encode(value) })
}

func rpcError(err error) *jsonrpc.Error {
	if refused, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return refused
	}
	return &jsonrpc.Error{Code: jsonrpc.InvalidRequest, Message: text.EscapeControls(event.Explain(err))}
}

// ownIDPrefix starts the ids of handoff's own requests. It separates them from the relayed
// requests on the same connection.
const ownIDPrefix = `"handoff-`

// pendingCalls holds the unanswered requests that handoff itself sent to the client or to
// the upstream.
type pendingCalls struct {
	mu      sync.Mutex
	count   int
	waiting map[string]chan message
}

// call sends a request, and decodes its result. It returns the request's id too.
func (c *pendingCalls) call(ctx context.Context, send func([]byte), method string, params, result any) (id jsonl.Raw, err error) {
	replied := make(chan message, 1)
	c.mu.Lock()
	c.count++
	if c.waiting == nil {
		c.waiting = map[string]chan message{}
	}
	id = fmt.Appendf(nil, `%s%d"`, ownIDPrefix, c.count)
	c.waiting[string(id)] = replied
	c.mu.Unlock()

	send(encode(message{ID: id, Method: method, Params: encode(params)}))
	select {
	case reply := <-replied:
		if reply.Error != nil {
			return id, reply.Error
		}
		if result == nil {
			return id, nil
		}
		return id, jsonl.Decode(reply.Result, result)
	case <-ctx.Done():
		return id, context.Cause(ctx)
	}
}

// deliver passes a reply to the call that it answers, and reports whether there is such a
// call. A call that has stopped waiting still counts.
func (c *pendingCalls) deliver(reply message) bool {
	if !strings.HasPrefix(string(reply.ID), ownIDPrefix) {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	replied, ours := c.waiting[string(reply.ID)]
	delete(c.waiting, string(reply.ID))
	if ours {
		replied <- reply
	}
	return ours
}
