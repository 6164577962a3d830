package proc

import (
	"os"
	"os/exec"
)

// Self returns a command that runs this program again, detached, with a home.
func Self(home string, args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), "HANDOFF_HOME="+home)
	Detach(cmd)
	return cmd, nil
}

// StartAndForget starts a command whose end nobody waits for.
func StartAndForget(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Process.Wait() //nolint:errcheck // only to leave no zombie
	return nil
}
