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

// prelude is the vocabulary of a stand-in agent. Each line that it reads is
// appended to the file "heard".
const prelude = `n=0
hear() { read -r l || exit; printf '%s\n' "$l" >>heard; }
answer() { n=$((n+1)); printf '{"id":%d,%s}\n' $n "$1"; }
reply() { hear; answer "\"result\":$1"; }
refuse() { hear; answer "\"error\":$1"; }
greet() { reply '{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}'; }
open() { greet; reply '{"sessionId":"s"}'; hear; }
update() { printf '{"method":"session/update","params":{"sessionId":"%s","update":%s}}\n' "${2:-s}" "$1"; }
say() { update '{"sessionUpdate":"agent_message_chunk","content":{"text":"'"$1"'"}}' $2; }
ask() { printf '{"id":"q","method":"%s","params":%s}\n' "$1" "$2"; hear; }
leave() { ask session/request_permission '{"toolCall":'"$1"',"options":[{"optionId":"ever","kind":"allow_always"},{"optionId":"yes","kind":"allow_once"},{"optionId":"no","kind":"reject_once"}]}'; }
end() { answer '"result":{"stopReason":"'"${1:-end_turn}"'"}'; }
`

func standIn(t *testing.T, script string) harness.Turn {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the stand-ins are shell scripts")
	}
	launch := harness.Launch{Command: []string{"/bin/sh", "-c", prelude + script}, Env: []string{"PATH=/usr/bin:/bin"}, Dir: t.TempDir()}
	return harness.Turn{Launch: launch, Prompt: "Go.", Access: access.Workspace}
}

func heard(turn harness.Turn) string {
	data, _ := os.ReadFile(filepath.Join(turn.Dir, "heard"))
	return string(data)
}

func plain() agent { return agent{title: "It", startLimit: time.Minute} }

func TestFaults(t *testing.T) {
	for name, c := range map[string]struct {
		script, session string
		kind            event.ErrorKind
		says            string
	}{
		"silent":         {"sleep 600", "", event.Timeout, "did not answer"},
		"garbage":        {"while :; do echo Welcome; echo '{oops'; sleep 0.01; done", "", event.Timeout, "ACP server"},
		"too old":        {"echo 'Usage: it --api-key KEY'; echo unknown option --acp >&2; exit 2", "", event.Other, "up to date"},
		"other version":  {`reply '{"protocolVersion":2}'; hear`, "", event.Other, "version 2"},
		"other RPC":      {`refuse '{"code":-32601,"message":"what"}'; hear`, "", event.Other, "ACP server"},
		"logged out":     {`greet; refuse '{"code":-32000,"message":"Authentication required"}'; hear`, "", event.Auth, "required"},
		"no key":         {"echo No API key is set. >&2; exit 1", "", event.Auth, "No API key"},
		"no id":          {"greet; reply {}; hear", "", event.Other, "without an id"},
		"cannot resume":  {`reply '{"protocolVersion":1}'; hear`, "old", event.Other, "earlier session"},
		"unknown":        {`greet; refuse '{"code":-32002,"message":"gone"}'; hear`, "old", event.Other, `session "old": gone`},
		"killed":         {"open; kill -9 $$", "", event.Crashed, "without an answer"},
		"wordless":       {"open; end", "", event.Other, "without a word"},
		"cut short":      {"open; say So; end max_tokens", "", event.Other, "limit of tokens"},
		"status as code": {`open; answer '"error":{"code":429,"message":"slow down"}'`, "", event.Quota, "slow down"},
		"status in data": {`open; answer '"error":{"code":-32603,"message":"Internal error","data":{"details":"503 busy"}}'`, "", event.Overloaded, "503 busy"},
		"insistent":      {`open; while :; do leave '{"toolCallId":"c","kind":"edit","locations":[{"path":"../x"}]}'; end cancelled; hear; done`, "", event.Other, "10 refusals"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, turn, w := plain(), standIn(t, c.script), new(rig.Watcher)
			turn.Session = c.session
			if c.kind == event.Timeout {
				a.startLimit = 200 * time.Millisecond
			}
			_, err := a.Drive(t.Context(), turn, w)
			if harness.WasSilent(err) != (c.kind == event.Timeout) {
				t.Errorf("WasSilent(%v) = %t", err, harness.WasSilent(err))
			}
			if failure, ok := errors.AsType[*event.Failure](err); !ok || failure.Kind != c.kind || !strings.Contains(event.Explain(err), c.says) {
				t.Errorf("got %#v", err)
			}
			if w.Record().Processes[0].Alive() {
				t.Error("the agent is still running")
			}
		})
	}
}

func TestHistoryAndSubagentsAreNoAnswer(t *testing.T) {
	turn, w := standIn(t, "greet; hear; for i in $(seq 3000); do say old; done; answer '\"result\":null'; hear; say He; say llo; say aside other; end"), new(rig.Watcher)
	turn.Session = "s"
	answer, err := plain().Drive(t.Context(), turn, w)
	messages := w.Events(event.Message)
	if answer != "Hello" || err != nil || len(messages) != 2 || messages[0].Subagent == messages[1].Subagent {
		t.Errorf("got %q, %v, %+v", answer, err, messages)
	}
}

