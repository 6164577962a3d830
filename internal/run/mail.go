package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/proc"
	"handoff/internal/store"
)

// The files by which others reach a supervisor.
const (
	cancelFile = "cancel"
	answerFile = "answer-" // and the request's id
)

// listen reads the supervisor's mail when its bell rings, and now and then in
// case a ring was lost or the machine slept.
func (s *Supervisor) listen(ctx context.Context, bell <-chan os.Signal) {
	interval := 10 * time.Second
	if bell == nil {
		interval = 500 * time.Millisecond
	}
	tick := time.Tick(interval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-bell:
		case <-tick:
		}
		if _, err := os.Stat(filepath.Join(s.hold.Dir, cancelFile)); err == nil {
			s.abort(ErrInterrupted)
		}
		s.nudge()
	}
}

func (s *Supervisor) nudge() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Cancel asks the supervisor of a run to stop its dispatch. It does not wait.
func Cancel(st *store.Store, r *store.Run) error {
	err := os.WriteFile(filepath.Join(st.Home.Live(r.First()), cancelFile), nil, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	proc.Ring(r.State.Supervisor)
	return err
}

// Decide answers the request that a run waits on. Of two answers, the first counts.
func Decide(st *store.Store, r *store.Run, answer event.Answer) error {
	if r.Pending == nil {
		return fmt.Errorf("%s is not waiting for an answer: it is %s", r.ID, r.Status)
	}
	data, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	err = atomicfile.Create(filepath.Join(st.Home.Live(r.First()), answerFile+r.Pending.ID), data)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("the request of %s has already been answered", r.ID)
	}
	proc.Ring(r.State.Supervisor)
	return err
}

// Ask puts a request to the person if the run's access is Ask, or if it is a question
// and the run is attended. It refuses any other.
func (s *Supervisor) Ask(ctx context.Context, request event.Request) (event.Answer, error) {
	request.Text, request.Detail = s.secrets.String(request.Text), s.secrets.String(request.Detail)
	asked := event.Event{Kind: event.Permission, ID: uuid.NewString(), Request: &request, Outcome: event.NotRun}
	answer := event.Answer{Text: "Nobody is here to decide this. Go on without it, and say so in your answer."}
	if r := s.Run(); r.Access == access.Ask || r.State.Attended && request.Kind == event.Question {
		var err error
		if answer, err = s.awaitAnswer(ctx, asked); err != nil {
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

func (s *Supervisor) awaitAnswer(ctx context.Context, asked event.Event) (event.Answer, error) {
	s.asking.Lock()
	defer s.asking.Unlock()
	asked.Partial, asked.Outcome = true, ""
	s.Update(func(r *store.Run) {
		r.Status, r.Pending = store.Waiting, &store.Pending{ID: asked.ID, Request: *asked.Request}
	})
	defer s.Update(func(r *store.Run) {
		if !r.Ended() {
			r.Status, r.Pending = store.Running, nil
		}
	})
	s.Emit(asked)
	s.Say("waiting for `handoff approve %[1]s` or `handoff deny %[1]s`: %v", s.Run().ID, asked.Request)
	for {
		var answer event.Answer
		if data, err := os.ReadFile(filepath.Join(s.hold.Dir, answerFile+asked.ID)); err == nil {
			err = json.Unmarshal(data, &answer)
			return answer, err
		}
		if err := await(ctx, s.wake); err != nil {
			return answer, err
		}
	}
}
