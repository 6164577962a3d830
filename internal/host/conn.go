package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"handoff/internal/config"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
)

// silenceTimeout is how long a host may be silent before the connection counts as lost.
const silenceTimeout = 6 * Heartbeat

// A Conn is the sender's end of a connection.
type Conn struct {
	config.Host
	Greeting
	// Banner is the start of what the host printed before its greeting.
	Banner string

	cmd     *exec.Cmd
	stdin   io.WriteCloser
	stdout  io.Closer
	printed tailBuffer // standard error, and standard output before the greeting
	exited  chan struct{}
	closing sync.Once

	peer    *jsonrpc.Peer
	heardAt atomic.Int64 // by the wall clock, which goes on while this machine sleeps
	// damaged is set once a message could not be read. Nothing after that counts, since it would leave a gap.
	damaged atomic.Bool

	mu       sync.Mutex // held while the handler runs
	handler  func(params jsonrpc.Raw) error
	stopCall context.CancelCauseFunc
}

// An activityReader records when it last read something.
type activityReader struct {
	io.Reader
	at *atomic.Int64
}

func (r activityReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if n > 0 {
		r.at.Store(time.Now().UnixMilli())
	}
	return n, err
}

// serve reads the host's messages until the connection ends, and ends one that has gone silent.
func (c *Conn) serve(stdout io.Reader) {
	c.peer = jsonrpc.NewLinePeer(c.stdin, jsonrpc.Options{Notification: c.notified, Malformed: func([]byte, error) bool {
		_ = c.closeDamaged() // the call in progress reports it
		return false
	}})
	go c.peer.ServeLines(context.Background(), stdout) //nolint:errcheck // the calls fail with it
	go func() {
		for tick := time.Tick(time.Second); time.Since(c.HeardAt()) < silenceTimeout; {
			select {
			case <-tick:
			case <-c.peer.Done():
				return
			}
		}
		c.Close()
	}()
}

// HeardAt returns when the host last sent anything.
func (c *Conn) HeardAt() time.Time { return time.UnixMilli(c.heardAt.Load()) }

func (c *Conn) notified(method string, params jsonrpc.Raw) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.handler == nil || method == Alive || c.damaged.Load() {
		return
	}
	if err := c.handler(params); err != nil {
		c.handler = nil
		c.stopCall(err)
	}
}

// Close ends the connection, and the command. It may be repeated.
func (c *Conn) Close() {
	c.closing.Do(func() {
		c.stdin.Close()
		c.stdout.Close()
		if c.cmd.Process.Signal(syscall.SIGTERM) != nil {
			_ = c.cmd.Process.Kill() // Windows has no other signal
		}
	})
}

// closeDamaged ends a connection on which a message could not be read, and returns the error for that.
func (c *Conn) closeDamaged() error {
	c.damaged.Store(true)
	c.Close()
	return &AwayError{c.Name, "it sent a message that cannot be read", "Make sure that nothing else prints to standard output there, such as a login script."}
}

// Call sends a request, and decodes the answer into result unless that is nil. The error is
// an *AwayError if the request may or may not have been carried out.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	var raw jsonrpc.Raw
	err := c.peer.Call(ctx, method, Encode(params), &raw)
	answer, answered := errors.AsType[*jsonrpc.Error](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case c.damaged.Load():
		return c.closeDamaged()
	case answered && answer.Code == RefusedCode:
		return refusal.Errorf("host %s: %s", c.Name, c.errorText(answer))
	case answered && answer.Code != StoppedCode:
		return fmt.Errorf("host %s: %s", c.Name, c.errorText(answer))
	case err != nil:
		return c.lost()
	case result != nil && len(raw) > 0 && json.Unmarshal(raw, result) != nil:
		return c.closeDamaged()
	}
	return nil
}

func (c *Conn) errorText(answer *jsonrpc.Error) string {
	return c.ReplaceIDs(text.EscapeControls(text.CutMiddle(answer.Message, 4000)), nil)
}

// runID matches an id that is not part of a path.
var runID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[^\w/\\-])(hd-\d{4}-[0-9A-Z]+)\b`) })

// ReplaceIDs replaces the ids of the host's runs in s, which would name other runs here. One
// that ownIDs lacks gets "@" and the host's name.
func (c *Conn) ReplaceIDs(s string, ownIDs map[string]string) string {
	return runID().ReplaceAllStringFunc(s, func(match string) string {
		before, id, _ := strings.Cut(match, "hd-")
		if own, ok := ownIDs["hd-"+id]; ok {
			return before + own
		}
		return match + "@" + c.Name
	})
}

func (c *Conn) lost() error { return c.away("the connection was lost", c.tryAdvice()) }

// callWith is Call for a request whose answer follows notifications. An error of handle
// ends the call. Only one such call may be in progress.
func (c *Conn) callWith(ctx context.Context, method string, params, result any, handle func(params jsonrpc.Raw) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	set := func(handler func(jsonrpc.Raw) error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.handler, c.stopCall = handler, stop
	}
	set(handle)
	defer set(nil)
	return c.Call(ctx, method, params, result)
}

// Watch passes a job's updates to apply until the job has ended.
func (c *Conn) Watch(ctx context.Context, from Cursor, apply func(Update) error) (ending Ending, err error) {
	err = c.callWith(ctx, Watch, from, &ending, func(params jsonrpc.Raw) error {
		var u Update
		if json.Unmarshal(params, &u) != nil {
			return c.closeDamaged()
		}
		return apply(u)
	})
	return ending, err
}
