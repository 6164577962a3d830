package acp

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/e2e/rig"
	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
)

// fakeAgentFunctions defines the shell functions for a fake agent's script. Each line that
// the agent reads is appended to the file "received".
const fakeAgentFunctions = `n=0
receive() { read -r l || exit; printf '%s\n' "$l" >>received; }
answer() { n=$((n+1)); printf '{"id":%d,%s}\n' $n "$1"; }
reply() { receive; answer "\"result\":$1"; }
refuse() { receive; answer "\"error\":$1"; }
initialize() { reply '{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}'; }
open() { initialize; reply '{"sessionId":"s"}'; receive; }
update() { printf '{"method":"session/update","params":{"sessionId":"%s","update":%s}}\n' "${2:-s}" "$1"; }
say() { update '{"sessionUpdate":"agent_message_chunk","content":{"text":"'"$1"'"}}' $2; }
ask() { printf '{"id":"q","method":"%s","params":%s}\n' "$1" "$2"; receive; }
permission() { ask session/request_permission '{"toolCall":'"$1"',"options":[{"optionId":"ever","kind":"allow_always"},{"optionId":"yes","kind":"allow_once"},{"optionId":"no","kind":"reject_once"}]}'; }
end() { answer '"result":{"stopReason":"'"${1:-end_turn}"'"}'; }
`

func fakeAgentTurn(t *testing.T, script string) harness.Turn {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the fake agents are shell scripts")
	}
	launch := harness.Launch{Command: []string{"/bin/sh", "-c", fakeAgentFunctions + script}, Env: []string{"PATH=/usr/bin:/bin"}, Dir: t.TempDir()}
	return harness.Turn{Launch: launch, Prompt: "Go.", Access: access.Workspace}
}

func received(turn harness.Turn) string {
	data, _ := os.ReadFile(filepath.Join(turn.Dir, "received"))
	return string(data)
}

func plainAgent() agent { return agent{title: "It", startTimeout: time.Minute} }

func TestFaults(t *testing.T) {
	for name, c := range map[string]struct {
		script, session string
		kind            event.ErrorKind
		wantMessage     string
	}{
		"silent":                    {"sleep 600", "", event.Timeout, "did not answer"},
		"garbage":                   {"while :; do echo Welcome; echo '{oops'; sleep 0.01; done", "", event.Timeout, "ACP server"},
		"too old":                   {"echo 'Usage: it --api-key KEY'; echo unknown option --acp >&2; exit 2", "", event.Other, "up to date"},
		"other version":             {`reply '{"protocolVersion":2}'; receive`, "", event.Other, "version 2"},
		"other RPC":                 {`refuse '{"code":-32601,"message":"what"}'; receive`, "", event.Other, "ACP server"},
		"logged out":                {`initialize; refuse '{"code":-32000,"message":"Authentication required"}'; receive`, "", event.Auth, "required"},
		"no key":                    {"echo No API key is set. >&2; exit 1", "", event.Auth, "No API key"},
		"no id":                     {"initialize; reply {}; receive", "", event.Other, "without an id"},
		"cannot resume":             {`reply '{"protocolVersion":1}'; receive`, "old", event.Other, "earlier session"},
		"unknown":                   {`initialize; refuse '{"code":-32002,"message":"gone"}'; receive`, "old", event.Other, `session "old": gone`},
		"killed":                    {"open; kill -9 $$", "", event.Crashed, "without an answer"},
		"no output":                 {"open; end", "", event.Other, "without a word"},
		"cut short":                 {"open; say So; end max_tokens", "", event.Other, "limit of tokens"},
		"status as code":            {`open; answer '"error":{"code":429,"message":"slow down"}'`, "", event.Quota, "slow down"},
		"status in data":            {`open; answer '"error":{"code":-32603,"message":"Internal error","data":{"details":"503 busy"}}'`, "", event.Overloaded, "503 busy"},
		"repeats a refused request": {`open; while :; do permission '{"toolCallId":"c","kind":"edit","locations":[{"path":"../x"}]}'; end cancelled; receive; done`, "", event.Other, "10 refusals"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, turn, w := plainAgent(), fakeAgentTurn(t, c.script), new(rig.Watcher)
			turn.Session = c.session
			if c.kind == event.Timeout {
				a.startTimeout = 200 * time.Millisecond
			}
			_, err := a.Drive(t.Context(), turn, w)
			if harness.WasSilent(err) != (c.kind == event.Timeout) {
				t.Errorf("WasSilent(%v) = %t", err, harness.WasSilent(err))
			}
			if failure, ok := errors.AsType[*event.Failure](err); !ok || failure.Kind != c.kind || !strings.Contains(event.Explain(err), c.wantMessage) {
				t.Errorf("got %#v", err)
			}
			if w.Record().Processes[0].Alive() {
				t.Error("the agent is still running")
			}
		})
	}
}

