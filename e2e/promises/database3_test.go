package promises

import (
	"bytes"
	"database/sql"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/e2e/rig"
	"handoff/e2e/wire"
)

// These tests open the home in testdata/database-3. Its README describes each run.

// fixtureHome is the home folder in which the fixture was written.
const fixtureHome = "/tmp/user"

// A restoredHome is a copy of the fixture. Its commands run in the fixture's git
// repository.
type restoredHome struct {
	*rig.Rig
	t *testing.T
}

func restoreDatabase3(t *testing.T) restoredHome {
	t.Parallel()
	r := rig.New(t, nil).Handoff()
	r.Run("tar", "-xzf", must(filepath.Abs("testdata/database-3/home.tar.gz")), "--no-same-owner", "-C", r.Home)
	r.Dir = filepath.Join(r.Home, "project")
	relocateFiles(r.Home)
	relocateDatabase(r.Home)
	return restoredHome{r, t}
}

// relocateFiles replaces fixtureHome with home in every text file. It skips
// checkpoints, because their ids are hashes of their content.
func relocateFiles(home string) {
	must(0, filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Base(filepath.Dir(path)) == "checkpoints" {
			return err
		}
		data := must(os.ReadFile(path))
		if bytes.IndexByte(data, 0) >= 0 || !bytes.Contains(data, []byte(fixtureHome)) {
			return nil
		}
		return os.WriteFile(path, bytes.ReplaceAll(data, []byte(fixtureHome), []byte(home)), 0o600)
	}))
}

// relocateDatabase does the same in the database. It uses plain SQL, so that the
// schema is still at version 3 when handoff first opens it.
func relocateDatabase(home string) {
	db := must(sql.Open("sqlite", filepath.Join(home, ".handoff", "runs", "handoff.db")))
	defer db.Close()
	must(db.Exec(`UPDATE runs SET cwd = replace(cwd, ?1, ?2), run = replace(run, ?1, ?2), state = replace(state, ?1, ?2)`, fixtureHome, home))
	must(db.Exec(`UPDATE texts SET prompt = replace(prompt, ?1, ?2), result = replace(result, ?1, ?2)`, fixtureHome, home))
}

// expectOutput runs a shell command that must succeed and print each of wants.
func (h restoredHome) expectOutput(command string, wants ...string) {
	h.t.Helper()
	out := h.Run("sh", "-c", command)
	for _, want := range wants {
		if !strings.Contains(out, want) {
			h.t.Errorf("%s does not print %q:\n%s", command, want, out)
		}
	}
}

// expectFailure runs a shell command that must exit with code 1 and print want.
func (h restoredHome) expectFailure(command, want string) {
	h.t.Helper()
	h.expectOutput(command+` 2>&1; echo "exit code $?."`, want, "exit code 1.")
}

// A diff holds the added and removed lines of each file, joined by spaces.
type diff map[string]string

// expectDiff checks that `handoff diff` shows exactly these changes.
func (h restoredHome) expectDiff(args string, want diff) {
	h.t.Helper()
	got, file := diff{}, ""
	for line := range strings.SplitSeq(h.Run("sh", "-c", "handoff diff "+args), "\n") {
		switch {
		case strings.HasPrefix(line, "diff --git "):
			_, file, _ = strings.Cut(line, " b/")
			got[file] = ""
		case strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
		case strings.HasPrefix(line, "+"), strings.HasPrefix(line, "-"):
			got[file] = strings.TrimSpace(got[file] + " " + line)
		}
	}
	if !maps.Equal(got, want) {
		h.t.Errorf("handoff diff %s:\n got %q\nwant %q", args, got, want)
	}
}

// expectFiles checks every file of the user's project. They must be as in the
// fixture, except for changes, in which "" means that a file is deleted. The
// user's branch and index must be unchanged.
func (h restoredHome) expectFiles(changes ...map[string]string) {
	h.t.Helper()
	want := map[string]string{
		".gitignore":  "*.log\n",
		"applied.txt": "first\n",
		"build.log":   "ignored\n",
		"direct.txt":  "direct\n",
		"draft.txt":   "untracked\n",
		"list.txt":    "one\nTWO\nthree\nfour\nfive\nsix\nseven\n",
		"notes.txt":   "committed\nedited\nuncommitted\n",
		"old.txt":     "obsolete\n",
		"spare.txt":   "spare\n",
	}
	for _, change := range changes {
		maps.Copy(want, change)
	}
	maps.DeleteFunc(want, func(_, content string) bool { return content == "" })
	got := map[string]string{}
	for _, entry := range must(os.ReadDir(h.Dir)) {
		if entry.Name() != ".git" {
			got[entry.Name()] = h.Read(entry.Name())
		}
	}
	if !maps.Equal(got, want) {
		h.t.Errorf("the project's files:\n got %q\nwant %q", got, want)
	}
	wire.Equal(h.t, "the branch", h.Run("git", "branch", "--show-current"), "main\n")
	wire.Equal(h.t, "the commits", h.Run("git", "log", "--format=%s"), "Keep the direct changes\nStart\n")
	wire.Equal(h.t, "the staged files", h.Run("git", "diff", "--cached", "--name-only"), "")
}

// expectWorktrees checks which worktrees exist, both on disk and in git's list.
func (h restoredHome) expectWorktrees(tasks ...string) {
	h.t.Helper()
	list := h.Run("git", "worktree", "list", "--porcelain")
	for _, task := range []string{"hd-1227-07", "hd-1227-09", "hd-1227-10"} {
		path := filepath.Join(h.Home, ".handoff", "worktrees", task)
		_, err := os.Stat(path)
		wire.Equal(h.t, task+" is on disk", err == nil, slices.Contains(tasks, task))
		wire.Equal(h.t, task+" is listed by git", strings.Contains(list, "worktree "+path+"\n"), slices.Contains(tasks, task))
	}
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
	h := restoreDatabase3(t)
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
	h.expectOutput("handoff brief hd-1227-01", "[ ] Test the writer", "test -e missing", "Finished the parser.")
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
	h := restoreDatabase3(t)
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
	h := restoreDatabase3(t)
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
	h := restoreDatabase3(t)
	h.Run("git", "checkout", "list.txt")
	h.Run("handoff", "apply", "hd-1227-08")
	h.expectFiles(appliedRun08, map[string]string{"list.txt": "one\ntwo\nthree\nfour\nfive\nsix\nseven\n"})
}

func TestDatabase3ApplyMergesWithLaterEdits(t *testing.T) {
	h := restoreDatabase3(t)
	h.Write("list.txt", "one\nTWO\nthree\nfour\nfive\nmine\nseven\n")
	h.expectFailure("handoff apply hd-1227-10", "list.txt")
	h.expectFiles(map[string]string{"list.txt": "one\nTWO\nthree\nfour\nfive\nmine\nseven\n"})

	h.Write("list.txt", "mine\nTWO\nthree\nfour\nfive\nsix\nseven\n")
	h.Run("handoff", "apply", "hd-1227-10")
	h.expectFiles(appliedRun10, map[string]string{"list.txt": "mine\nTWO\nthree\nfour\nfive\nSIX\nseven\n"})
}

func TestDatabase3FollowUpStaysInItsWorktree(t *testing.T) {
	h := restoreDatabase3(t)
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
	h := restoreDatabase3(t)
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
	h := restoreDatabase3(t)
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
	h := restoreDatabase3(t)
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
