// Package wire is a JSON-RPC client for tests. It can validate the server's messages
// against a protocol's published schema.
package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"handoff/e2e/rig"
	"handoff/internal/plumbing/jsonl"
)

// Object is a JSON object.
type Object = map[string]any

// A Message is one line from the server.
type Message struct {
	Line    string
	ReplyTo string // the method of the request that it replies to, if any
	fields  any
}

// At returns the value at a path such as result.data.0.id, or nil.
func (m Message) At(path string) any {
	value := m.fields
	for name := range strings.SplitSeq(path, ".") {
		list, _ := value.([]any)
		fields, _ := value.(Object)
		if i, err := strconv.Atoi(name); err == nil && i < len(list) {
			value = list[i]
		} else {
			value = fields[name]
		}
	}
	return value
}

// Text returns the value at a path as text, or "".
func (m Message) Text(path string) string {
	if value := m.At(path); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

// Each returns the text at a path in each element of a list.
func (m Message) Each(list, path string) (texts []string) {
	elements, _ := m.At(list).([]any)
	for i := range elements {
		texts = append(texts, m.Text(fmt.Sprintf("%s.%d.%s", list, i, path)))
	}
	return texts
}

// Parse reads a message.
func Parse(line string) Message {
	m := Message{Line: line}
	_ = json.Unmarshal([]byte(line), &m.fields) // an invalid line has no fields, so it fails schema validation
	return m
}

// A Client talks to a server process over that process's standard input and output.
type Client struct {
	Cmd *exec.Cmd
	In  io.WriteCloser
	Out io.Closer

	t      testing.TB
	stderr bytes.Buffer
	ended  chan struct{}

	mu       sync.Mutex
	changed  chan struct{} // closed and replaced for each message
	messages []Message
	returned map[int]bool
	requests map[string]string // methods by id
}

// Start starts a server. When the test ends, check is called with each message from the
// server, unless check is nil.
func Start(t testing.TB, cmd *exec.Cmd, check func(Message) error) *Client {
	t.Helper()
	c := &Client{Cmd: cmd, t: t, ended: make(chan struct{}), changed: make(chan struct{}), returned: map[int]bool{}, requests: map[string]string{}}
	c.In, _ = cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	c.Out, cmd.Stderr, cmd.Cancel, cmd.WaitDelay = out, &c.stderr, c.In.Close, 30*time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go c.readLoop(out)
	t.Cleanup(func() {
		if _, stderr := c.Wait(); strings.Contains(stderr, "goroutine ") { // a panic, or a race under GOFLAGS=-race
			t.Error(stderr)
		}
		if check == nil {
			return
		}
		for _, m := range c.Messages() {
			if err := check(m); err != nil {
				t.Errorf("%.600s\nbreaks the schema: %.1500v", m.Line, err)
			}
		}
	})
	return c
}

func (c *Client) readLoop(out io.Reader) {
	defer close(c.ended)
	for line, err := range jsonl.Lines(out) {
		if err != nil {
			break
		}
		m := Parse(string(line))
		c.mu.Lock()
		if m.At("method") == nil {
			m.ReplyTo = c.requests[m.Text("id")]
		}
		c.messages = append(c.messages, m)
		close(c.changed)
		c.changed = make(chan struct{})
		c.mu.Unlock()
	}
	_ = c.Cmd.Wait() // Wait reports it
}

// Wait returns the server's exit code and standard error, once it has ended.
func (c *Client) Wait() (code int, stderr string) {
	c.t.Helper()
	select {
	case <-c.ended:
	case <-time.After(rig.Timeout):
		c.t.Fatal("the server did not end")
	}
	return c.Cmd.ProcessState.ExitCode(), c.stderr.String()
}

// Messages returns every message received so far.
func (c *Client) Messages() []Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.messages)
}

// Send writes a message.
func (c *Client) Send(message Object) {
	message["jsonrpc"] = "2.0"
	_ = json.NewEncoder(c.In).Encode(message) // a failed write shows up as a missing reply
}

// CallAsync sends a request, and returns a function that waits for the reply.
func (c *Client) CallAsync(method string, params Object) func() Message {
	c.mu.Lock()
	id := len(c.requests) + 1
	c.requests[strconv.Itoa(id)] = method
	c.mu.Unlock()
	c.Send(Object{"id": id, "method": method, "params": params})
	return func() Message {
		c.t.Helper()
		return c.await("the reply to "+method, func(m Message) bool { return m.ReplyTo != "" && m.Text("id") == strconv.Itoa(id) })
	}
}

// Call makes a request that must succeed.
func (c *Client) Call(method string, params Object) Message {
	c.t.Helper()
	reply := c.CallAsync(method, params)()
	if reply.At("error") != nil {
		c.t.Fatalf("%s: %s", method, reply.Line)
	}
	return reply
}

// CallFails makes a request that must fail with an error message containing text.
func (c *Client) CallFails(method string, params Object, text string) {
	c.t.Helper()
	if reply := c.CallAsync(method, params)(); !strings.Contains(reply.Text("error.message"), text) {
		c.t.Errorf("%s: want an error with %q, got %s", method, text, reply.Line)
	}
}

// Answer replies to a request from the server.
func (c *Client) Answer(request Message, result Object) {
	c.Send(Object{"id": request.At("id"), "result": result})
}

// Await waits for the first message that contains all of texts and has not been
// returned before.
func (c *Client) Await(texts ...string) Message {
	c.t.Helper()
	return c.await(fmt.Sprintf("%q", texts), func(m Message) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.Line, text) })
	})
}

func (c *Client) await(what string, match func(Message) bool) Message {
	c.t.Helper()
	timeout := time.After(rig.Timeout)
	for next, last := 0, false; ; {
		c.mu.Lock()
		messages, changed := c.messages, c.changed
		c.mu.Unlock()
		for ; next < len(messages); next++ {
			if !c.returned[next] && match(messages[next]) {
				c.returned[next] = true
				return messages[next]
			}
		}
		if last {
			for _, m := range messages[max(0, len(messages)-15):] {
				c.t.Logf("%.400s", m.Line)
			}
			c.t.Fatal("the server never sent", what)
		}
		select {
		case <-changed:
		case <-c.ended:
			last = true
		case <-timeout:
			last = true
		}
	}
}
