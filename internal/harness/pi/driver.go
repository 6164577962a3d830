package pi

import (
	"context"
	"fmt"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
)

type driver struct{ startLimit time.Duration }

// Drive implements harness.Driver.
func (d driver) Drive(ctx context.Context, turn harness.Turn, watcher harness.Watcher) (string, error) {
	args, err := prepareArgs(turn, append([]string{"bash"}, readTools...))
	if err != nil {
		return "", err
	}
	process, err := harness.Start(ctx, turn.Launch, append(args, "--mode", "rpc"), watcher)
	if err != nil {
		return "", err
	}
	s := newStream(turn, process, watcher)
	err = d.readUntilDone(ctx, s)
	process.Close()
	s.flushCalls()
	s.reportSession()
	if ctx.Err() != nil && err != nil {
		err = context.Cause(ctx)
	}
	return s.answer, err
}

// readUntilDone handles Pi's output until the turn is over. It cancels pending
// questions before it returns.
func (d driver) readUntilDone(ctx context.Context, s *stream) error {
	ctx, cancel := context.WithCancel(ctx)
	defer s.pendingAsks.Wait()
	defer cancel()
	startTimeout := time.After(d.startLimit)
	s.send(object{"type": "get_state"})
	for !s.done {
		select {
		case line, ok := <-s.process.Lines:
			if !ok {
				return earlyExitError(s)
			}
			s.handle(ctx, line)
			if s.state.ID != "" || s.asked {
				startTimeout = nil
			}
		case <-startTimeout:
			go s.process.Stop()
			message := strings.TrimSpace(harness.ErrStartTimeout.Error() + "\n" + s.process.ExtraOutput())
			return harness.WrapStartTimeout(&event.Failure{Kind: event.Timeout, Message: message, Next: "Check that `pi --mode rpc` starts."})
		}
	}
	return s.err
}

// earlyExitError returns the error for a Pi process that exited before the turn was over.
func earlyExitError(s *stream) error {
	err := s.process.ExitError()
	switch output := s.process.ExtraOutput(); {
	case s.state.ID != "":
	case strings.Contains(output, "No session found"):
		return unknownSessionError(s.turn.Session)
	case strings.Contains(output, "Unknown option"):
		return &event.Failure{Kind: event.Other, Message: output, Next: "Check the backend's options, and update Pi."}
	case strings.Contains(output, "No models available"):
		return &event.Failure{Kind: event.Auth, Message: output}
	}
	return err
}

func unknownSessionError(id string) error {
	return &event.Failure{Kind: event.Other, Message: fmt.Sprintf("Pi has no session %q", id), Next: "Start a new run, or check the backend's PI_CODING_AGENT_DIR."}
}

// classifyError converts an error message to an *event.Failure. The message may start
// with an HTTP status.
func classifyError(message string) error {
	return harness.ProviderError{Message: message}.Failure(time.Now())
}
