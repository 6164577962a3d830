package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/text"
)

const (
	// StartTimeout is how long a harness may take to send its first protocol message.
	StartTimeout = 60 * time.Second
	// stopGrace is how long a harness has to exit after it is asked to.
	stopGrace = 3 * time.Second
	// pipeGrace is how long a harness's children may keep its output open after it exits.
	pipeGrace = 500 * time.Millisecond
	// maxExtraOutput is how many bytes of non-protocol output are kept to explain an early
	// exit.
	maxExtraOutput = 2000
)

// Cmd returns a command for the launch's program with args, not yet started. It does not
// add l.Args: the caller must put them in args.
func (l Launch) Cmd(args ...string) *exec.Cmd {
	return l.configure(proc.Command(l.Command[0], slices.Concat(l.Command[1:], args)...))
}

// configure gives cmd the launch's folder and environment.
func (l Launch) configure(cmd *exec.Cmd) *exec.Cmd {
	cmd.Dir, cmd.Env, cmd.WaitDelay = l.Dir, l.Env, pipeGrace
	return cmd
}

// A Process is a running harness that reads and writes JSON lines.
type Process struct {
	// Lines delivers each line of standard output that looks like a JSON object,
	// and is closed when the process has ended.
	Lines <-chan []byte

	cmd           *exec.Cmd
	id            proc.ID
	envMarker     string
	watcher       Watcher
	stdin         io.WriteCloser
	sendMu        sync.Mutex
	exited        chan struct{}
	detachContext func() bool // detaches the process from its context
	stopOnce      sync.Once

	mu          sync.Mutex
	extraOutput string // the last part of the output that was not protocol
}

// Start starts the launch's program with args. When ctx ends, the process and
// all that it started are stopped. The caller must call Close.
func Start(ctx context.Context, launch Launch, args []string, watcher Watcher) (*Process, error) {
	lines := make(chan []byte, 16)
	p := &Process{Lines: lines, cmd: launch.Cmd(args...), envMarker: launch.EnvMarker, watcher: watcher, exited: make(chan struct{})}
	stdout, stdoutWriter := io.Pipe()
	stderr, stderrWriter := io.Pipe()
	p.cmd.Stdout, p.cmd.Stderr = stdoutWriter, stderrWriter
	proc.Detach(p.cmd)
	var err error
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", launch.Command[0], err)
	}
	p.id = proc.Identify(p.cmd.Process.Pid)
	p.detachContext = context.AfterFunc(ctx, p.Stop)

	var readers sync.WaitGroup
	readers.Go(func() { p.read(stdout, lines) })
	readers.Go(func() { p.read(stderr, nil) })
	go func() {
		_ = p.cmd.Wait() // the status is read later from ProcessState
		stdoutWriter.Close()
		stderrWriter.Close()
		readers.Wait()
		close(p.exited)
		close(lines)
	}()
	watcher.Started(p.id, p.cmd.Args)
	return p, nil
}

func (p *Process) read(r io.Reader, protocol chan<- []byte) {
	for line, err := range jsonl.Lines(r) {
		if err != nil {
			p.watcher.Emit(event.Event{Kind: event.Error, Text: err.Error()})
			continue
		}
		p.watcher.Log(line)
		if protocol != nil && line[0] == '{' {
			protocol <- slices.Clone(line)
			continue
		}
		p.mu.Lock()
		p.extraOutput = text.Tail(p.extraOutput+string(line)+"\n", maxExtraOutput)
		p.mu.Unlock()
	}
}

// Send writes v to the process as one line of JSON. If the process has exited, the line is
// dropped without an error: the reader of Lines sees it close and reports why.
func (p *Process) Send(v any) error {
	line, err := jsonl.Encode(v)
	if err != nil {
		return err
	}
	p.sendMu.Lock()
	defer p.sendMu.Unlock()
	_, _ = p.stdin.Write(line)
	return nil
}

// CloseStdin closes the process's standard input, which asks it to finish.
func (p *Process) CloseStdin() { p.stdin.Close() }

// ExtraOutput returns the last part of the process's output that was not protocol.
func (p *Process) ExtraOutput() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.TrimSpace(p.extraOutput)
}

// ExitError returns the error for a process that exited before its turn ended. Call it only
// after Lines is closed.
func (p *Process) ExitError() error {
	<-p.exited
	failure := &event.Failure{Kind: event.Other, Message: fmt.Sprintf("%s ended without an answer (%v)", p.cmd.Args[0], p.cmd.ProcessState)}
	if !p.cmd.ProcessState.Exited() {
		failure.Kind = event.Crashed
	}
	if output := p.ExtraOutput(); output != "" {
		failure.Message += ":\n" + output
	}
	return failure
}

// ErrStartTimeout means that a harness sent no protocol message in time after it started.
var ErrStartTimeout = errors.New("the harness did not answer within 60 seconds of starting")

// WasSilent reports whether a Driver failed because the harness did not answer in
// time after it started.
func WasSilent(err error) bool { return errors.Is(err, ErrStartTimeout) }

// WrapStartTimeout returns an error that has failure's message and also satisfies
// WasSilent. A Driver uses it to report that the harness did not answer in time.
func WrapStartTimeout(failure *event.Failure) error { return startTimeoutError{failure} }

type startTimeoutError struct{ failure *event.Failure }

func (e startTimeoutError) Error() string { return e.failure.Error() }

func (e startTimeoutError) Unwrap() []error { return []error{e.failure, ErrStartTimeout} }

// Stop ends the process and everything that it started.
func (p *Process) Stop() {
	p.stopOnce.Do(func() { proc.Stop(p.id, p.envMarker, stopGrace) })
}

// Close waits for the process to finish, stops it if that takes too long, and discards its
// remaining lines.
func (p *Process) Close() {
	p.CloseStdin()
	stopTimer := time.AfterFunc(stopGrace, p.Stop)
	for range p.Lines { //nolint:revive // draining
	}
	// If the process was killed, its commands are still running.
	if cancelled, timedOut := !p.detachContext(), !stopTimer.Stop(); cancelled || timedOut || !p.cmd.ProcessState.Success() {
		p.Stop()
	}
	proc.KillGroup(p.cmd.Process.Pid)
}
