package promises

import (
	"maps"
	"testing"

	"handoff/e2e/wire"
)

// These tests open the home in testdata/database-3. Its README describes each run.

var database3 = fixture{
	name: "database-3",
	files: map[string]string{
		".gitignore":  "*.log\n",
		"applied.txt": "first\n",
		"build.log":   "ignored\n",
		"direct.txt":  "direct\n",
		"draft.txt":   "untracked\n",
		"list.txt":    "one\nTWO\nthree\nfour\nfive\nsix\nseven\n",
		"notes.txt":   "committed\nedited\nuncommitted\n",
		"old.txt":     "obsolete\n",
		"spare.txt":   "spare\n",
	},
	commits:   "Keep the direct changes\nStart\n",
	worktrees: []string{"hd-1227-07", "hd-1227-09", "hd-1227-10"},
}

// What applying each of the two remaining worktrees changes in the user's files.
var (
	appliedRun08 = map[string]string{"applied.txt": "second\n", "later.txt": "later\n"}
	appliedRun10 = map[string]string{
		"added.txt":     "added\n",
		"committed.txt": "committed by the agent\n",
		"draft.txt":     "untracked\nagent\n",
		"list.txt":      "one\nTWO\nthree\nfour\nfive\nSIX\nseven\n",
		"notes.txt":     "committed\nedited\nuncommitted\nagent\n",
		"old.txt":       "",
	}
)

// diffOfRun10 has the agent's changes, and none of the user's uncommitted ones.
var diffOfRun10 = diff{
	"added.txt":     "+added",
	"committed.txt": "+committed by the agent",
	"draft.txt":     "+agent",
	"list.txt":      "-six +SIX",
	"notes.txt":     "+agent",
	"old.txt":       "-obsolete",
}

func TestDatabase3History(t *testing.T) {
	h := restore(t, database3)
	h.expectOutput("handoff list", "hd-1227-01", "hd-1227-02", "hd-1227-03", "hd-1227-04", "hd-1227-05", "hd-1227-06",
		"hd-1227-07", "hd-1227-08", "hd-1227-09", "hd-1227-10", "hd-1227-11", "hd-1227-12", "hd-1227-13")
	h.expectOutput("handoff show hd-1227-01", "success", "84/10/0")
	h.expectOutput("handoff show hd-1227-02", "error (auth)", "The key was refused.")
	h.expectOutput("handoff show hd-1227-03 --json", `"error_kind": "check"`, `"continued_by": "hd-1227-04"`)
	h.expectOutput("handoff show hd-1227-04 --json", `"error_kind": "check"`, `"continued_by": "hd-1227-05"`, "fixed.txt is missing")
	h.expectOutput("handoff show hd-1227-05 --json", `"status": "success"`, `"task": "hd-1227-03"`, `"backend": "helper"`)
	h.expectOutput("handoff wait hd-1227-03 --json", `"status": "success"`)
	h.expectOutput("handoff show hd-1227-06 --json", `"direct.txt"`, `"notes.txt"`)
	h.expectOutput("handoff show hd-1227-10 --json", `"worktree": "`+h.Home+`/.handoff/worktrees/hd-1227-10"`, `"committed.txt"`)
	h.expectOutput("handoff usage", "agent", "helper", "codex")
	h.expectOutput("handoff brief hd-1227-01", "[todo] Test the writer", "test -e missing", "Finished the parser.")
	h.expectOutput("handoff brief hd-1227-05", "I think it builds.", "Fixed the build.")
	h.expectOutput("handoff brief hd-1227-10", "added.txt", "Edited, added, deleted and committed.")
	h.expectOutput("handoff checkpoint list", "cp-16de14f6d23f7130ec17", "cp-0886d5d8369cd6cf5219")
	h.expectOutput("handoff checkpoint show cp-16de14f6d23f7130ec17", "Test the writer", "Finished the parser.")
	h.expectOutput("handoff checkpoint show cp-0886d5d8369cd6cf5219", "Edited, added, deleted and committed.")

	h.expectOutput("handoff resume hd-1227-01 --text say Resumed.", "Resumed.")
	wire.Equal(t, "the follow-up's task", h.Show().Task, "hd-1227-01")
	wire.Equal(t, "the follow-up's session", h.Show().SessionID, h.Show("hd-1227-01").SessionID)
	h.expectOutput("handoff resume hd-1227-05 --text Go on", "Fixed the build.")
	h.expectFiles()
}

