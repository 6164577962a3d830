package harness

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/text"
)

// versionLimit is how long a harness may take to print its version.
const versionLimit = 20 * time.Second

// Unwatched is the Watcher of a process that runs no turn. It refuses every request.
var Unwatched Watcher = unwatched{}

type unwatched struct{}

func (unwatched) Started(proc.ID, []string) {}
func (unwatched) Log([]byte)                {}
func (unwatched) Session(string, string)    {}
func (unwatched) Server(event.Server)       {}
func (unwatched) Emit(event.Event)          {}

func (unwatched) Ask(context.Context, event.Request) (event.Answer, error) {
	return event.Answer{}, nil
}

// Streams are those of a command that speaks to the person. Any may be nil.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Run runs the launch's program with args to its end. When ctx ends first, it
// stops the program and all that it started, and returns ctx's cause.
func (l Launch) Run(ctx context.Context, streams Streams, args ...string) error {
	cmd := l.Cmd(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = streams.In, streams.Out, streams.Err
	if err := cmd.Start(); err != nil {
		return err
	}
	id, stopped := proc.Identify(cmd.Process.Pid), make(chan struct{})
	release := context.AfterFunc(ctx, func() { proc.Stop(id, l.Mark, stopGrace); close(stopped) })
	err := cmd.Wait()
	if !release() {
		<-stopped
		return context.Cause(ctx)
	}
	if errors.Is(err, exec.ErrWaitDelay) { // it succeeded, and left a helper running
		return nil
	}
	return err
}

// Version returns the version that the launch's program prints, or "unknown".
func (l Launch) Version(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, versionLimit, errors.New("it printed no version within 20 seconds"))
	defer cancel()
	var out bytes.Buffer
	if err := l.Run(ctx, Streams{Out: &out}, "--version"); err != nil {
		return "", err
	}
	for word := range strings.FieldsSeq(out.String()) {
		word = strings.Trim(strings.TrimPrefix(word, "v"), ".,")
		if strings.Contains(word, ".") && '0' <= word[0] && word[0] <= '9' {
			return text.Line(word, 40), nil
		}
	}
	return "unknown", nil
}

// Inquire starts the launch's program with args, sends it messages, and shows
// each line that it prints to hear, until that returns true or an error.
func Inquire(ctx context.Context, launch Launch, args []string, messages []any, hear func(line []byte) (done bool, err error)) error {
	process, err := Start(ctx, launch, args, Unwatched)
	if err != nil {
		return err
	}
	defer process.Close()
	for _, message := range messages {
		if err := process.Send(message); err != nil {
			return err
		}
	}
	for line := range process.Lines {
		if done, err := hear(line); done || err != nil {
			return err
		}
	}
	return cmp.Or(context.Cause(ctx), process.Exit())
}
