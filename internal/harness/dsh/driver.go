package dsh

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/acp"
)

type driver struct{ startLimit time.Duration }

// Drive implements harness.Driver.
func (d driver) Drive(ctx context.Context, turn harness.Turn, watcher harness.Watcher) (string, error) {
	if session, err := (transcripts{}).Find(turn.Getenv, turn.Session); err == nil {
		if err := turn.CheckSameDir(session); err != nil {
			return "", err
		}
	}
	switch found, err := d.hasACP(ctx, turn.Launch, watcher); {
	case err != nil:
		return "", err
	case found:
		return driveACP(ctx, turn, watcher)
	}
	return d.driveWeb(ctx, turn, watcher)
}

// hasACP reports whether dsh supports ACP. It runs dsh to list the plugins of the acp profile.
func (d driver) hasACP(ctx context.Context, launch harness.Launch, watcher harness.Watcher) (bool, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, d.startLimit, harness.ErrStartTimeout)
	defer cancel()
	var found atomic.Bool
	process, err := harness.Start(ctx, launch, []string{"--profile", "acp", "--dump-config"}, logFilter{watcher, func(line []byte) bool {
		if bytes.Contains(line, []byte("name:")) && bytes.Contains(line, []byte("@deepseek-ai/dsh-acp")) {
			found.Store(true)
		}
		return false
	}})
	if err != nil {
		return false, err
	}
	process.CloseStdin()
	for range process.Lines { //nolint:revive // wait for the process to exit
	}
	process.Close()
	if err = context.Cause(ctx); errors.Is(err, harness.ErrStartTimeout) {
		err = startTimeoutError(process)
	}
	return found.Load(), err
}

// driveACP runs a turn through the ACP client. The turn's options are passed in the
// config patch, not through ACP.
func driveACP(ctx context.Context, turn harness.Turn, watcher harness.Watcher) (string, error) {
	args, err := prepareArgs(turn, "acp", "")
	if err != nil {
		return "", err
	}
	turn.Args, turn.Model, turn.Effort, turn.SystemPrompt, turn.MCP = args, "", "", "", nil
	return acp.Driver(title).Drive(ctx, turn, exitCodeWatcher{watcher})
}

// An exitCodeWatcher reads a failed command's exit code from its output, because ACP
// has no field for it.
type exitCodeWatcher struct{ harness.Watcher }

func (w exitCodeWatcher) Emit(e event.Event) {
	if e.Kind == event.Command && e.Outcome == event.Unknown {
		if outcome, code := exitStatus(strings.TrimSpace(e.Output)); outcome == event.Failed {
			e.Outcome, e.ExitCode = outcome, code
			trimExitMarker(&e)
		}
	}
	w.Watcher.Emit(e)
}
