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
	"sync"
	"syscall"
	"time"

	"handoff/internal/brief"
	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/run"
	"handoff/internal/store"
)

// A supervision is one dispatch, as its supervisor sees it through. Its order
// always describes the attempt in progress.
type supervision struct {
	*Service
	order
	tally
	store      *store.Store
	supervisor *run.Supervisor
}

// Supervise is the life of a supervisor process: it reads an order, answers with
// a receipt, and returns when the dispatch has its result.
func (s *Service) Supervise(in io.Reader, out io.Writer) error {
	// Caught rather than ignored, which the agent would inherit.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)

	// Its caller has just swept, which with a long queue takes memory that a waiting run would keep.
	s.Store = sync.OnceValues(func() (*store.Store, error) { return openStore(s.Home) })
	v := supervision{Service: s, tally: tally{out: map[string]time.Time{}}}
	ctx, err := v.begin(run.Interruptible(), in)
	var answer receipt
	if err != nil {
		answer.Error = err.Error()
	}
	_ = json.NewEncoder(out).Encode(answer) // the run goes on if its caller has gone
	if err != nil {
		return err
	}
	s.Warn = func(message string) { v.supervisor.Say("warning: %s", message) }
	return v.supervisor.End(v.seeThrough(ctx))
}

func (v *supervision) begin(ctx context.Context, in io.Reader) (context.Context, error) {
	c, err1 := v.Config()
	st, err2 := v.Store()
	if err := cmp.Or(json.NewDecoder(in).Decode(&v.order), err1, err2); err != nil {
		return nil, err
	}
	var err error
	v.store, v.order.Run.State = st, v.State
	v.supervisor, ctx, err = run.Begin(ctx, st, v.order.Run, v.Prompt, v.Said, c.Secrets())
	return ctx, err
}

// attempt waits for the current run's turn, has its agent do the work, and checks it.
func (v *supervision) attempt(ctx context.Context) (answer string, err error) {
	b, err := v.Backend(v.supervisor.Run().Backend)
	if err == nil && v.NotBefore.After(time.Now()) {
		err = v.supervisor.AwaitTime(ctx, v.NotBefore)
	}
	if err == nil {
		err = v.supervisor.AwaitTurn(ctx, b.MaxParallel)
	}
	if err != nil {
		return "", err
	}
	turn, err := v.prepare(b)
	if err != nil {
		return "", err
	}
	if answer, err = v.drive(ctx, b, turn); err != nil || v.Check == "" {
		return answer, err
	}
	return answer, v.check(ctx)
}

func (v *supervision) drive(ctx context.Context, b Backend, turn harness.Turn) (string, error) {
	if v.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, v.Timeout,
			&event.Failure{Kind: event.Timeout, Message: fmt.Sprintf("the agent was stopped after %v", v.Timeout)})
		defer cancel()
	}
	v.supervisor.Announce(turn.Session)
	answer, err := v.driveWithServers(ctx, b, turn)
	if errors.Is(err, harness.ErrSessionInUse) && b.Harness.Forks {
		v.supervisor.Say("session %s is open elsewhere, so the work goes on in a fork of it", turn.Session)
		turn.Fork = true
		answer, err = v.driveWithServers(ctx, b, turn)
	}
	if failure, ok := errors.AsType[*event.Failure](err); ok && failure.Kind == event.Auth && len(b.Secrets()) == 0 {
		failure.Next = cmp.Or(failure.Next, b.LoginAdvice(v.supervisor.Run().Account))
	}
	return answer, err
}

// prepare returns the current run's turn. Only now are its session and what that
// has missed known, since the task may have moved on while the run was queued.
func (v *supervision) prepare(b Backend) (harness.Turn, error) {
	r := v.supervisor.Run()
	if _, err := folder(r.Cwd); err != nil {
		return harness.Turn{}, err
	}
	runs, err := v.store.Task(r.Task)
	if err != nil {
		return harness.Turn{}, err
	}
	earlier := history(runs).before(r.ID)
	at, err := v.seat(earlier, &r, b)
	if err == nil && r.Checkpoint == "" && !at.upToDate(earlier) {
		err = v.catchUp(earlier, &r, b, at)
	}
	if err != nil {
		return harness.Turn{}, err
	}
	return v.turn(b, &r, at, v.Prompt)
}

// catchUp puts before r's prompt a brief of what its session has missed.
func (v *supervision) catchUp(earlier history, r *store.Run, b Backend, at seat) error {
	from, err := v.read(source{task: earlier}, nil)
	if err != nil {
		return err
	}
	h := Handover{Omit: v.Omit}
	// Work that began afresh is continued like any other.
	if r.Mode != checkpoint.Reanalyze {
		h.Mode = r.Mode
	}
	briefing, err := v.brief(from, r, b, h, brief.Options{Prompt: v.Prompt}, at.session != "")
	if err == nil {
		err = v.Checkpoints().Save(briefing.checkpoint)
	}
	if err != nil {
		return err
	}
	v.Prompt, r.Checkpoint = briefing.Text, briefing.checkpoint.ID
	return v.supervisor.Briefed(r.Checkpoint, v.Prompt)
}
