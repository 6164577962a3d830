// Package notify tells the person what has happened to a task, through the command that
// the config names or through the desktop.
//
// A process of its own delivers each batch of notices, so that a slow or failing command
// is never in a run's way.
package notify

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/proc"
)

// Command is the hidden command that calls Deliver.
const Command = "notify"

// Desktop is the setting that selects the system's notifications.
const Desktop = "desktop"

// timeout bounds the command for one notice.
const timeout = 10 * time.Second

// A Notice is what the user's command gets on its standard input. Its text is redacted.
type Notice struct {
	Event      string `json:"event"`
	ID         string `json:"id"`
	Task       string `json:"task"`
	Title      string `json:"title"`
	Status     string `json:"status"`
	ResultPath string `json:"result_path"`
}

type batch struct {
	Setting string
	Notices []Notice
}

// Send starts the delivery of notices, in order. setting is a shell line, or Desktop.
func Send(dir home.Dir, setting string, notices []Notice) error {
	cmd, err := proc.Self(string(dir), Command)
	if err != nil {
		return err
	}
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	defer in.Close()
	if err := proc.StartAndForget(cmd); err != nil {
		return err
	}
	return json.NewEncoder(in).Encode(batch{setting, notices})
}

// Deliver delivers what Send wrote to in. Nobody sees its output, so the latest failure
// is kept in the file that LastFailure reads.
func Deliver(dir home.Dir, in io.Reader) error {
	var b batch
	if err := json.NewDecoder(in).Decode(&b); err != nil {
		return err
	}
	var failures error
	for _, notice := range b.Notices {
		cmd := proc.Shell(b.Setting)
		if strings.EqualFold(b.Setting, Desktop) {
			cmd = desktopCommand(runtime.GOOS, notice)
		}
		failures = errors.Join(failures, deliver(cmd, notice))
	}
	if failures == nil {
		return os.RemoveAll(failurePath(dir))
	}
	return atomicfile.Write(failurePath(dir), []byte(failures.Error()))
}

func deliver(cmd *exec.Cmd, notice Notice) error {
	line, err := jsonl.Encode(notice)
	if err != nil {
		return err
	}
	cmd.Stdin, cmd.WaitDelay = bytes.NewReader(line), time.Second
	proc.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	id := proc.Identify(cmd.Process.Pid)
	timer := time.AfterFunc(timeout, func() { proc.Stop(id, "", 0) })
	err = cmd.Wait()
	if !timer.Stop() {
		proc.Stop(id, "", 0)
		return fmt.Errorf("it was stopped after %v", timeout)
	}
	return err
}

func failurePath(dir home.Dir) string { return dir.Join("runs", "notify.failure.txt") }

// LastFailure returns why the latest notice was not delivered, or "" if it was.
func LastFailure(dir home.Dir) string {
	reason, _ := os.ReadFile(failurePath(dir)) // there is none after a success
	return string(reason)
}
