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

// grace is how long either end is waited for, once the relay is ending.
const grace = 5 * time.Second

// An upstream is a running `codex app-server`.
type upstream struct {
	out io.Reader // ends when the process has
	cmd *exec.Cmd
	id  proc.ID
	log io.Writer

	writing sync.Mutex
	in      io.WriteCloser
	noise   string // the end of its standard error, once out has ended
}

func (s *Server) startUpstream() (*upstream, error) {
	out, end := io.Pipe()
	u := &upstream{out: out, cmd: exec.Command(s.Program, s.Args...), log: s.Log}
	u.cmd.Stdout, u.cmd.Stderr, u.cmd.WaitDelay = end, u, 500*time.Millisecond
	proc.Detach(u.cmd)
	var err error
	if u.in, err = u.cmd.StdinPipe(); err == nil {
		err = u.cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start Codex's app-server: %w", err)
	}
	u.id = proc.Identify(u.cmd.Process.Pid)
	go func() {
		_ = u.cmd.Wait() // exit reports the status
		end.Close()
	}()
	return u, nil
}

// Write takes the process's standard error.
func (u *upstream) Write(p []byte) (int, error) {
	u.noise = text.Tail(u.noise+string(p), 1000)
	_, _ = u.log.Write(p) // a lost log is no reason to stop
	return len(p), nil
}

// send drops a line if the process has ended, which the reader of out learns.
func (u *upstream) send(line []byte) {
	u.writing.Lock()
	defer u.writing.Unlock()
	_, _ = u.in.Write(append(line[:len(line):len(line)], '\n'))
}

// stop ends a process whose input has ended, and returns once exited is closed.
func (u *upstream) stop(exited <-chan struct{}) {
	select {
	case <-exited:
	case <-time.After(grace):
		proc.Stop(u.id, "", time.Second)
		<-exited
	}
	proc.KillGroup(u.cmd.Process.Pid) // the npm launcher may have died before its child
}

// exit explains the end of a process that was not asked to end.
func (u *upstream) exit() error {
	return fmt.Errorf("Codex's app-server ended (%v)\n%s", u.cmd.ProcessState,
		strings.TrimSpace(text.EscapeControls(ansi.Strip(u.noise))+"\nCheck that `codex app-server` starts, then start again and resume the thread."))
}
