//go:build unix

package claude

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"handoff/e2e/rig"
	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
)

const (
	initLine  = `{"type":"system","subtype":"init","session_id":"s1","model":"m"}`
	replyLine = `{"type":"assistant","message":{"id":"m1","content":[{"type":"text","text":"Said."}]}}`
)

func resultLine(fields string) string { return `{"type":"result","subtype":"success",` + fields + `}` }

// printCommand returns the shell command that prints lines.
func printCommand(lines ...string) string {
	return "cat <<'END'\n" + strings.Join(lines, "\n") + "\nEND\n"
}

// driveFake runs a turn with a shell script in place of Claude Code.
func driveFake(t *testing.T, script string, spent event.Tokens) (string, *rig.Watcher, error) {
	t.Helper()
	launch := harness.Launch{Command: []string{"/bin/sh", "-c", script, "claude"}, Env: []string{"PATH=/usr/bin:/bin"}, TempDir: t.TempDir()}
	w := &rig.Watcher{}
	answer, err := driver{}.Drive(t.Context(), harness.Turn{Launch: launch, Prompt: "go", Access: access.Workspace, PriorUsage: spent}, w)
	return answer, w, err
}

func TestTurnOutcomes(t *testing.T) {
	done, failed := resultLine(`"result":"Done."`), func(fields string) string { return printCommand(initLine, resultLine(`"is_error":true,`+fields)) }
	early := resultLine(`"result":"Early.","origin":{"kind":"task-notification"}`)
	ask := `{"type":"control_request","request_id":"r","request":{"subtype":"can_use_tool","tool_name":"Bash","input":{"command":"x"}}}`
	for name, c := range map[string]struct{ script, want string }{
		"no handshake":        {"echo warning; " + printCommand(initLine, `{"cut`, replyLine, done), "Done."},
		"exit 3 after it":     {printCommand(done) + "exit 3", "Done."},
		"hangs after it":      {printCommand(done) + "sleep 300", "Done."},
		"child holds a pipe":  {printCommand(done) + "sleep 300 &", "Done."},
		"last result wins":    {printCommand(resultLine(`"result":"First."`)) + "cat >/dev/null\n" + printCommand(initLine, done), "Done."},
		"early result":        {"read prompt\n" + printCommand(early, initLine, ask) + "read answer &&\n" + printCommand(done), "Done."},
		"empty result":        {printCommand(replyLine, `{"type":"rate_limit_event","rate_limit_info":{"status":"allowed","overageStatus":"rejected"}}`, resultLine(`"result":""`)), "Said."},
		"limit in an answer":  {printCommand(resultLine(`"result":"usage limit reached"`)), "usage limit reached"},
		"nothing said":        {printCommand(initLine, resultLine(`"result":""`)), "other: Claude Code ended without an answer"},
		"no result":           {"echo bad flag >&2; exit 1", "other: /bin/sh ended without an answer (exit status 1):\nbad flag"},
		"killed in new work":  {printCommand(done, initLine) + "kill -9 $$", "crashed: /bin/sh ended without an answer (signal: killed)"},
		"error after success": {printCommand(done) + failed(`"result":"API Error: 500"`), "overloaded: API Error: 500"},
		"unknown session":     {printCommand(`{"type":"result","subtype":"error_during_execution","errors":["No conversation found"]}`), "other: No conversation found"},
		"weekly limit":        {failed(`"api_error_status":429,"result":"You've hit your weekly limit"`), "quota: You've hit your weekly limit"},
		"older limit":         {failed(`"result":"Session limit reached ∙ resets 10am"`), "quota: Session limit reached ∙ resets 10am"},
		"no balance":          {failed(`"result":"API Error: 402 {}"`), "billing: API Error: 402 {}"},
		"no credit":           {failed(`"api_error_status":400,"result":"Credit balance is too low"`), "billing: Credit balance is too low"},
		"context":             {failed(`"result":"Context limit reached"`), "context: Context limit reached"},
		"refused":             {failed(`"api_error_status":null,"result":"API Error: Connection refused"`), "network: API Error: Connection refused"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, w, err := driveFake(t, c.script, event.Tokens{})
			if f, ok := errors.AsType[*event.Failure](err); ok {
				got = fmt.Sprintf("%s: %s", f.Kind, f.Message)
			}
			if alive := w.Record().Processes[0].Alive(); got != c.want || alive {
				t.Errorf("got %q (%v), want %q; alive: %t", got, err, c.want, alive)
			}
		})
	}
}

