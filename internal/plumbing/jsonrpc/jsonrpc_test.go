package jsonrpc

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// A testConn lets a test act as the remote end of a peer.
type testConn struct {
	*Peer
	t    *testing.T
	in   chan []byte
	sent chan string
}

func connect(t *testing.T, options Options) *testConn {
	w := &testConn{t: t, in: make(chan []byte), sent: make(chan string, 8)}
	w.Peer = New(func(m any) error {
		line, err := json.Marshal(m)
		if err == nil {
			w.sent <- string(line)
		}
		return err
	}, options)
	go w.Serve(t.Context(), w.in)
	return w
}

func (w *testConn) receive(line string) { w.in <- []byte(line) }

func (w *testConn) expect(want string) {
	w.t.Helper()
	if got := <-w.sent; !strings.HasPrefix(got, want) {
		w.t.Fatalf("sent %s, want %s", got, want)
	}
}

func (w *testConn) call(result any) <-chan error {
	done := make(chan error, 1)
	go func() { done <- w.Call(w.t.Context(), "work", nil, result) }()
	<-w.sent
	return done
}

func TestNotificationsPrecedeALaterReply(t *testing.T) {
	notifications := 0
	w := connect(t, Options{Notification: func(string, Raw) { notifications++ }})
	var result string
	done := w.call(&result)
	for range 5000 {
		w.receive(`{"method":"update"}`)
	}
	w.receive(`{"id":"1","result":"done"}`)
	close(w.in)
	if err := <-done; err != nil || result != "done" || notifications != 5000 {
		t.Errorf("got %q, %v after %d notifications", result, err, notifications)
	}
}

func TestAPendingRequestBlocksNoOtherMessage(t *testing.T) {
	answers := make(chan any)
	w := connect(t, Options{OmitVersion: true, Request: func(string, Raw) Reply {
		return func(context.Context) (any, error) { return <-answers, nil }
	}})
	defer close(w.in)
	done := w.call(nil)
	w.receive(`{"id":1,"method":"approve"}`) // the same id as our call's
	w.receive(`{"id":1,"result":{}}`)
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	answers <- false
	w.expect(`{"id":1,"result":false}`)
	w.receive(`{"id":"a","method":"approve"}`)
	answers <- nil
	w.expect(`{"id":"a","result":null}`)
	w.receive(`{"id":0,"method":"approve"}`)
	answers <- make(chan int)
	w.expect(`{"id":0,"error":{"code":-32603,`)
}

func TestBadMessagesAreAnswered(t *testing.T) {
	w := connect(t, Options{Malformed: func([]byte, error) bool { return true }})
	defer close(w.in)
	w.receive(`{"id":0,"method":"new"}`)
	w.expect(`{"jsonrpc":"2.0","id":0,"error":{"code":-32601,`)
	w.receive(`{"id":`)
	w.expect(`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,`)
	w.receive(`{}`)
	w.expect(`{"jsonrpc":"2.0","id":null,"error":{"code":-32600,`)
}

func TestCallsFail(t *testing.T) {
	w := connect(t, Options{})
	done := w.call(nil)
	w.receive(`{"id":1,"error":{"code":7,"message":"no"}}`)
	if rpcErr, ok := errors.AsType[*Error](<-done); !ok || rpcErr.Code != 7 || rpcErr.Message != "no" {
		t.Errorf("refusal = %v", rpcErr)
	}
	done = w.call(nil)
	close(w.in)
	if err := <-done; !errors.Is(err, ErrClosed) {
		t.Errorf("after the end: %v", err)
	}
}
