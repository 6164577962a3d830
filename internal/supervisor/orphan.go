package supervisor

import (
	"os"
	"os/exec"

	"handoff/internal/plumbing/proc"
)

// OrphanFlag is the flag of Command that calls Orphan instead of Main.
const OrphanFlag = "orphan"

// Orphan starts a supervisor on this process's standard streams, and returns without
// waiting. Once this process has ended, the supervisor is no descendant of the command that
// asked for it. It then survives an agent that stops that command's whole process tree.
func Orphan() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, Command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	proc.Detach(cmd)
	return cmd.Start()
}
