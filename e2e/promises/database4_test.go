package promises

import (
	"fmt"
	"maps"
	"path/filepath"
	"testing"
	"time"

	"handoff/e2e/wire"
	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/home"
	"handoff/internal/service"
	"handoff/internal/store"
)

// These tests open the home in testdata/database-4. Its README describes each run.

var database4 = fixture{
	name: "database-4",
	files: map[string]string{
		"draft.txt":  "untracked\n",
		"landed.txt": "landed\n",
		"list.txt":   "one\ntwo\nthree\n",
		"notes.txt":  "committed\nuncommitted\n",
		"old.txt":    "obsolete\n",
	},
	commits:   "write landed.txt landed\nStart\n",
	worktrees: []string{"hd-1227-11", "hd-1227-12"},
}

// What the open worktree task changed, as a diff and in the user's files.
var (
	diffOfRun12  = diff{"added.txt": "+added", "committed.txt": "+committed by the agent", "list.txt": "-two +TWO", "old.txt": "-obsolete"}
	appliedRun12 = map[string]string{"added.txt": "added\n", "committed.txt": "committed by the agent\n", "list.txt": "one\nTWO\nthree\n", "old.txt": ""}
)

func TestDatabase4History(t *testing.T) {
	h := restore(t, database4)
	got := map[string]string{}
	for _, run := range h.Runs() {
		got[run.ID] = fmt.Sprintf("%s %s %s/%s", run.Task, run.Backend, run.Status, run.ErrorKind)
	}
	want := map[string]string{
		"hd-1227-01": "hd-1227-01 agent success/",
		"hd-1227-02": "hd-1227-01 helper success/",
		"hd-1227-03": "hd-1227-03 agent error/auth",
		"hd-1227-04": "hd-1227-04 agent error/check",
		"hd-1227-05": "hd-1227-04 agent error/check",
		"hd-1227-06": "hd-1227-06 spent error/quota",
		"hd-1227-07": "hd-1227-06 helper success/",
		"hd-1227-08": "hd-1227-08 single interrupted/",
		"hd-1227-09": "hd-1227-09 single interrupted/",
		"hd-1227-10": "hd-1227-10 agent error/crashed",
		"hd-1227-11": "hd-1227-11 agent success/",
		"hd-1227-12": "hd-1227-12 agent success/",
		"hd-1227-14": "hd-1227-14 agent error/quota",
		"hd-1227-15": "hd-1227-14 agent error/crashed",
	}
	if !maps.Equal(got, want) {
		t.Errorf("the runs:\n got %q\nwant %q", got, want)
	}
	h.expectOutput("handoff show hd-1227-01", "102/10/0", "small")
	h.expectOutput("handoff show hd-1227-03", "The key was refused.")
	h.expectOutput("handoff show hd-1227-04 --json", `"continued_by": "hd-1227-05"`, "fixed.txt is missing")
	h.expectOutput("handoff wait hd-1227-06 --json", `"status": "success"`)
	h.expectOutput("handoff usage", "agent", "helper", "single", "spent")
	h.expectOutput("handoff brief hd-1227-08", "Started the long job.", "sleep 300")
	h.expectOutput("handoff brief hd-1227-10", "Halfway there.")

	for _, id := range []string{"hd-1227-03", "hd-1227-08", "hd-1227-09", "hd-1227-10"} {
		h.expectOutput("handoff resume "+id+" --text 'Go on.\nsay Resumed.'", "Resumed.")
		wire.Equal(t, "the follow-up's task", h.Show().Task, h.Show(id).Task)
	}
	// This attempt never began, so its prompt goes with the follow-up.
	h.expectOutput("handoff resume hd-1227-15 --text 'Go on.' --detach; handoff wait || true", "error")
	h.expectOutput("cat "+h.Show().PromptPath, "cut short (quota)", "Go on.")
	wire.Equal(t, "the follow-up's task", h.Show().Task, "hd-1227-14")
	h.expectFiles()
}