func TestDatabase3Diffs(t *testing.T) {
	h := restore(t, database3)
	withoutWorktree := diff{"direct.txt": "+direct", "notes.txt": "+edited"}
	h.expectDiff("hd-1227-06", withoutWorktree)
	h.expectDiff("hd-1227-06 --task", withoutWorktree)
	h.expectDiff("hd-1227-07", diff{"applied.txt": "+first", "list.txt": "-two +TWO"})
	h.expectDiff("hd-1227-08", diff{"applied.txt": "-first +second", "later.txt": "+later"})
	h.expectDiff("hd-1227-08 --task", diff{"applied.txt": "+second", "later.txt": "+later", "list.txt": "-two +TWO"})
	h.expectDiff("hd-1227-09", diff{"unwanted.txt": "+unwanted"})
	h.expectDiff("hd-1227-10", diffOfRun10)
	h.expectDiff("hd-1227-10 --task", diffOfRun10)
	h.expectFiles()
}

func TestDatabase3Apply(t *testing.T) {
	h := restore(t, database3)
	h.expectFailure("handoff apply hd-1227-09", "no worktree")
	h.expectFiles()
	h.expectOutput("handoff apply hd-1227-10", "added.txt", "committed.txt", "old.txt")
	h.expectFiles(appliedRun10)
	h.expectOutput("handoff apply hd-1227-08", "applied.txt", "later.txt")
	h.expectFiles(appliedRun10, appliedRun08)
	for _, run := range []string{"hd-1227-08", "hd-1227-10"} {
		h.expectOutput("handoff apply "+run, "nothing to apply")
	}
	h.expectFiles(appliedRun10, appliedRun08)
}

// The user undoes a change that the old release applied. It must not come back.
func TestDatabase3RemembersWhatWasApplied(t *testing.T) {
	h := restore(t, database3)
	h.Run("git", "checkout", "list.txt")
	h.Run("handoff", "apply", "hd-1227-08")
	h.expectFiles(appliedRun08, map[string]string{"list.txt": "one\ntwo\nthree\nfour\nfive\nsix\nseven\n"})
}

func TestDatabase3ApplyMergesWithLaterEdits(t *testing.T) {
	h := restore(t, database3)
	h.Write("list.txt", "one\nTWO\nthree\nfour\nfive\nmine\nseven\n")
	h.expectFailure("handoff apply hd-1227-10", "list.txt")
	h.expectFiles(map[string]string{"list.txt": "one\nTWO\nthree\nfour\nfive\nmine\nseven\n"})

	h.Write("list.txt", "mine\nTWO\nthree\nfour\nfive\nsix\nseven\n")
	h.Run("handoff", "apply", "hd-1227-10")
	h.expectFiles(appliedRun10, map[string]string{"list.txt": "mine\nTWO\nthree\nfour\nfive\nSIX\nseven\n"})
}

func TestDatabase3FollowUpStaysInItsWorktree(t *testing.T) {
	h := restore(t, database3)
	h.Run("handoff", "resume", "hd-1227-10", "--text", "run cat added.txt spare.txt > both.txt")
	h.expectFiles()
	followUp, wholeTask := diff{"both.txt": "+added +spare"}, maps.Clone(diffOfRun10)
	maps.Copy(wholeTask, followUp)
	h.expectDiff(h.Show().ID, followUp)
	h.expectDiff("hd-1227-10 --task", wholeTask)
	h.Run("handoff", "apply", "hd-1227-10")
	h.expectFiles(appliedRun10, map[string]string{"both.txt": "added\nspare\n"})
}

