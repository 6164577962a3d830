package harness

import (
	"context"

	"github.com/google/uuid"

	"handoff/internal/event"
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/text"
)

// RunShell runs command.Text in the launch's folder and environment, as an agent would,
// and reports it to watcher. It returns the final event, with the start and the end of the
// output. A non-zero exit code is not an error.
func RunShell(ctx context.Context, launch Launch, command event.Event, watcher Watcher) (event.Event, error) {
	cmd, output := launch.configure(proc.Shell(command.Text)), new(headTailWriter)
	cmd.Stdout, cmd.Stderr = output, output
	proc.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return command, err
	}
	id := proc.Identify(cmd.Process.Pid)
	stopped := make(chan struct{})
	detachContext := context.AfterFunc(ctx, func() { proc.Stop(id, launch.EnvMarker, stopGrace); close(stopped) })
	watcher.Started(id, cmd.Args)
	command.Kind, command.ID, command.Partial = event.Command, uuid.NewString(), true
	watcher.Emit(command)

	_ = cmd.Wait() // the exit code is checked below
	proc.KillGroup(cmd.Process.Pid)
	command.Partial, command.Output = false, output.String()
	var err error
	switch {
	case !detachContext():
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

// outputEndSize is how many bytes are kept from each end of a command's output.
const outputEndSize = 256 << 10

// A headTailWriter keeps only the start and the end of what is written to it.
type headTailWriter struct {
	head, tail []byte
	dropped    bool
}

func (w *headTailWriter) Write(p []byte) (int, error) {
	n := min(len(p), outputEndSize-len(w.head))
	w.head, w.tail = append(w.head, p[:n]...), append(w.tail, p[n:]...)
	if len(w.tail) > 2*outputEndSize {
		w.tail, w.dropped = append(w.tail[:0], w.tail[len(w.tail)-outputEndSize:]...), true
	}
	return len(p), nil
}

func (w *headTailWriter) String() string {
	if w.dropped {
		return string(w.head) + "\n[…]\n" + text.Tail(string(w.tail), outputEndSize)
	}
	return string(w.head) + string(w.tail)
}
