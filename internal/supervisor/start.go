package supervisor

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

	"handoff/internal/backend"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/redact"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
)

// Command is the hidden command that calls Main.
const Command = run.SuperviseCommand

// An ack is a supervisor's answer to its job, once the run is stored or cannot be.
type ack struct {
	Error   string
	Refused bool // whether Error is a refusal
}

// Start stores a job and hands it to a new supervisor process. It returns once
// that has stored the job's first run.
//
// The stored job has the configured tokens scrubbed from its texts. The supervisor
// gets the original on its standard input, so the agent is sent what the person wrote.
// If orphan is true, it is started through Orphan. ctx ends only the wait for a host.
func Start(ctx context.Context, s *service.Service, job store.Job, orphan bool) error {
	c, err := s.Config()
	if err != nil {
		return err
	}
	st, err := s.Store()
	if err != nil {
		return err
	}
	if err := st.SaveJob(job.Scrubbed(redact.NewScrubber(append(c.Secrets(), backend.EditorSecrets(job.EditorServers)...)).String)); err != nil {
		return err
	}
	stderr, err := run.OpenStderr(s.Home.Stderr(job.Run.ID))
	if err != nil {
		return err
	}
	defer stderr.Close()
	return spawn(ctx, s.Home, job, stderr, orphan)
}

func spawn(ctx context.Context, dir home.Dir, job store.Job, stderr *os.File, orphan bool) error {
	cmd, err := proc.Self(string(dir), Command)
	if err != nil {
		return err
	}
	if orphan {
		cmd.Args = append(cmd.Args, "--"+OrphanFlag)
	}
	cmd.Stderr = stderr

	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start the supervisor: %w", err)
	}
	defer func() { go cmd.Wait() }() //nolint:errcheck // only to leave no zombie

	_ = json.NewEncoder(in).Encode(job) // if it has died, there is no answer either
	defer context.AfterFunc(ctx, func() { in.Close() })()
	var answer ack
	if err := json.NewDecoder(out).Decode(&answer); err != nil {
		return fmt.Errorf("the supervisor died before it took the run: %w\nSee whether `handoff list` has the run before you try again. Its errors are in %s.", err, stderr.Name())
	}
	if answer.Refused {
		return refusal.Error{Err: errors.New(answer.Error)}
	} else if answer.Error != "" {
		return cmp.Or(context.Cause(ctx), errors.New(answer.Error))
	}
	return nil
}

// Main is the supervisor process. It reads a job from in, acknowledges it on out,
// and returns when the job has its result.
func Main(dir home.Dir, in io.Reader, out io.Writer) error {
	return supervise(dir, out, func(ctx context.Context, s *supervisor) error { return s.begin(ctx, in) })
}

// Watch is Main for a run that is on a host, and whose supervisor has died.
func Watch(dir home.Dir, id string, out io.Writer) error {
	return supervise(dir, out, func(ctx context.Context, s *supervisor) error { return s.takeOver(ctx, id) })
}

func supervise(dir home.Dir, out io.Writer, begin func(context.Context, *supervisor) error) error {
	// These are caught rather than ignored, because the agent would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
	ctx, abort := context.WithCancelCause(run.Interruptible())
	defer abort(nil)
	// The command that started this process has already shown the config's warnings.
	s := &supervisor{service: service.NewWithoutSweep(dir, func(string) {}), abort: abort, wakeups: make(chan struct{}, 1)}
	defer s.closeConnection()
	err := begin(ctx, s)
	var answer ack
	if err != nil {
		answer = ack{Error: err.Error(), Refused: refusal.Is(err)}
	}
	_ = json.NewEncoder(out).Encode(answer) // the job goes on even if its caller has gone
	if err != nil {
		return err
	}
	s.service.Warn = func(message string) { s.progressf("warning: %s", message) }
	if s.current().Host != "" {
		return s.end(s.runAttemptsOnHost(ctx))
	}
	return s.end(s.runAttempts(ctx))
}