func TestDatabase3Discard(t *testing.T) {
	h := restore(t, database3)
	h.expectWorktrees("hd-1227-07", "hd-1227-10")
	h.Run("handoff", "discard", "hd-1227-10")
	h.expectWorktrees("hd-1227-07")
	h.Run("handoff", "discard", "hd-1227-08")
	h.expectWorktrees()
	h.expectFailure("handoff apply hd-1227-10", "no worktree")
	h.expectDiff("hd-1227-10", diffOfRun10)
	h.expectFiles()
}

func TestDatabase3PruneKeepsUnappliedWork(t *testing.T) {
	h := restore(t, database3)
	h.Run("handoff", "prune", "--older-than", "0s")
	h.expectWorktrees("hd-1227-07", "hd-1227-10")
	h.Run("handoff", "apply", "hd-1227-08")
	h.Run("handoff", "prune", "--older-than", "0s")
	h.expectWorktrees("hd-1227-10")
	h.Run("handoff", "apply", "hd-1227-10")
	h.expectFiles(appliedRun08, appliedRun10)
}

func TestDatabase3CodexWindows(t *testing.T) {
	const (
		switched = "01a2b711-e6a4-7033-a634-7007d24ec558" // runs 11 and 12
		onAgent  = "01a2b711-f34b-7140-9216-b88b2d167a0a" // run 13
	)
	h := restore(t, database3)
	h.Codex()
	connect := func(name string, args ...string) *wire.Client {
		c := wire.Start(t, h.Command(name, args...), nil)
		c.Call("initialize", wire.Object{"clientInfo": wire.Object{"name": "test", "version": "1"}, "capabilities": wire.Object{"experimentalApi": true}})
		c.Send(wire.Object{"method": "initialized"})
		return c
	}
	// The fixture omits Codex's own databases. Codex rebuilds them from the
	// transcript when it resumes the session.
	codex := connect("codex", "app-server")
	codex.Call("thread/resume", wire.Object{"threadId": switched})
	codex.In.Close()
	codex.Wait()

	c := connect("handoff", "serve", "codex")
	send := func(thread, text string) {
		t.Helper()
		turn := c.Call("turn/start", wire.Object{"threadId": thread, "input": []wire.Object{{"type": "text", "text": text}}}).Text("result.turn.id")
		wire.Equal(t, "the turn's status", c.Await(`"turn/completed"`, turn).Text("params.turn.status"), "completed")
	}
	wire.ContainsInOrder(t, c.Call("thread/list", wire.Object{}).Line, onAgent, switched, "The lexer")

	resumed := c.Call("thread/resume", wire.Object{"threadId": onAgent})
	wire.ContainsInOrder(t, resumed.Line, "Hello from the window.")
	wire.Equal(t, "the chosen backend", resumed.Text("result.model"), "handoff/helper")
	send(onAgent, "Go on")
	run := h.Show()
	wire.Equal(t, "the new run", []any{run.Task, run.Backend, run.Access}, "[hd-1227-13 helper workspace]")

	c.Call("thread/resume", wire.Object{"threadId": switched})
	wire.ContainsInOrder(t, c.Call("thread/read", wire.Object{"threadId": switched, "includeTurns": true}).Line,
		"Check the lexer", "Codex checked the lexer.", "Mind the tabs", "Fixed the build.", "Finish it", "Codex read the brief.")
	send(switched, "And then?")
	run = h.Show()
	wire.Equal(t, "the new run", []any{run.Task, run.Backend, run.Access, run.SessionID}, []any{"hd-1227-11", "codex", "full", switched})
	wire.ContainsInOrder(t, h.Model.Last().Text, "Codex checked the lexer.", "Codex read the brief.", "And then?")
}