func TestStartTimeout(t *testing.T) {
	w := &rig.Watcher{}
	turn := harness.Turn{Launch: harness.Launch{Command: []string{"/bin/sh", "-c", "exec sleep 300"}}}
	process, err := harness.Start(t.Context(), turn.Launch, nil, w)
	if err != nil {
		t.Fatal(err)
	}
	defer process.Close()
	c := &turnRunner{process: process, stream: newStream(turn, w), timer: time.NewTimer(0)}
	_, err = c.run(strings.Repeat("more than a pipe holds ", 50_000))
	if f, ok := errors.AsType[*event.Failure](err); !ok || f.Kind != event.Timeout || !harness.WasSilent(err) || w.Record().Processes[0].Alive() {
		t.Errorf("error = %v", err)
	}
}

func TestCostExcludesEarlierTurns(t *testing.T) {
	script := printCommand(resultLine(`"result":"a","total_cost_usd":1.25,"usage":{"input_tokens":7}`), initLine, resultLine(`"result":"b","total_cost_usd":1.5,"usage":{"input_tokens":3}`))
	_, w, err := driveFake(t, script, event.Tokens{Cost: 1})
	var total event.Tokens
	for _, e := range w.Events(event.Usage) {
		total.Add(*e.Usage)
	}
	if err != nil || total.Input != 10 || math.Abs(total.Cost-0.5) > 1e-9 {
		t.Errorf("spent %+v, %v", total, err)
	}
}

func TestRecordings(t *testing.T) {
	for name, want := range map[string][]string{
		"tools":             {"reasoning", "command ok 0 env", "command failed 3", "edit ok /home/dev/project/", "message Done.", "usage 1000"},
		"plan-tasks":        {"plan [{Write tests pending}]", "plan [{Write tests in_progress}]"},
		"plan-todowrite":    {"plan [{"},
		"permission-denied": {"permission not_run command: touch new.txt", "command not_run touch new.txt", "permission not_run edit: /home/dev/project/b.txt", "edit not_run"},
		"subagent":          {"message Waiting.", "sub command ok 0", "sub message Sub done.", "message All done.", "usage 500"},
		"compact-auto":      {"compaction auto"},
		"partial-messages":  {"partial message ok", "message ok"},
		"sigint":            {"command not_run"},
		"error-usage-limit": {"error You've hit your 5-hour limit"},
	} {
		_, w, _ := driveFake(t, "cat "+filepath.Join("testdata", name+".jsonl"), event.Tokens{})
		got := describeEvents(w.Record().Events)
		for _, line := range got {
			if len(want) > 0 && strings.HasPrefix(line, want[0]) {
				want = want[1:]
			}
		}
		if len(want) > 0 {
			t.Errorf("%s: no %q in its place among\n%s", name, want[0], strings.Join(got, "\n"))
		}
	}
}

func FuzzStream(f *testing.F) {
	recordings, _ := filepath.Glob("testdata/*.jsonl")
	for _, path := range recordings {
		data, _ := os.ReadFile(path)
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, data string) {
		s := newStream(harness.Turn{}, &rig.Watcher{})
		for line := range strings.Lines(data) {
			_, _ = s.read([]byte(line))
		}
		s.close()
		if len(s.calls) > 0 {
			t.Errorf("%d calls were never reported", len(s.calls))
		}
		if s.result != nil && s.result.IsError {
			if _, err := s.outcome(); err == nil {
				t.Error("an error passed as an answer")
			}
		}
	})
}
