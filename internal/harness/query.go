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

// versionTimeout is how long a harness may take to print its version.
const versionTimeout = 20 * time.Second

// NopWatcher is the Watcher of a process that runs no turn. It refuses every request.
var NopWatcher Watcher = nopWatcher{}

type nopWatcher struct{}

func (nopWatcher) Started(proc.ID, []string) {}
func (nopWatcher) Log([]byte)                {}
func (nopWatcher) Session(string, string)    {}
func (nopWatcher) Server(event.Server)       {}
func (nopWatcher) Emit(event.Event)          {}

func (nopWatcher) Ask(context.Context, event.Request) (event.Answer, error) {
	return event.Answer{}, nil
}

// Streams are the standard streams of a command that interacts with the user. Any of them
// may be nil.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Run runs the launch's program with args and waits for it. If ctx is done first, it stops
// the program and every process that it started, and returns ctx's cause.
func (l Launch) Run(ctx context.Context, streams Streams, args ...string) error {
	cmd := l.Cmd(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = streams.In, streams.Out, streams.Err
	if err := cmd.Start(); err != nil {
		return err
	}
	id, stopped := proc.Identify(cmd.Process.Pid), make(chan struct{})
	detachContext := context.AfterFunc(ctx, func() { proc.Stop(id, l.EnvMarker, stopGrace); close(stopped) })
	err := cmd.Wait()
	if !detachContext() {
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
	ctx, cancel := context.WithTimeoutCause(ctx, versionTimeout, errors.New("it printed no version within 20 seconds"))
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

// Query starts the launch's program with args and sends it messages. It calls handle for
// each line of output until handle returns true or an error.
func Query(ctx context.Context, launch Launch, args []string, messages []any, handle func(line []byte) (done bool, err error)) error {
	process, err := Start(ctx, launch, args, NopWatcher)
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
		if done, err := handle(line); done || err != nil {
			return err
		}
	}
	return cmp.Or(context.Cause(ctx), process.ExitError())
}
