package codexui

import (
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/text"
)

// shutdownTimeout is how long an ending relay waits for the client or the upstream.
const shutdownTimeout = 5 * time.Second

// An upstream is a running `codex app-server`.
type upstream struct {
	out io.Reader // ends when the process exits
	cmd *exec.Cmd
	id  proc.ID
	log io.Writer

	writing    sync.Mutex
	in         io.WriteCloser
	stderrTail string // the end of its standard error; read it only after out has ended
}

func (s *Server) startUpstream() (*upstream, error) {
	out, end := io.Pipe()
	u := &upstream{out: out, cmd: proc.Command(s.Program, s.Args...), log: s.Log}
	u.cmd.Stdout, u.cmd.Stderr, u.cmd.WaitDelay = end, u, 500*time.Millisecond
	proc.Detach(u.cmd)
	var err error
	if u.in, err = u.cmd.StdinPipe(); err != nil {
		return nil, fmt.Errorf("start Codex's app-server: %w", err)
	}
	if err := u.cmd.Start(); err != nil {
		return nil, fmt.Errorf("start Codex's app-server: %w", err)
	}
	u.id = proc.Identify(u.cmd.Process.Pid)
	go func() {
		_ = u.cmd.Wait() // exitError reports the status
		end.Close()
	}()
	return u, nil
}

// Write receives the process's standard error.
func (u *upstream) Write(p []byte) (int, error) {
	u.stderrTail = text.Tail(u.stderrTail+string(p), 1000)
	_, _ = u.log.Write(p) // a failed log write must not stop the process
	return len(p), nil
}

// send writes a line to the process. If the process has ended, the line is dropped; the
// reader of out reports that.
func (u *upstream) send(line []byte) {
	u.writing.Lock()
	defer u.writing.Unlock()
	_, _ = u.in.Write(append(line[:len(line):len(line)], '\n'))
}

// stop waits for the process to exit after its input was closed, and kills it after
// shutdownTimeout. It returns once exited is closed.
func (u *upstream) stop(exited <-chan struct{}) {
	select {
	case <-exited:
	case <-time.After(shutdownTimeout):
		proc.Stop(u.id, "", time.Second)
		<-exited
	}
	proc.KillGroup(u.cmd.Process.Pid) // the npm launcher may have died before its child
}

// exitError describes an unexpected exit of the process.
func (u *upstream) exitError() error {
	return fmt.Errorf("Codex's app-server ended (%v)\n%s", u.cmd.ProcessState,
		strings.TrimSpace(text.EscapeControls(ansi.Strip(u.stderrTail))+"\nCheck that `codex app-server` starts, then start again and resume the thread."))
}
