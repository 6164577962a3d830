package supervisor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/google/uuid"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/run"
	"handoff/internal/store"
)

// listen looks for messages from other processes when one signals. It also looks
// at intervals, in case a signal was lost or the machine slept.
func (s *supervisor) listen(ctx context.Context, signals <-chan os.Signal) {
	interval := 10 * time.Second
	if signals == nil {
		interval = 500 * time.Millisecond
	}
	tick := time.Tick(interval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		case <-tick:
		}
		// A job that is on a host is cancelled there, and its work still comes back.
		if s.lock.CancelRequested() && (!s.current().IsOnHost() || s.lock.AbandonRequested()) {
			s.abort(run.ErrInterrupted)
		}
		s.wake()
	}
}

// wake ends the current sleep, or else the next one.
func (s *supervisor) wake() {
	select {
	case s.wakeups <- struct{}{}:
	default:
	}
}

// sleep blocks until wake is called or ctx ends.
func (s *supervisor) sleep(ctx context.Context) error {
	select {
	case <-s.wakeups:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Ask puts a request to the person if the run's access is Ask, or if it is a question
// and the run is attended. It refuses any other.
func (s *supervisor) Ask(ctx context.Context, request event.Request) (event.Answer, error) {
	request.Text, request.Detail = s.secrets.String(request.Text), s.secrets.String(request.Detail)
	asked := event.Event{Kind: event.Permission, ID: uuid.NewString(), Request: &request, Outcome: event.NotRun}
	answer := event.Answer{Text: "Nobody is here to decide this. Go on without it, and say so in your answer."}
	if r := s.current(); r.Access == access.Ask || r.State.Attended && request.Kind == event.Question {
		var err error
		if answer, err = s.waitForAnswer(ctx, asked); err != nil {
			return event.Answer{}, err
		}
		if answer.Text != "" {
			defer s.Emit(event.Event{Kind: event.Prompt, Reply: true, Text: answer.Text})
		}
	}
	if answer.Allow {
		asked.Outcome = event.OK
	}
	s.Emit(asked)
	return answer, nil
}

func (s *supervisor) waitForAnswer(ctx context.Context, asked event.Event) (event.Answer, error) {
	s.askMu.Lock()
	defer s.askMu.Unlock()
	asked.Partial, asked.Outcome = true, ""
	s.setStatus(store.Waiting, func(r *store.Run) { r.Pending = &store.Pending{ID: asked.ID, Request: *asked.Request} })
	defer s.setStatus(store.Running, func(r *store.Run) { r.Pending = nil })
	s.Emit(asked)
	s.progressf("waiting for `handoff approve %[1]s` or `handoff deny %[1]s`: %v", s.current().ID, asked.Request)
	for {
		if answer, err := s.lock.ReadAnswer(asked.ID); !errors.Is(err, fs.ErrNotExist) {
			return answer, err
		}
		if err := s.sleep(ctx); err != nil {
			return event.Answer{}, err
		}
	}
}
