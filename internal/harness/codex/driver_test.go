package codex

import (
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"handoff/e2e/rig"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// handshakeScript is a fake server's script up to the start of a turn.
const handshakeScript = `read l; echo '{"id":1,"result":{}}'; read l; read l; echo '{"id":2,"result":{}}'
read l; echo '{"id":3,"result":{"thread":{"id":"t"}}}'; read l; echo '{"id":4,"result":{}}'
`

const (
	messageLine       = `{"method":"item/completed","params":{"threadId":"t","item":{"type":"agentMessage","text":"Hi."}}}`
	offlineLine       = `{"method":"error","params":{"threadId":"t","willRetry":true,"error":{"message":"Reconnecting... waiting for network"}}}`
	turnCompletedLine = `{"method":"turn/completed","params":{"threadId":"t","turn":{"status":"completed"}}}`
)

func TestFaultyServers(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the fake servers are shell scripts")
	}
	longTimeouts := driver{startTimeout: time.Minute, outageTimeout: time.Minute}
	echo := func(lines ...string) string { return "echo '" + strings.Join(lines, "'; echo '") + "'\n" }
	for name, c := range map[string]struct {
		driver      driver
		script      string
		kind        event.ErrorKind
		wantMessage string
	}{
		"silent":          {driver{startTimeout: 50 * time.Millisecond}, "sleep 600", event.Timeout, "did not answer"},
		"too old":         {longTimeouts, "echo unrecognized subcommand >&2; exit 2", event.Other, "unrecognized subcommand"},
		"killed":          {longTimeouts, handshakeScript + "kill -9 $$", event.Crashed, "without an answer"},
		"offline at once": {longTimeouts, handshakeScript + echo(offlineLine) + "read l", event.Network, "waiting for network"},
		"short outage":    {longTimeouts, handshakeScript + echo(messageLine, offlineLine, offlineLine, turnCompletedLine), "", ""},
		"endless outage":  {driver{time.Minute, time.Nanosecond}, handshakeScript + echo(messageLine, offlineLine, offlineLine) + "read l", event.Network, "waiting for network"},
		"unknown request": {longTimeouts, handshakeScript + echo(`{"id":4,"method":"novel"}`) + "read l; case $l in *-32601*) " + echo(messageLine, turnCompletedLine) + "esac", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			launch := harness.Launch{Command: []string{"/bin/sh", "-c", c.script}, Env: []string{"PATH=/usr/bin:/bin"}, Dir: t.TempDir()}
			answer, err := c.driver.Drive(t.Context(), harness.Turn{Launch: launch}, new(rig.Watcher))
			if harness.WasSilent(err) != (c.kind == event.Timeout) {
				t.Errorf("WasSilent(%v) = %t", err, harness.WasSilent(err))
			}
			failure, _ := errors.AsType[*event.Failure](err)
			if c.kind == "" && (err != nil || answer != "Hi.") || c.kind != "" && (failure == nil || failure.Kind != c.kind || !strings.Contains(failure.Message, c.wantMessage)) {
				t.Errorf("got %q, %#v", answer, err)
			}
		})
	}
}

func TestRequestsAreAnswered(t *testing.T) {
	for _, c := range []struct{ method, params, granted, refused string }{
		{"item/tool/requestUserInput", `{"questions":[{"id":"q","question":"How many?"}]}`, `{"answers":{"q":{"answers":["3"]}}}`, `{"answers":{}}`},
		{"item/permissions/requestApproval", `{"permissions":{"network":true}}`, `{"permissions":{"network":true},"scope":"turn"}`, `{"permissions":{}}`},
		{"mcpServer/elicitation/request", `{"requestedSchema":{"properties":{"n":{"type":"integer"}}}}`, `{"action":"accept","content":{"n":3}}`, `{"action":"decline"}`},
	} {
		for allow, want := range map[bool]string{true: c.granted, false: c.refused} {
			w := &rig.Watcher{Decide: func(event.Request) event.Answer { return event.Answer{Allow: allow, Text: "3"} }}
			result, err := newStream(w, 0).handleRequest(c.method, jsonl.Raw(c.params))(t.Context())
			if got, _ := jsonl.Encode(result); err != nil || string(got) != want+"\n" {
				t.Errorf("%s: got %s, %v; want %s", c.method, got, err, want)
			}
		}
	}
}

