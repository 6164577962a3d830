package supervisor

import (
	"os"

	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/proc"
)

// OrphanFlag is the flag of Command that calls Orphan instead of Main.
const OrphanFlag = "orphan"

// Orphan starts a supervisor on this process's standard streams, and returns without
// waiting. Once this process has ended, the supervisor is no descendant of the command that
// asked for it. It then survives an agent that stops that command's whole process tree.
func Orphan(dir home.Dir) error {
	cmd, err := proc.Self(string(dir), Command)
	if err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Start()
}
