package harness

import (
	"context"

	"github.com/google/uuid"

	"handoff/internal/event"
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/text"
)

// RunShell runs command.Text in the launch's folder and environment, as an agent
// would, and reports it to watcher. It returns the whole event, with the start
// and the end of the output. A command that fails is no error.
func RunShell(ctx context.Context, launch Launch, command event.Event, watcher Watcher) (event.Event, error) {
	launch.Command = proc.Shell(command.Text)
	cmd, output := launch.Cmd(), new(ends)
	cmd.Stdout, cmd.Stderr = output, output
	proc.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return command, err
	}
	id := proc.Identify(cmd.Process.Pid)
	stopped := make(chan struct{})
	release := context.AfterFunc(ctx, func() { proc.Stop(id, launch.Mark, stopGrace); close(stopped) })
	watcher.Started(id, cmd.Args)
	command.Kind, command.ID, command.Partial = event.Command, uuid.NewString(), true
	watcher.Emit(command)

	_ = cmd.Wait() // the exit code tells
	proc.KillGroup(cmd.Process.Pid)
	command.Partial, command.Output = false, output.String()
	var err error
	switch {
	case !release():
		<-stopped
		command.Outcome, err = event.Unknown, context.Cause(ctx)
	case cmd.ProcessState.Success():
		command.Outcome, command.ExitCode = event.OK, new(0)
	default:
		command.Outcome, command.ExitCode = event.Failed, new(cmd.ProcessState.ExitCode())
	}
	watcher.Emit(command)
	return command, err
}

// endKept is how many bytes are kept of each end of a command's output.
const endKept = 256 << 10

// ends is a writer that keeps the start and the end of what it is given.
type ends struct {
	head, tail []byte
	dropped    bool
}

func (w *ends) Write(p []byte) (int, error) {
	n := min(len(p), endKept-len(w.head))
	w.head, w.tail = append(w.head, p[:n]...), append(w.tail, p[n:]...)
	if len(w.tail) > 2*endKept {
		w.tail, w.dropped = append(w.tail[:0], w.tail[len(w.tail)-endKept:]...), true
	}
	return len(p), nil
}

func (w *ends) String() string {
	if w.dropped {
		return string(w.head) + "\n[…]\n" + text.Tail(string(w.tail), endKept)
	}
	return string(w.head) + string(w.tail)
}