func TestResetTime(t *testing.T) {
	now := time.Date(2026, 8, 1, 9, 0, 0, 0, time.FixedZone("east", 8*3600))
	limits := rateLimits{Primary: rateWindow{100, 300, now.Unix() + 60}, Secondary: rateWindow{40, 10080, now.Unix() + 9000}}
	for _, c := range []struct {
		message     string
		known, want time.Time
	}{
		{"Try again at 4:30 PM.", time.Time{}, now.Add(450 * time.Minute)},
		{"or try again at Aug 2nd, 2026 9:00 AM.", time.Time{}, now.AddDate(0, 0, 1)},
		{"Try again at 4:30 PM.", limits.resetAt(), now.Add(time.Minute)},
		{"Try again later.", now.Add(-time.Hour), time.Time{}},
	} {
		if got := (turnError{Message: c.message, Info: jsonl.Raw(`"usageLimitExceeded"`)}).failure(c.known, now); !got.ResetAt.Equal(c.want) {
			t.Errorf("%q resets at %v, want %v", c.message, got.ResetAt, c.want)
		}
	}
}

func TestUsesThirdParty(t *testing.T) {
	const own = `"model_providers":{"own":{"base_url":"http://localhost:1/v1"}}`
	for _, c := range []struct {
		backendURL, config string
		want               bool
	}{
		{"", `{}`, false},
		{"", `{` + own + `}`, false},
		{"", `{"model_provider":"own",` + own + `}`, true},
		{"", `{"openai_base_url":"http://localhost:1/v1"}`, true},
		{"http://localhost:1/v1", `{}`, true},
		{"https://api.openai.com/v1", `{"model_provider":"own",` + own + `}`, false},
	} {
		launch := harness.Launch{BackendEnv: map[string]string{baseURLVar: c.backendURL}}
		if got := usesThirdParty(launch, jsonl.As[userConfig]([]byte(c.config))); got != c.want {
			t.Errorf("%q with %s: got %t", c.backendURL, c.config, got)
		}
	}
}

func TestUnwrapShell(t *testing.T) {
	for command, want := range map[string]string{
		`/bin/bash -lc ls`:                            `ls`,
		`/bin/zsh -lc "echo \"it's\" \\n "'$x'`:       `echo "it's" \n $x`,
		`'C:\bin\pwsh.exe' -NoProfile -Command 'a b'`: `a b`,
		`python3 -c 'print(1)'`:                       `python3 -c 'print(1)'`,
		`bash -lc 'open`:                              `bash -lc 'open`,
	} {
		if got := unwrapShell(command); got != want {
			t.Errorf("unwrap(%s) = %s", command, got)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add("item/completed", `{"item":{"type":"fileChange","status":"declined","changes":[{"path":"a","kind":{"type":"add"},"diff":"x"}]}}`)
	f.Add("item/commandExecution/requestApproval", `{"command":"bash -lc 'a'"}`)
	f.Add("turn/completed", `{"turn":{"error":{"message":"try again at 1:00 PM.","codexErrorInfo":{"x":{"httpStatusCode":429}}}}}`)
	f.Fuzz(func(t *testing.T, method, params string) {
		s := newStream(new(rig.Watcher), 0)
		s.handleNotification(method, jsonl.Raw(params))
		if reply := s.handleRequest(method, jsonl.Raw(params)); reply != nil {
			if result, err := reply(t.Context()); result == nil || err != nil {
				t.Errorf("left unanswered: %v", err)
			}
		}
	})
}
