package dsh

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
)

// errDisconnected means that dsh exited or closed the connection. The process's ExitError
// method gives the reason.
var errDisconnected = errors.New("DSH hung up")

// A logFilter is a Watcher that passes each output line to keep, and logs it only if
// keep returns true.
type logFilter struct {
	harness.Watcher
	keep func(line []byte) (log bool)
}

func (t logFilter) Log(line []byte) {
	if t.keep(line) {
		t.Watcher.Log(line)
	}
}

// startWeb starts the web server. The returned channel receives its URL when it is ready.
func startWeb(ctx context.Context, turn harness.Turn, watcher harness.Watcher) (*harness.Process, <-chan string, error) {
	args, err := prepareArgs(turn, "web", "")
	if err != nil {
		return nil, nil, err
	}
	ready := make(chan string, 1)
	process, err := harness.Start(ctx, turn.Launch, append(args, "--host", "127.0.0.1", "--port", "0", "--no-open"), logFilter{watcher, func(line []byte) bool {
		var port uint16
		if _, err := fmt.Fscanf(bytes.NewReader(line), "dsh web: http://127.0.0.1:%d", &port); err == nil {
			select {
			case ready <- fmt.Sprint("http://127.0.0.1:", port):
			default:
			}
		}
		return true
	}})
	return process, ready, err
}

// driveWeb runs a turn through the web API.
func (d driver) driveWeb(ctx context.Context, turn harness.Turn, watcher harness.Watcher) (string, error) {
	process, ready, err := startWeb(ctx, turn, watcher)
	if err != nil {
		return "", err
	}
	alive, cancel := context.WithCancelCause(ctx)
	go func() {
		for range process.Lines { //nolint:revive // wait for the process to exit; it prints no JSON
		}
		cancel(errDisconnected)
	}()

	s := newStream(turn, watcher)
	if err = d.runPrompt(alive, ready, s); errors.Is(err, errDisconnected) {
		select { // an exiting process closes its sockets first, so wait for the exit
		case <-alive.Done():
		case <-time.After(time.Second):
		}
	}
	cause := context.Cause(alive)
	cancel(nil)
	s.finish()
	process.Stop() // the server never exits by itself; it saves its sessions when it gets the signal
	process.Close()
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(cause, errDisconnected):
		err = process.ExitError()
	case errors.Is(err, harness.ErrStartTimeout):
		err = startTimeoutError(process)
	}
	return s.answer, err
}

func startTimeoutError(process *harness.Process) error {
	message := strings.TrimSpace(harness.ErrStartTimeout.Error() + "\n" + process.ExtraOutput())
	return harness.WrapStartTimeout(&event.Failure{Kind: event.Timeout, Message: message, Next: "Check that `dsh web` starts."})
}

// runPrompt opens the turn's session, sends the prompt, and handles events until the
// agent is done.
func (d driver) runPrompt(ctx context.Context, ready <-chan string, s *stream) error {
	start, cancel := context.WithTimeoutCause(ctx, d.startLimit, harness.ErrStartTimeout)
	defer cancel()
	select {
	case url := <-ready:
		s.api = newAPIClient(url)
	case <-start.Done():
		return context.Cause(start)
	}
	frames, err := s.api.listen(ctx, start)
	if err != nil {
		return startError(start, s.turn, err)
	}
	s.session, err = sendPrompt(start, s.api, s.turn)
	if err != nil {
		return startError(start, s.turn, err)
	}
	return s.readUntilDone(ctx, frames)
}

// startError returns the error to report when connecting or sending the prompt
// failed with err. start is the context that limits those steps.
func startError(start context.Context, turn harness.Turn, err error) error {
	if start.Err() != nil {
		return context.Cause(start)
	}
	if apiErr, ok := errors.AsType[*apiError](err); ok && apiErr.Code == "session-not-found" {
		return &event.Failure{Kind: event.Other, Message: fmt.Sprintf("DSH has no session %q", turn.Session), Next: "Start a new run, or check the backend's DSH_HOME."}
	}
	return err
}

// sendPrompt sends a turn's prompt, and returns the id of the session that received it.
func sendPrompt(ctx context.Context, a apiClient, turn harness.Turn) (session string, err error) {
	session = turn.Session
	switch {
	case session == "":
		session, err = a.callForSession(ctx, "session.create", object{"cwd": turn.Dir})
	case turn.Fork:
		session, err = a.callForSession(ctx, "session.fork", object{"sessionId": session})
	}
	if err != nil {
		return session, err
	}
	_, err = a.callForSession(ctx, "session.prompt", object{"sessionId": session, "mode": "queue", "content": []object{{"type": "text", "text": turn.Prompt}}})
	return session, err
}
