package harnesstest

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
)

// FakeTurn returns a turn that runs a shell script instead of a real harness.
func FakeTurn(t *testing.T, script string) harness.Turn {
	if runtime.GOOS == "windows" {
		t.Skip("the fake harness is a shell script")
	}
	return harness.Turn{Access: access.Workspace, Prompt: "Hello.", Launch: harness.Launch{
		Command: []string{"/bin/sh", "-c", script, "stand-in"},
		Env:     []string{"PATH=/usr/bin:/bin", "HOME=" + t.TempDir()},
		Dir:     t.TempDir(), TempDir: t.TempDir(),
	}}
}

// CheckFailure checks that err is an *event.Failure of the given kind whose message contains substring.
func CheckFailure(t *testing.T, err error, kind event.ErrorKind, substring string) {
	t.Helper()
	if failure, ok := errors.AsType[*event.Failure](err); !ok || failure.Kind != kind || !strings.Contains(failure.Message, substring) {
		t.Errorf("got %#v, want a failure of kind %s that says %q", err, kind, substring)
	}
}
