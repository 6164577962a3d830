package proc

import (
	"fmt"
	"os/exec"
	"testing"
	"time"
)

func TestStopReachesOrphansThatIgnoreTheRequest(t *testing.T) {
	envEntry := "MARK=" + t.TempDir()
	cmd := exec.Command("/bin/sh", "-c", `(setsid sh -c 'trap "" TERM; echo $$; exec sleep 60' &); exec sleep 60`)
	cmd.Env = []string{"PATH=/usr/bin:/bin", envEntry}
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var pid int
	if _, err := fmt.Fscan(out, &pid); err != nil {
		t.Fatal(err)
	}
	root, orphan := Identify(cmd.Process.Pid), Identify(pid)

	Stop(ID{PID: root.PID, Started: root.Started - 1}, "", 0)
	if !root.Alive() || !orphan.Alive() {
		t.Fatal("a reused id was signalled")
	}
	Stop(root, envEntry, 50*time.Millisecond)
	if root.Alive() || orphan.Alive() {
		t.Errorf("alive: root %v, orphan %v", root.Alive(), orphan.Alive())
	}
	_ = cmd.Wait()
}
