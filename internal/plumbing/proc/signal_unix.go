//go:build unix

package proc

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// Detach makes cmd start in a session of its own, which the signals of the
// caller's terminal and process group do not reach.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// KillGroup ends what remains of the process group of a detached command.
func KillGroup(pid int) { kill(-pid) }

// Shell returns the command that runs line in the system's shell.
func Shell(line string) []string { return []string{"/bin/sh", "-c", line} }

// Ring wakes a process that listens to its Bell. The ring may be lost.
func Ring(id ID) {
	if id.Alive() {
		_ = syscall.Kill(id.PID, syscall.SIGUSR1)
	}
}

// Bell returns a channel that receives when another process calls Ring.
func Bell() <-chan os.Signal {
	wakeups := make(chan os.Signal, 1)
	signal.Notify(wakeups, syscall.SIGUSR1)
	return wakeups
}

// The only failure of a signal to our own processes is that one has gone.
func terminate(pid int) { _ = syscall.Kill(pid, syscall.SIGTERM) }
func kill(pid int)      { _ = syscall.Kill(pid, syscall.SIGKILL) }

// Privately calls create with files made for their owner alone. That holds for the
// whole process meanwhile.
func Privately(create func()) {
	defer syscall.Umask(syscall.Umask(0o177))
	create()
}