func TestAnswerExcludesHistoryAndSubagents(t *testing.T) {
	turn, w := fakeAgentTurn(t, "initialize; receive; for i in $(seq 3000); do say old; done; answer '\"result\":null'; receive; say He; say llo; say aside other; end"), new(rig.Watcher)
	turn.Session = "s"
	answer, err := plainAgent().Drive(t.Context(), turn, w)
	messages := w.Events(event.Message)
	if answer != "Hello" || err != nil || len(messages) != 2 || messages[0].Subagent == messages[1].Subagent {
		t.Errorf("got %q, %v, %+v", answer, err, messages)
	}
}

func TestAuthenticatesWithStoredLogin(t *testing.T) {
	a, turn := plainAgent(), fakeAgentTurn(t, `initialize; refuse '{"code":-32000,"message":"Authentication required"}'; reply {}; reply '{"sessionId":"s"}'; receive; say Hi; end`)
	a.authMethod = "stored"
	if _, err := a.Drive(t.Context(), turn, new(rig.Watcher)); err != nil || !strings.Contains(received(turn), `"methodId":"stored"`) {
		t.Errorf("got %v after %s", err, received(turn))
	}
}

func TestCancelIsSentAndEnforced(t *testing.T) {
	turn, w := fakeAgentTurn(t, "open; say Hi; receive; sleep 600"), new(rig.Watcher)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := plainAgent().Drive(ctx, turn, w)
		ended <- err
	}()
	rig.Eventually(t, "the session", func() bool { return w.Record().Session != "" })
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) || !strings.Contains(received(turn), "session/cancel") || w.Record().Processes[0].Alive() {
		t.Errorf("got %v after %s", err, received(turn))
	}
}

func TestModelChoice(t *testing.T) {
	const offer = `{"sessionId":"s","configOptions":[{"id":"m","category":"model","currentValue":"x/now","options":[
{"group":"x","options":[{"value":"x/now"},{"value":"x/both"},{"value":"x/one","name":"The One"}]},{"value":"y/both"}]}]}`
	for wanted, want := range map[string]string{
		"": "x/now", "now": "x/now", "one": "x/one", "the one": "x/one", "y/both": "y/both",
		"both": "Use one of x/both, y/both.", "none": "Use one of x/now, x/both, x/one, y/both.",
	} {
		turn, w := fakeAgentTurn(t, "initialize; reply '"+strings.ReplaceAll(offer, "\n", "")+`'; receive
case $l in *none*) answer '"error":{"code":-32602,"message":"no"}'; receive;; *set_config*) answer '"result":{}'; receive;; esac; say Hi; end`), new(rig.Watcher)
		turn.Model = wanted
		got := ""
		if _, err := plainAgent().Drive(t.Context(), turn, w); err != nil {
			_, got, _ = strings.Cut(event.Explain(err), "\n")
		} else {
			got = w.Record().Model
			if got != "x/now" && !strings.Contains(received(turn), `"value":"`+got+`"`) {
				t.Errorf("%q was not set: %s", wanted, received(turn))
			}
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", wanted, got, want)
		}
	}
}

