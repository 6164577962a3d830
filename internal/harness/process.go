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
	// StartLimit is how long a harness may take to first speak its protocol.
	StartLimit = 60 * time.Second
	// stopGrace is how long a harness has to end when asked.
	stopGrace = 3 * time.Second
	// pipeGrace is how long a dead harness's children may hold its output open.
	pipeGrace = 500 * time.Millisecond
	// noiseKept is how many bytes of stray output explain an early exit.
	noiseKept = 2000
)

// Cmd returns the launch's program with args, not yet started. The caller
// places the backend's own Args among them.
func (l Launch) Cmd(args ...string) *exec.Cmd {
	cmd := exec.Command(l.Command[0], slices.Concat(l.Command[1:], args)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = l.Dir, l.Env, pipeGrace
	return cmd
}

// A Process is a running harness that speaks JSON lines.
type Process struct {
	// Lines delivers each line of standard output that looks like a JSON object,
	// and is closed when the process has ended.
	Lines <-chan []byte

	cmd     *exec.Cmd
	id      proc.ID
	mark    string
	watcher Watcher
	stdin   io.WriteCloser
	sending sync.Mutex
	exited  chan struct{}
	release func() bool // detaches the process from its context
	stop    sync.Once

	mu    sync.Mutex
	noise string // the end of all output that was not protocol
}

// Start starts the launch's program with args. When ctx ends, the process and
// all that it started are stopped. The caller must call Close.
func Start(ctx context.Context, launch Launch, args []string, watcher Watcher) (*Process, error) {
	lines := make(chan []byte, 16)
	p := &Process{Lines: lines, cmd: launch.Cmd(args...), mark: launch.Mark, watcher: watcher, exited: make(chan struct{})}
	stdout, stdoutEnd := io.Pipe()
	stderr, stderrEnd := io.Pipe()
	p.cmd.Stdout, p.cmd.Stderr = stdoutEnd, stderrEnd
	proc.Detach(p.cmd)
	var err error
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", launch.Command[0], err)
	}
	p.id = proc.Identify(p.cmd.Process.Pid)
	p.release = context.AfterFunc(ctx, p.Stop)

	var readers sync.WaitGroup
	readers.Go(func() { p.read(stdout, lines) })
	readers.Go(func() { p.read(stderr, nil) })
	go func() {
		_ = p.cmd.Wait() // Exit reports the status
		stdoutEnd.Close()
		stderrEnd.Close()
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
		p.noise = text.Tail(p.noise+string(line)+"\n", noiseKept)
		p.mu.Unlock()
	}
}

// Send writes v to the process as one line of JSON. If the process has ended,
// the line is dropped: the reader of Lines learns why from Exit.
func (p *Process) Send(v any) error {
	line, err := jsonl.Encode(v)
	if err != nil {
		return err
	}
	p.sending.Lock()
	defer p.sending.Unlock()
	_, _ = p.stdin.Write(line)
	return nil
}

// EndInput closes the process's standard input, which asks it to finish.
func (p *Process) EndInput() { p.stdin.Close() }

// Noise returns the end of what the process printed outside its protocol.
func (p *Process) Noise() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.TrimSpace(p.noise)
}

// Exit explains a process that ended before its turn did. It may be called once
// Lines is closed.
func (p *Process) Exit() error {
	<-p.exited
	failure := &event.Failure{Kind: event.Other, Message: fmt.Sprintf("%s ended without an answer (%v)", p.cmd.Args[0], p.cmd.ProcessState)}
	if !p.cmd.ProcessState.Exited() {
		failure.Kind = event.Crashed
	}
	if noise := p.Noise(); noise != "" {
		failure.Message += ":\n" + noise
	}
	return failure
}

// ErrSilent is the cause of a harness that passed StartLimit.
var ErrSilent = errors.New("the harness did not answer within 60 seconds of starting")

// WasSilent reports whether a Driver failed because the harness did not answer in
// time after it started.
func WasSilent(err error) bool { return errors.Is(err, ErrSilent) }

// WrapStartTimeout returns an error that has failure's message and also satisfies
// WasSilent. A Driver uses it to report that the harness did not answer in time.
func WrapStartTimeout(failure *event.Failure) error { return startTimeoutError{failure} }

type startTimeoutError struct{ failure *event.Failure }

func (e startTimeoutError) Error() string { return e.failure.Error() }

func (e startTimeoutError) Unwrap() []error { return []error{e.failure, ErrSilent} }

// Stop ends the process and everything that it started.
func (p *Process) Stop() {
	p.stop.Do(func() { proc.Stop(p.id, p.mark, stopGrace) })
}

// Close lets the process finish, stops it if it lingers, and discards its
// remaining lines.
func (p *Process) Close() {
	p.EndInput()
	linger := time.AfterFunc(stopGrace, p.Stop)
	for range p.Lines { //nolint:revive // draining
	}
	// A process that was killed has left its commands running.
	if cancelled, lingered := !p.release(), !linger.Stop(); cancelled || lingered || !p.cmd.ProcessState.Success() {
		p.Stop()
	}
	proc.KillGroup(p.cmd.Process.Pid)
}
