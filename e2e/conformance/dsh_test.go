package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness/all"
	"handoff/internal/harness/harnesstest"
)

func init() {
	setups["dsh"] = func(_ *testing.T, r *rig.Rig) harnessSetup {
		r.Install("dsh")
		r.Env["DEEPSEEK_API_KEY"], r.Env["DEEPSEEK_BASE_URL"], r.Env["DSH_TELEMETRY_MODE"] = "dummy", r.Model.URL+"/v1", "DISABLED"
		const settings = "agent-default-model: {provider: deepseek-official, model: a}\n"
		r.Write(r.Home+"/.dsh/settings.yaml", settings)
		return harnessSetup{model: "deepseek-official/b", allowAll: func() {
			r.Env["DSH_PERMISSION_MODE"] = "danger-full-access"
		}}
	}
}

// The agent is blocked by its sandbox, asks a question, and then sets itself a goal.
// The round for that goal is still part of the run.
func TestDSHSandboxQuestionAndGoal(t *testing.T) {
	t.Parallel()
	x := &harnessTest{h: all.Lookup("dsh"), Rig: rig.New(t, nil)}
	x.harnessSetup = setups["dsh"](t, x.Rig)
	outside := outsideSandbox(t)
	s := x.inOrder(
		x.copyTo(outside), x.write(outside),
		model.Reply{Tool: "ask_user_question", Input: object{"questions": []object{{"id": "q", "question": "Which bird?"}}}},
		model.Reply{Tool: "create_goal", Input: object{"objective": "Finish.", "max_goal_rounds": 1}},
		model.Reply{Say: "I have a goal."}, model.Reply{Say: "Its round is done."},
	)
	turn := x.turn("the job", access.Workspace)
	turn.SystemPrompt = "Keep {{braces}} as they are."
	w := &rig.Watcher{Decide: func(r event.Request) event.Answer {
		return event.Answer{Allow: r.Text == "Which bird?", Text: "KESTREL"}
	}}
	if answer, err := x.drive(t.Context(), t, turn, w); answer != "Its round is done." || err != nil {
		t.Errorf("got %q, %v", answer, err)
	}
	x.expectFiles(t, map[string]bool{outside: false})
	s.expect(t, "KESTREL", 0, 0, 0, 1, 1, 1)
	s.expect(t, turn.SystemPrompt, 1, 1, 1, 1, 1, 1)
	if requests := w.Events(event.Permission); len(requests) != 3 || !strings.Contains(requests[0].Request.Text, outside) || requests[1].Outcome != event.NotRun {
		t.Errorf("two refusals and a question should be reported: %+v", requests)
	}

	// Full access turns off the sandbox in the same session. Then the key is rejected.
	x.session = w.Record().Session
	x.inOrder(x.copyTo(outside), model.Reply{Status: 401})
	_, err := x.drive(t.Context(), t, x.turn("the job", access.Full), new(rig.Watcher))
	harnesstest.CheckFailure(t, err, event.Auth, "Unauthorized")
	x.expectFiles(t, map[string]bool{outside: true})
}

// outsideSandbox returns a path that the sandbox protects. It is not in /tmp, because
// the sandbox lets commands write there.
func outsideSandbox(t *testing.T) string {
	dir, err := os.MkdirTemp("/var/tmp", "outside-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return filepath.Join(dir, "file")
}