func TestWhatEachAccessLevelAllows(t *testing.T) {
	levels := func(from access.Level) []access.Level { return access.Levels[slices.Index(access.Levels, from):] }
	reading := append([]access.Level{access.ReadOnly}, levels(access.Workspace)...)
	for call, granted := range map[string][]access.Level{
		`"kind":"execute","rawInput":{"command":"make"}`:                   levels(access.Workspace),
		`"kind":"execute","rawInput":{"command":"git diff"}`:               reading,
		`"kind":"execute","title":"ls","rawInput":{"command":"rm x"}`:      levels(access.Workspace),
		`"kind":"execute","title":"ours__look","rawInput":{"command":"x"}`: levels(access.Workspace),
		`"kind":"read","title":"Read"`:                                     reading,
		`"kind":"edit","locations":[{"path":"new/file"}]`:                  levels(access.Workspace),
		`"kind":"edit","locations":[{"path":"../file"}]`:                   levels(access.Full),
		`"kind":"edit","rawInput":{"path":"out/file"}`:                     levels(access.Full),
		`"kind":"edit","rawInput":{"path":"dangling"}`:                     levels(access.Full),
		`"kind":"edit","title":"Edit"`:                                     levels(access.Full),
		`"kind":"delete","locations":[{"path":""}]`:                        levels(access.Full),
		`"kind":"move","rawInput":{"from":"file","to":"../file"}`:          levels(access.Full),
		`"content":[{"type":"diff","newText":"x"}]`:                        levels(access.Full),
		`"title":"ours__look"`:                                             access.Levels,
		`"title":"theirs__look"`:                                           levels(access.Workspace),
	} {
		for _, level := range access.Levels {
			turn := fakeAgentTurn(t, `ln -s .. out; ln -s ../nowhere dangling; open; permission '{"toolCallId":"c",`+call+`}'; say Hi; end`)
			turn.Access, turn.MCP = level, []harness.MCPServer{{Name: "ours", Trusted: true}, {Name: "theirs"}}
			want := map[bool]string{true: `"optionId":"yes"`, false: `"optionId":"no"`}[slices.Contains(granted, level)]
			if _, err := plainAgent().Drive(t.Context(), turn, new(rig.Watcher)); err != nil || !strings.Contains(received(turn), want) {
				t.Errorf("%s under %s: %v, and no %s", call, level, err, want)
			}
		}
	}
}

func TestRefusalIsExplainedToAnAgentThatStopped(t *testing.T) {
	turn := fakeAgentTurn(t, `open; say Trying; permission '{"toolCallId":"c","kind":"execute","title":"make"}'; say 'Info: Operation cancelled'; end; receive; say Done; end`)
	turn.Access = access.Ask
	w := &rig.Watcher{Decide: func(event.Request) event.Answer { return event.Answer{Text: "Use ninja."} }}
	a := plainAgent()
	a.inlineNotices = true
	answer, err := a.Drive(t.Context(), turn, w)
	if commands := w.Events(event.Command); answer != "Done" || err != nil || !strings.Contains(received(turn), "Use ninja.") || len(commands) != 1 || commands[0].Outcome != event.NotRun {
		t.Errorf("got %q, %v, %+v after %s", answer, err, commands, received(turn))
	}
}

func TestRequestsThatBlockAreAnswered(t *testing.T) {
	for _, c := range []struct{ method, params, granted, refused string }{
		{"cursor/ask_question", `{"questions":[{"id":"q1","prompt":"Which?","options":[{"id":"o1","label":"A"},{"id":"o2","label":"B"}]}]}`, `"selectedOptionIds":["o2"]`, `"skipped"`},
		{"cursor/create_plan", `{"plan":"Do it."}`, `"accepted"`, `"rejected"`},
		{"_x.ai/exit_plan_mode", `{"planContent":"Do it."}`, `"approved"`, `"cancelled"`},
		{"_x.ai/ask_user_question", `{"questions":[{"question":"Which?"}]}`, `{"Which?":["b"]}`, `"cancelled"`},
		{"elicitation/create", `{"message":"Name?","requestedSchema":{"properties":{"name":{"type":"string"}}}}`, `{"name":"b"}`, `"decline"`},
		{"elicitation/create", `{"message":"Go on?"}`, `"accept"`, `"decline"`},
		{"novel/request", `{}`, "-32601", "-32601"},
	} {
		for allow, want := range map[bool]string{true: c.granted, false: c.refused} {
			turn := fakeAgentTurn(t, "open; ask "+c.method+" '"+c.params+"'; say Hi; end")
			turn.Access = access.Ask
			w := &rig.Watcher{Decide: func(event.Request) event.Answer { return event.Answer{Allow: allow, Text: "b"} }}
			if _, err := plainAgent().Drive(t.Context(), turn, w); err != nil || !strings.Contains(received(turn), want) {
				t.Errorf("%s: %v, and no %s in %s", c.method, err, want, received(turn))
			}
		}
	}
}

func TestCostExcludesEarlierTurns(t *testing.T) {
	turn, w := fakeAgentTurn(t, `open; say Hi; update '{"sessionUpdate":"usage_update","cost":{"amount":1.5,"currency":"USD"}}'; end`), new(rig.Watcher)
	turn.PriorUsage.Cost = 1
	if _, err := plainAgent().Drive(t.Context(), turn, w); err != nil || len(w.Events(event.Usage)) != 1 || w.Events(event.Usage)[0].Usage.Cost != 0.5 {
		t.Errorf("got %v, %+v", err, w.Events(event.Usage))
	}
}