func TestDatabase4Jobs(t *testing.T) {
	h := restore(t, database4)
	st := must(service.NewWithoutSweep(home.Dir(filepath.Join(h.Home, ".handoff")), func(warning string) { t.Error(warning) }).Store())
	defer st.Close()
	job := func(id string) *store.Job {
		t.Helper()
		job := must(st.Job(&store.Run{ID: id}))
		if job == nil {
			t.Fatalf("%s has no job", id)
		}
		return job
	}
	j := job("hd-1227-01")
	wire.Equal(t, "the options", []any{j.Run.Model, j.Run.Effort, j.Policy.Timeout}, []any{"small", "high", 30 * time.Minute})
	j = job("hd-1227-02")
	wire.Equal(t, "the switch", []any{j.Run.Checkpoint, j.Omit, j.Budget}, []any{"cp-8c1323778bef7141dab2", []checkpoint.Part{"files"}, 8000})
	j = job("hd-1227-04")
	wire.Equal(t, "the checked job", []any{j.Request, j.Policy.Attempts, j.Retry.FailedChecks}, []any{"say I think it builds.", 2, 1})
	j = job("hd-1227-06")
	wire.Equal(t, "the failover", []any{j.Policy.Fallback, j.Retry.Backends, len(j.Retry.Unavailable)}, "[[helper] [spent helper] 1]")
	j = job("hd-1227-09")
	wire.Equal(t, "the job that never began", []any{j.Prompt, j.Run.Backend, j.Policy.Check}, []any{"say Never started.", "single", "true"})
	j = job("hd-1227-12")
	wire.Equal(t, "the worktree's commands", []any{j.Policy.Setup, j.Policy.Check}, []any{"true", "test -e added.txt"})
	wire.Equal(t, "the job without a run", job("hd-1227-13").Prompt, "say Never stored as a run.")
	j = job("hd-1227-14")
	wire.Equal(t, "the waiting job", []any{j.Policy.WaitForReset, j.Retry.Waits, j.Retry.NotBefore.IsZero()}, []any{true, 1, false})
}

func TestDatabase4Switch(t *testing.T) {
	const switched, failedOver = "cp-8c1323778bef7141dab2", "cp-40aa7167160c6e0b8639"
	h := restore(t, database4)
	h.expectOutput("handoff checkpoint list", switched, failedOver)
	h.expectOutput("handoff checkpoint show "+switched, "Keep the old name.", "[todo] Test the writer", "test -e missing", "Finished the parser.")
	h.expectOutput("handoff checkpoint show "+failedOver, "Finish the lexer", "Read half of the lexer.")
	h.expectOutput("handoff run --backend helper --from "+switched+" --text Go on", "[todo] Test the writer", "Finished the parser.")

	h.Run("handoff", "switch", "agent", "--from", "hd-1227-02", "--text", "Go on")
	wire.Equal(t, "the session after switching back", h.Show().SessionID, h.Show("hd-1227-01").SessionID)
}

func TestDatabase4HookState(t *testing.T) {
	h := restore(t, database4)
	hook := func(harness, session, event string) string {
		return fmt.Sprintf(`echo '{"session_id":%q,"hook_event_name":%s}' | handoff hook %s;`, session, event, harness)
	}
	const prompt, compacting, compacted = `"UserPromptSubmit"`, `"PreCompact","trigger":"auto"`, `"SessionStart","source":"compact"`
	wire.Equal(t, "a reminder that was already given", h.Run("sh", "-c", hook("claude", "compacted", prompt)), "")
	h.expectOutput(hook("claude", "compacted", compacting)+hook("claude", "compacted", compacted), "compacted automatically 2 time(s)")
	h.expectOutput(hook("codex", "compacting", compacted), "compacted automatically 1 time(s)")
	h.expectOutput(hook("claude", "limited", prompt), "handoff switch agent --from limited")
}

func TestDatabase4LandedTask(t *testing.T) {
	h := restore(t, database4)
	h.expectWorktrees("hd-1227-12")
	h.expectDiff("hd-1227-11 --task", diff{"landed.txt": "+landed"})
	h.expectOutput("handoff show hd-1227-11", "landed")
	h.Run("handoff", "prune", "--older-than", "0s")
	h.expectWorktrees("hd-1227-12")
	h.expectFiles()
}

func TestDatabase4Apply(t *testing.T) {
	h := restore(t, database4)
	h.expectDiff("hd-1227-12", diffOfRun12)
	h.expectDiff("hd-1227-12 --task", diffOfRun12)
	h.Run("handoff", "resume", "hd-1227-12", "--text", "Go on.\n---\nwrite later.txt later")
	h.expectFiles()
	h.Run("handoff", "apply", "hd-1227-12")
	h.expectFiles(appliedRun12, map[string]string{"later.txt": "later\n"})
}

func TestDatabase4Land(t *testing.T) {
	h := restore(t, database4)
	h.expectOutput("handoff land hd-1227-12 2>&1", "test -e added.txt", "landed on main")
	h.fixture.commits = "Edited, added, deleted and committed\nAdd a file\n" + h.fixture.commits
	h.expectFiles(appliedRun12)
	h.expectWorktrees()
	wire.Equal(t, "the user's uncommitted work", h.Run("git", "status", "--short"), " M notes.txt\n?? draft.txt\n")
}
