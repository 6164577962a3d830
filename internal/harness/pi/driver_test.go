package pi

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/e2e/rig"
	"handoff/internal/event"
	"handoff/internal/harness/harnesstest"
)

// Parts of a shell script that imitates Pi.
const (
	answerGetState = `read l; echo '{"type":"response","command":"get_state","success":true,"data":{"sessionId":"s1"}}'` + "\n"
	handshake      = answerGetState + "read l\n"
	agentEnd       = `echo '{"type":"agent_end"}'` + "\n"
)

func assistantReply(fields string) string {
	return `echo '{"type":"message_end","message":{"role":"assistant",` + fields + `}}'` + "\n"
}

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		script  string
		kind    event.ErrorKind
		message string
	}{
		"too old":      {"echo Error: Unknown option: --extension >&2; exit 1", event.Other, "Unknown option"},
		"killed":       {handshake + "kill -9 $$", event.Crashed, "without an answer"},
		"logged out":   {handshake + `echo '{"type":"response","command":"prompt","error":"No API key found"}'`, event.Auth, "No API key"},
		"rate limited": {handshake + assistantReply(`"stopReason":"error","errorMessage":"429 slow down"`) + agentEnd + answerGetState, event.Quota, "slow down"},
		"cut off":      {handshake + assistantReply(`"stopReason":"length"`) + agentEnd + answerGetState, event.Other, "cut off"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := driver{time.Minute}.Drive(t.Context(), harnesstest.FakeTurn(t, c.script), new(rig.Watcher))
			harnesstest.CheckFailure(t, err, c.kind, c.message)
		})
	}
}

func TestOtherOutputTimesOut(t *testing.T) {
	w := new(rig.Watcher)
	_, err := driver{100 * time.Millisecond}.Drive(t.Context(), harnesstest.FakeTurn(t, `echo '{"a":1}'; echo Welcome; sleep 600`), w)
	harnesstest.CheckFailure(t, err, event.Timeout, "did not answer")
	if w.Record().Processes[0].Alive() {
		t.Error("it is still running")
	}
}

// Before version 1 there is no agent_settled, and a retry follows agent_end.
func TestWaitsForARetryOfOldPi(t *testing.T) {
	script := handshake + assistantReply(`"stopReason":"error","errorMessage":"500"`) + agentEnd + `echo '{"type":"auto_retry_start"}'` + "\n" + answerGetState +
		assistantReply(`"content":"Done."`) + agentEnd + answerGetState
	if answer, err := (driver{time.Minute}).Drive(t.Context(), harnesstest.FakeTurn(t, script), new(rig.Watcher)); answer != "Done." || err != nil {
		t.Errorf("got %q, %v", answer, err)
	}
}

func TestDialogsAreAnswered(t *testing.T) {
	for method, want := range map[string][2]string{"confirm": {`"confirmed":true`, `"confirmed":false`}, "input": {`"value":"blue"`, `"cancelled":true`}} {
		for i, allow := range []bool{true, false} {
			script := handshake + `echo '{"type":"extension_ui_request","id":"d","method":"` + method + `","title":"Which?"}'; read l; echo "got $l"`
			w := &rig.Watcher{Decide: func(event.Request) event.Answer { return event.Answer{Allow: allow, Text: "blue"} }}
			_, err := driver{time.Minute}.Drive(t.Context(), harnesstest.FakeTurn(t, script), w)
			harnesstest.CheckFailure(t, err, event.Other, want[i])
		}
	}
}

func TestSessionOfAnotherFolder(t *testing.T) {
	turn := harnesstest.FakeTurn(t, "")
	path := write(t, filepath.Join(turn.Getenv("HOME"), ".pi/agent/sessions/--app--/1_s1.jsonl"), header)
	turn.Session, turn.Prompt = "s1", "@all of it"
	if _, err := (opener{}).Open(turn); err == nil || !strings.Contains(err.Error(), "only go on in /app") {
		t.Errorf("resuming it: %v", err)
	}
	turn.Fork = true
	if cmd, err := (opener{}).Open(turn); err != nil || !slices.Equal(cmd.Args[len(cmd.Args)-3:], []string{"--fork", path, " @all of it"}) {
		t.Errorf("forking it: %v, %v", cmd, err)
	}
}
