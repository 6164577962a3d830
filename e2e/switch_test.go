package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/store"
)

func TestSwitchThereAndBack(t *testing.T) {
	t.Parallel()
	secret := "sk-" + strings.Repeat("Zq7x", 10)
	r := rig.New(t, nil).WithAgents()
	r.Write("test.sh", "seq 1 400; echo \"FAIL: want $((40+2))\"; echo deep-$((6*7)); seq 1 400; exit 1\n")
	r.Model.SetScript(model.Rules(
		model.On("taking your task back", model.Reply{Tool: "mcp__handoff__search", Input: map[string]any{"query": "rounding"}}, model.Reply{Say: "Back."}),
		model.On("# Handoff", model.Reply{Tool: "mcp__handoff__read_evidence", Input: map[string]any{"id": "e1"}},
			model.Reply{Shell: "echo fixed > total.txt"}, model.Reply{Say: "The cause was rounding."}),
		model.On("Fix the total", model.Reply{Shell: "sh test.sh"}, model.Reply{Say: "I looked at the total."}),
	))

	// The session begins outside handoff.
	r.Run("claude", "--allowedTools", "Bash", "-p", "Fix the total. Never touch the schema. My key is "+secret)
	callID := regexp.MustCompile(`"tool_use_id":"([^"]+)"`).FindSubmatch(r.Model.Last().Body)[1]
	var sessions []harness.Session
	if err := json.Unmarshal([]byte(r.Run("handoff", "sessions", "--json", "schema")), &sessions); err != nil || len(sessions) != 1 {
		t.Fatalf("sessions: %v, %v", sessions, err)
	}
	original, seen := sessions[0].ID, len(r.Model.Requests())

	r.Run("handoff", "switch", "codex", "--note", "Mind the cents")
	there := r.Show()
	expectContains(t, "Codex's brief", r.Model.Last().Prompt, "Never touch the schema", "FAIL: want 42", "Mind the cents")
	expectContains(t, "the evidence read over MCP", r.Model.Last().Results[0], "deep-42")
	for _, request := range r.Model.Requests()[seen:] {
		expectContains(t, "a request of Codex's", string(request.Body), "!"+secret, "!"+string(callID))
	}
	if there.Takeover != store.Active || r.Read("total.txt") != "fixed\n" {
		t.Errorf("the switch is %+v", there)
	}

	// The person says more in the first session before the task comes back to it.
	r.Run("claude", "--resume", original, "-p", "Also keep the old name")
	r.Run("handoff", "switch", "opus")
	if back := r.Show(); back.SessionID != original || back.Task != there.Task {
		t.Errorf("the task came back as %+v, want session %s", back, original)
	}
	expectContains(t, "Claude Code's brief", r.Model.Last().Prompt, "The cause was rounding", "total.txt", "!I looked at the total")
	expectContains(t, "the search over MCP", r.Model.Last().Results[0], "The cause was rounding")

	whole := r.Run("handoff", "brief", there.ID, "--json")
	for _, said := range []string{"Never touch the schema", "Mind the cents", "Also keep the old name"} {
		if strings.Count(whole, said) != 1 {
			t.Errorf("the task does not hold %q once:\n%s", said, whole)
		}
	}
	expectContains(t, "the task", whole, "!# Handoff")
}

// An agent that switches from inside its own session holds that session open.
func TestSwitchBackToASessionThatIsOpenForksIt(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig.Rig, backend string) {
		other := map[string]string{"opus": "codex", "codex": "opus"}[backend]
		// Codex runs commands in a login shell, which sets PATH anew.
		line := "PATH=" + r.Env["PATH"] + "; handoff switch " + other + " > there.log 2>&1; handoff switch " + backend + " > back.log 2>&1"
		host, call := []string{"claude", "--allowedTools", "Bash", "-p"}, model.Reply{Shell: line}
		if backend == "codex" {
			host, call.Input = []string{"codex", "exec", "-s", "danger-full-access"}, map[string]any{"yield_time_ms": 30000}
		}
		r.Model.SetScript(model.Rules(model.On("# Handoff", model.Reply{Say: "Taken over."}), model.On("Hand this over", call)))
		r.Run(host[0], append(host[1:], "Hand this over")...)
		expectContains(t, "the way back", r.Read("there.log")+r.Read("back.log"), "is open elsewhere")
		if back := r.Show(); back.Status != store.Success || back.Task != r.Show("1").ID {
			t.Errorf("the way back is %+v", back)
		}
	})
}

func TestFailOverOnALimit(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig.Rig, backend string) {
		// Claude Code reports a usage limit only on a subscription.
		r.Config(strings.Replace(r.Read(r.Home+"/.handoff/config.yaml"), "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", 1))
		reset := time.Now().Add(3 * time.Hour)
		r.Model.SetScript(model.Rules(
			model.On("# Handoff", model.Reply{Shell: "echo 2 > second.txt"}, model.Reply{Say: "Finished."}),
			model.On("both halves", model.Reply{Shell: "echo 1 > first.txt"}, model.Reply{Limit: reset}),
		))
		other := map[string]string{"opus": "codex", "codex": "opus"}[backend]
		args := []string{"run", "--backend", backend, "--fallback", other, "--check", "cat first.txt second.txt", "--text", "Write both halves"}
		r.Run("handoff", args...)
		first, second := r.Show("1"), r.Show("2")
		if first.ErrorKind != event.Quota || second.Backend != other || second.Status != store.Success || second.Task != first.ID {
			t.Errorf("the attempts are %+v\nand %+v", first, second)
		}
		expectContains(t, "the fallback's brief", r.Model.Last().Prompt, "Write both halves", "first.txt")
		expectContains(t, "the result", r.Read(first.ResultPath), "Finished.", "on "+backend+": error (quota", "on "+other+": success", "passed")

		r.Run("handoff", "run", "--backend", backend, "--fallback", other, "--text", "More work")
		if next := r.Show(); next.Backend != other || next.Lead != "" {
			t.Errorf("the spent backend was not skipped: %+v", next)
		}
	})
}
