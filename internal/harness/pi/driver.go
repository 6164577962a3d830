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
	args, err := arguments(turn, append([]string{"bash"}, readers...))
	if err != nil {
		return "", err
	}
	process, err := harness.Start(ctx, turn.Launch, append(args, "--mode", "rpc"), watcher)
	if err != nil {
		return "", err
	}
	s := newStream(turn, process, watcher)
	err = d.follow(ctx, s)
	process.Close()
	s.flush()
	s.announce()
	if ctx.Err() != nil && err != nil {
		err = context.Cause(ctx)
	}
	return s.answer, err
}

// follow reads until Pi has nothing more to do. It takes back open questions.
func (d driver) follow(ctx context.Context, s *stream) error {
	ctx, cancel := context.WithCancel(ctx)
	defer s.asking.Wait()
	defer cancel()
	silence := time.After(d.startLimit)
	s.send(object{"type": "get_state"})
	for !s.done {
		select {
		case line, ok := <-s.process.Lines:
			if !ok {
				return earlyExit(s)
			}
			s.handle(ctx, line)
			if s.state.ID != "" || s.asked {
				silence = nil
			}
		case <-silence:
			go s.process.Stop()
			message := strings.TrimSpace(harness.ErrSilent.Error() + "\n" + s.process.Noise())
			return &event.Failure{Kind: event.Timeout, Message: message, Next: "Check that `pi --mode rpc` starts."}
		}
	}
	return s.err
}

// earlyExit explains a Pi that ended before its turn did.
func earlyExit(s *stream) error {
	err := s.process.Exit()
	switch noise := s.process.Noise(); {
	case s.state.ID != "":
	case strings.Contains(noise, "No session found"):
		return unknownSession(s.turn.Session)
	case strings.Contains(noise, "Unknown option"):
		return &event.Failure{Kind: event.Other, Message: noise, Next: "Check the backend's options, and update Pi."}
	case strings.Contains(noise, "No models available"):
		return &event.Failure{Kind: event.Auth, Message: noise}
	}
	return err
}

func unknownSession(id string) error {
	return &event.Failure{Kind: event.Other, Message: fmt.Sprintf("Pi has no session %q", id), Next: "Start a new run, or check the backend's PI_CODING_AGENT_DIR."}
}

// failure classifies an error, which begins with its HTTP status if it has one.
func failure(message string) error {
	status := 0
	_, _ = fmt.Sscanf(message, "%3d", &status)
	return &event.Failure{Kind: harness.Classify(status, message), Message: message}
}
