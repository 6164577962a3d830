//go:build unix

package proc

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// Detach makes cmd start in a new session, so that it does not receive signals from
// the caller's terminal or process group.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// KillGroup kills the remaining processes in the group of a detached command.
func KillGroup(pid int) { kill(-pid) }

// Wake sends a wake-up signal (SIGUSR1) to a process. Delivery is not guaranteed.
func Wake(id ID) {
	if id.Alive() {
		_ = syscall.Kill(id.PID, syscall.SIGUSR1)
	}
}

// Wakeups returns a channel that receives the wake-up signals sent to this process.
func Wakeups() <-chan os.Signal {
	wakeups := make(chan os.Signal, 1)
	signal.Notify(wakeups, syscall.SIGUSR1)
	return wakeups
}

// Errors are ignored: a signal to our own process fails only if it has exited.
func terminate(pid int) { _ = syscall.Kill(pid, syscall.SIGTERM) }
func kill(pid int)      { _ = syscall.Kill(pid, syscall.SIGKILL) }

// WithPrivateUmask calls create with a umask that gives only the owner access to new files.
// The umask applies to the whole process until create returns.
func WithPrivateUmask(create func()) {
	defer syscall.Umask(syscall.Umask(0o177))
	create()
}