func TestStoredLoginIsTakenUp(t *testing.T) {
	a, turn := plain(), standIn(t, `greet; refuse '{"code":-32000,"message":"Authentication required"}'; reply {}; reply '{"sessionId":"s"}'; hear; say Hi; end`)
	a.login = "stored"
	if _, err := a.Drive(t.Context(), turn, new(rig.Watcher)); err != nil || !strings.Contains(heard(turn), `"methodId":"stored"`) {
		t.Errorf("got %v after %s", err, heard(turn))
	}
}

func TestCancelIsSentAndEnforced(t *testing.T) {
	turn, w := standIn(t, "open; say Hi; hear; sleep 600"), new(rig.Watcher)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := plain().Drive(ctx, turn, w)
		ended <- err
	}()
	rig.Eventually(t, "the session", func() bool { return w.Record().Session != "" })
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) || !strings.Contains(heard(turn), "session/cancel") || w.Record().Processes[0].Alive() {
		t.Errorf("got %v after %s", err, heard(turn))
	}
}

func TestModelChoice(t *testing.T) {
	const offer = `{"sessionId":"s","configOptions":[{"id":"m","category":"model","currentValue":"x/now","options":[
{"group":"x","options":[{"value":"x/now"},{"value":"x/both"},{"value":"x/one","name":"The One"}]},{"value":"y/both"}]}]}`
	for wanted, want := range map[string]string{
		"": "x/now", "now": "x/now", "one": "x/one", "the one": "x/one", "y/both": "y/both",
		"both": "Use one of x/both, y/both.", "none": "Use one of x/now, x/both, x/one, y/both.",
	} {
		turn, w := standIn(t, "greet; reply '"+strings.ReplaceAll(offer, "\n", "")+`'; hear
case $l in *none*) answer '"error":{"code":-32602,"message":"no"}'; hear;; *set_config*) answer '"result":{}'; hear;; esac; say Hi; end`), new(rig.Watcher)
		turn.Model = wanted
		got := ""
		if _, err := plain().Drive(t.Context(), turn, w); err != nil {
			_, got, _ = strings.Cut(event.Explain(err), "\n")
		} else {
			got = w.Record().Model
			if got != "x/now" && !strings.Contains(heard(turn), `"value":"`+got+`"`) {
				t.Errorf("%q was not set: %s", wanted, heard(turn))
			}
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", wanted, got, want)
		}
	}
}

func TestLevelsGrant(t *testing.T) {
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
		`"title":"ours__look"`:                                             access.Levels,
		`"title":"theirs__look"`:                                           levels(access.Workspace),
	} {
		for _, level := range access.Levels {
			turn := standIn(t, `ln -s .. out; ln -s ../nowhere dangling; open; leave '{"toolCallId":"c",`+call+`}'; say Hi; end`)
			turn.Access, turn.MCP = level, []harness.MCPServer{{Name: "ours", Trusted: true}, {Name: "theirs"}}
			want := map[bool]string{true: `"optionId":"yes"`, false: `"optionId":"no"`}[slices.Contains(granted, level)]
			if _, err := plain().Drive(t.Context(), turn, new(rig.Watcher)); err != nil || !strings.Contains(heard(turn), want) {
				t.Errorf("%s under %s: %v, and no %s", call, level, err, want)
			}
		}
	}
}

func TestRefusalIsExplainedToAnAgentThatStopped(t *testing.T) {
	turn := standIn(t, `open; say Trying; leave '{"toolCallId":"c","kind":"execute","title":"make"}'; say 'Info: Operation cancelled'; end; hear; say Done; end`)
	turn.Access = access.Ask
	w := &rig.Watcher{Decide: func(event.Request) event.Answer { return event.Answer{Text: "Use ninja."} }}
	a := plain()
	a.notices = true
	answer, err := a.Drive(t.Context(), turn, w)
	if commands := w.Events(event.Command); answer != "Done" || err != nil || !strings.Contains(heard(turn), "Use ninja.") || len(commands) != 1 || commands[0].Outcome != event.NotRun {
		t.Errorf("got %q, %v, %+v after %s", answer, err, commands, heard(turn))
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
			turn := standIn(t, "open; ask "+c.method+" '"+c.params+"'; say Hi; end")
			turn.Access = access.Ask
			w := &rig.Watcher{Decide: func(event.Request) event.Answer { return event.Answer{Allow: allow, Text: "b"} }}
			if _, err := plain().Drive(t.Context(), turn, w); err != nil || !strings.Contains(heard(turn), want) {
				t.Errorf("%s: %v, and no %s in %s", c.method, err, want, heard(turn))
			}
		}
	}
}

func TestCostIsTheTurnsOwn(t *testing.T) {
	turn, w := standIn(t, `open; say Hi; update '{"sessionUpdate":"usage_update","cost":{"amount":1.5,"currency":"USD"}}'; end`), new(rig.Watcher)
	turn.Spent.Cost = 1
	if _, err := plain().Drive(t.Context(), turn, w); err != nil || len(w.Events(event.Usage)) != 1 || w.Events(event.Usage)[0].Usage.Cost != 0.5 {
		t.Errorf("got %v, %+v", err, w.Events(event.Usage))
	}
}
