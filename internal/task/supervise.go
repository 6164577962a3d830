package task

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/run"
	"handoff/internal/store"
)

// A supervision is one dispatch, as its supervisor sees it through.
type supervision struct {
	*Service
	order
	store      *store.Store
	supervisor *run.Supervisor
}

// Supervise is the life of a supervisor process: it reads an order, answers with
// a receipt, and returns when the dispatch has its result.
func (s *Service) Supervise(in io.Reader, out io.Writer) error {
	// Caught rather than ignored, which the agent would inherit.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)

	v := supervision{Service: s}
	ctx, err := v.begin(run.Interruptible(), in)
	var answer receipt
	if err != nil {
		answer.Error = err.Error()
	}
	_ = json.NewEncoder(out).Encode(answer) // the run goes on if its caller has gone
	if err != nil {
		return err
	}
	return v.supervisor.End(v.attempt(ctx))
}

func (v *supervision) begin(ctx context.Context, in io.Reader) (context.Context, error) {
	c, err1 := v.Config()
	st, err2 := v.Store()
	if err := cmp.Or(json.NewDecoder(in).Decode(&v.order), err1, err2); err != nil {
		return nil, err
	}
	var err error
	v.store, v.order.Run.State = st, v.State
	v.supervisor, ctx, err = run.Begin(ctx, st, v.order.Run, v.Prompt, c.Secrets())
	return ctx, err
}

// attempt waits for the current run's turn and has its agent do the work.
func (v *supervision) attempt(ctx context.Context) (answer string, err error) {
	b, err := v.Backend(v.supervisor.Run().Backend)
	if err != nil {
		return "", err
	}
	if err := v.supervisor.AwaitTurn(ctx, b.MaxParallel); err != nil {
		return "", err
	}
	turn, err := v.prepare(b)
	if err != nil {
		return "", err
	}
	if v.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, v.Timeout,
			&event.Failure{Kind: event.Timeout, Message: fmt.Sprintf("the agent was stopped after %v", v.Timeout)})
		defer cancel()
	}
	v.supervisor.Announce(turn.Session)
	answer, err = v.supervisor.Drive(ctx, b.Harness.Driver, turn, v.Said)
	if failure, ok := errors.AsType[*event.Failure](err); ok && failure.Kind == event.Auth && len(b.Secrets()) == 0 {
		failure.Next = cmp.Or(failure.Next, b.Harness.Login)
	}
	return answer, err
}

// prepare returns the current run's turn. Only now is its session known, since
// an earlier run of the task may have started it while this one was queued.
func (v *supervision) prepare(b Backend) (harness.Turn, error) {
	r := v.supervisor.Run()
	if _, err := folder(r.Cwd); err != nil {
		return harness.Turn{}, err
	}
	runs, err := v.store.Task(r.Task)
	if err != nil {
		return harness.Turn{}, err
	}
	previous := history(runs).before(r.ID).inSession(b.Name)
	fork := previous == nil && runs[0].State.ForkOf != "" && runs[0].Backend == b.Name
	if fork {
		if previous, err = v.store.Find(runs[0].State.ForkOf); err != nil {
			return harness.Turn{}, err
		}
	}
	var spent event.Tokens
	if previous != nil {
		r.SessionID, spent = previous.SessionID, previous.Spent()
	}
	turn, err := v.turn(b, &r)
	turn.Prompt, turn.Fork, turn.Spent = v.Prompt, fork, spent
	return turn, err
}
