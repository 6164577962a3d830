// Package wire plays the client of a JSON-RPC server in a test, and holds what the
// server says to a protocol's published schema.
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
	Answers string // the method of the request that it replies to, if any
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
	_ = json.Unmarshal([]byte(line), &m.fields) // then it has no fields, and fits no schema
	return m
}

// A Client has a server on its standard input and output.
type Client struct {
	Cmd *exec.Cmd
	In  io.WriteCloser
	Out io.Closer

	t      testing.TB
	stderr bytes.Buffer
	ended  chan struct{}

	mu       sync.Mutex
	news     chan struct{} // closed and replaced for each message
	heard    []Message
	taken    map[int]bool
	requests map[string]string // methods by id
}

// Start starts a server. When the test ends, each of its messages is given to check,
// unless that is nil.
func Start(t testing.TB, cmd *exec.Cmd, check func(Message) error) *Client {
	t.Helper()
	c := &Client{Cmd: cmd, t: t, ended: make(chan struct{}), news: make(chan struct{}), taken: map[int]bool{}, requests: map[string]string{}}
	c.In, _ = cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	c.Out, cmd.Stderr, cmd.Cancel, cmd.WaitDelay = out, &c.stderr, c.In.Close, 30*time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go c.hear(out)
	t.Cleanup(func() {
		if _, stderr := c.Wait(); strings.Contains(stderr, "goroutine ") { // a panic, or a race under GOFLAGS=-race
			t.Error(stderr)
		}
		for _, m := range c.Heard() {
			if check == nil {
				break
			} else if err := check(m); err != nil {
				t.Errorf("%.600s\nbreaks the schema: %.1500v", m.Line, err)
			}
		}
	})
	return c
}

func (c *Client) hear(out io.Reader) {
	defer close(c.ended)
	for line, err := range jsonl.Lines(out) {
		if err != nil {
			break
		}
		m := Parse(string(line))
		c.mu.Lock()
		if m.At("method") == nil {
			m.Answers = c.requests[m.Text("id")]
		}
		c.heard = append(c.heard, m)
		close(c.news)
		c.news = make(chan struct{})
		c.mu.Unlock()
	}
	_ = c.Cmd.Wait() // Wait reports it
}

// Wait returns the server's exit code and standard error, once it has ended.
func (c *Client) Wait() (code int, stderr string) {
	c.t.Helper()
	select {
	case <-c.ended:
	case <-time.After(rig.Patience):
		c.t.Fatal("the server did not end")
	}
	return c.Cmd.ProcessState.ExitCode(), c.stderr.String()
}

// Heard returns every message so far.
func (c *Client) Heard() []Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.heard)
}

// Send writes a message.
func (c *Client) Send(message Object) {
	message["jsonrpc"] = "2.0"
	_ = json.NewEncoder(c.In).Encode(message) // its answer will be missed
}

// Begin sends a request, and returns what waits for the reply.
func (c *Client) Begin(method string, params Object) func() Message {
	c.mu.Lock()
	id := len(c.requests) + 1
	c.requests[strconv.Itoa(id)] = method
	c.mu.Unlock()
	c.Send(Object{"id": id, "method": method, "params": params})
	return func() Message {
		c.t.Helper()
		return c.await("the reply to "+method, func(m Message) bool { return m.Answers != "" && m.Text("id") == strconv.Itoa(id) })
	}
}

// Call makes a request that must succeed.
func (c *Client) Call(method string, params Object) Message {
	c.t.Helper()
	reply := c.Begin(method, params)()
	if reply.At("error") != nil {
		c.t.Fatalf("%s: %s", method, reply.Line)
	}
	return reply
}

// Refused makes a request that must fail with a message that holds a text.
func (c *Client) Refused(method string, params Object, text string) {
	c.t.Helper()
	if reply := c.Begin(method, params)(); !strings.Contains(reply.Text("error.message"), text) {
		c.t.Errorf("%s: want an error with %q, got %s", method, text, reply.Line)
	}
}

// Answer replies to a request of the server's.
func (c *Client) Answer(request Message, result Object) {
	c.Send(Object{"id": request.At("id"), "result": result})
}

// Await returns the first message that holds all of texts and has not been returned before.
func (c *Client) Await(texts ...string) Message {
	c.t.Helper()
	return c.await(fmt.Sprintf("%q", texts), func(m Message) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.Line, text) })
	})
}

func (c *Client) await(what string, match func(Message) bool) Message {
	c.t.Helper()
	patience := time.After(rig.Patience)
	for next, last := 0, false; ; {
		c.mu.Lock()
		heard, news := c.heard, c.news
		c.mu.Unlock()
		for ; next < len(heard); next++ {
			if !c.taken[next] && match(heard[next]) {
				c.taken[next] = true
				return heard[next]
			}
		}
		if last {
			for _, m := range heard[max(0, len(heard)-15):] {
				c.t.Logf("%.400s", m.Line)
			}
			c.t.Fatal("the server never sent", what)
		}
		select {
		case <-news:
		case <-c.ended:
			last = true
		case <-patience:
			last = true
		}
	}
}
