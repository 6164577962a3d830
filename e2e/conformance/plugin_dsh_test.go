package conformance

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/access"
)

const smallContext = "# The user's own patch.\n- id: llm-deepseek\n  config: {models: [{id: b, contextWindow: 30000}]}\n"

// contextFillers returns two replies after which DSH compacts at its next step.
func contextFillers(stem string) []model.Reply {
	return []model.Reply{{Say: longText(stem, 2000)}, {Say: longText(stem+stem, 2500), Usage: model.Usage{Input: 29_000, Output: 10}}}
}

// One DSH, opened as `handoff open` does, serves every session here.
func TestPluginOfDSH(t *testing.T) {
	x := withPlugin(t, "dsh", func(x *harnessTest) { x.Write(x.home(".dsh", "cordis.patch.yml"), smallContext) })
	web := x.openDSH(t)

	t.Run("in a goal", func(t *testing.T) {
		s := x.inOrder(slices.Concat(contextFillers("a"), []model.Reply{{Say: "No word of it."}, {Say: reminder}, {Say: "The last round."}})...)
		session := web.session(t, "session.create", object{"cwd": x.Dir})
		web.call(t, "goal.create", object{"sessionId": session, "objective": "Count to four.", "maxGoalRounds": 4})
		log := web.await(t, session, `"round-limit"`, 1)
		s.expect(t, ticketWords, 1, 1, 0, 0, 0)
		s.expect(t, reminder, 0, 0, 1, 2, 3) // the reminder, the request to repeat it, and the reply
		if turns := strings.Count(log, `"turn/end"`); turns != 4 || !strings.Contains(log, `"roundsStarted":4`) {
			t.Errorf("four rounds took %d turns", turns)
		}
	})

	t.Run("what does not count", func(t *testing.T) {
		s := x.inOrder(slices.Concat(contextFillers("b"), []model.Reply{{}, {}}, contextFillers("c"))...)
		s.summary = model.Reply{Status: http.StatusBadRequest}
		session := web.session(t, "session.create", object{"cwd": x.Dir})
		if log := web.prompt(t, session, 3); !strings.Contains(log, `"compaction/end"`) || strings.Contains(log, `"compaction/summary"`) {
			t.Error("no compaction failed")
		}
		s.mu.Lock()
		s.summary = model.Reply{Say: "The work so far."}
		s.mu.Unlock()
		web.call(t, "commands/execute", object{"args": object{"agentId": session, "line": "/compact", "images": []string{}}})
		manual := strings.Count(web.prompt(t, session, 1), `"compaction/summary"`)
		fork := web.session(t, "session.fork", object{"sessionId": session})
		if all := strings.Count(web.prompt(t, fork, 3), `"compaction/summary"`); manual != 1 || all < 2 {
			t.Errorf("%d manual compactions, and %d with the fork's", manual, all)
		}
		s.expect(t, "compacted automatically", 0, 0, 0, 0, 0, 0, 0)
	})

	t.Run("in a subagent", func(t *testing.T) {
		replies := contextFillers("d")
		replies[0].Shell, replies[1].Shell = "echo one", "echo two"
		delegate := model.Reply{Tool: "subagent", Input: object{"description": "child", "prompt": "Work.", "run_in_background": false}}
		s := x.inOrder(append([]model.Reply{delegate}, replies...)...)
		before := len(x.Model.Requests())
		web.prompt(t, web.session(t, "session.create", object{"cwd": x.Dir}), 2)
		if !slices.ContainsFunc(x.Model.Requests()[before:], func(r model.Request) bool { return r.Compacting }) {
			t.Error("the subagent did not compact")
		}
		s.expect(t, ticketWords, 1, 0, 0, 0, 1, 1)
		s.expect(t, "compacted automatically", 0, 0, 0, 0, 0, 0)
	})

	x.Run("handoff", "uninstall", "--yes")
	if _, err := os.Stat(x.h.Folders(x.Getenv).Files[0].Path); err == nil || x.Read(x.home(".dsh", "cordis.patch.yml")) != smallContext {
		t.Error("uninstall left the plugin or its entry")
	}
}

type object = map[string]any

// A dshWeb is the address of DSH's web page.
type dshWeb string

func (x *harnessTest) openDSH(t *testing.T) dshWeb {
	turn := x.turn("", access.Workspace)
	turn.Prompt, turn.MCP, turn.Args = "", nil, []string{"--no-open"}
	opened, err := x.h.Opener.Open(turn)
	if err != nil {
		t.Fatal(err)
	}
	cmd := x.Command(opened.Path, opened.Args[1:]...)
	cmd.Stderr = t.Output()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's end kills it
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	url, ok := strings.CutPrefix(strings.TrimSpace(line), "dsh web: ")
	if !ok {
		t.Fatalf("DSH said %q", line)
	}
	return dshWeb(url)
}

func (w dshWeb) call(t *testing.T, method string, payload object) string {
	t.Helper()
	body, _ := json.Marshal(object{"type": "client-request", "rpcId": "r", "method": method, "payload": payload})
	response, err := http.Post(string(w)+"/api/"+method, "application/json", bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	if !bytes.Contains(reply, []byte(`"result":{"ok":true`)) {
		t.Fatalf("%s: %s", method, reply)
	}
	return string(reply)
}

// session calls a method that makes a session, and returns its id.
func (w dshWeb) session(t *testing.T, method string, payload object) string {
	_, rest, _ := strings.Cut(w.call(t, method, payload), `"sessionId":"`)
	id, _, _ := strings.Cut(rest, `"`)
	return id
}

// await waits until a session's log contains words n times, and returns the log.
func (w dshWeb) await(t *testing.T, session, words string, n int) (log string) {
	t.Helper()
	rig.Eventually(t, words, func() bool {
		log = w.call(t, "session.history", object{"sessionId": session, "maxMessages": 1000})
		return strings.Count(log, words) >= n
	})
	return log
}

// prompt runs the given number of turns in a session, and returns its log.
func (w dshWeb) prompt(t *testing.T, session string, turns int) string {
	const end = `"turn/end"`
	log := w.await(t, session, end, 0)
	for range turns {
		w.call(t, "session.prompt", object{"sessionId": session, "mode": "queue", "content": []object{{"type": "text", "text": "Go on."}}})
		log = w.await(t, session, end, strings.Count(log, end)+1)
	}
	return log
}
