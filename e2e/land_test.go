package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/store"
)

func TestLandFourTasksAndResolveAConflict(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig.Rig, resolver string) {
		excludeTempFromSandbox(r)
		r.Write("colors.txt", "white\n")
		log := filepath.Join(r.Home, "checked.txt")
		r.Write("check.sh", "! grep '^[<=>]' colors.txt && echo $(cat *.txt) >> "+log+"\n")
		r.Run("git", "add", ".")
		r.Run("git", "commit", "-q", "-m", "Add the colors")
		r.Model.SetScript(model.Rules(
			model.On("Make the work land", model.Reply{Shell: "cat colors.txt"},
				model.Reply{Shell: `printf 'white\nred\nblue\n' > colors.txt`}, model.Reply{Say: "Kept both of the colors."}),
			model.On("Add red", model.Reply{Shell: "echo red >> colors.txt"}, model.Reply{Say: "Added red to the colors."}),
			model.On("Add a fruit", writeFile("fruit.txt", "pear\n"), model.Reply{Say: "Added a file of fruit."}),
			model.On("Add blue", model.Reply{Shell: "echo blue >> colors.txt"}, model.Reply{Say: "Added blue to the colors."}),
			model.On("Add a tree", writeFile("tree.txt", "oak\n"), model.Reply{Say: "Added a file of trees."}),
		))

		// The third task conflicts with the first, so its backend is the one that resolves.
		other := otherBackend(resolver)
		for _, task := range [][2]string{{other, "Add red"}, {resolver, "Add a fruit"}, {resolver, "Add blue"}, {other, "Add a tree"}} {
			r.Run("handoff", "run", "--worktree", "--detach", "--backend", task[0], "--check", "sh check.sh", "--text", task[1])
		}
		r.Run("handoff", "wait", "1", "2", "3", "4")
		tasks := r.Runs()
		r.Write(log, "")

		var landings []struct{ Landed bool }
		out := r.Run("handoff", "land", "1", "2", "3", "4", "--resolve", "--json")
		if err := json.Unmarshal([]byte(out), &landings); err != nil || len(landings) != 4 || strings.Contains(out, `"error"`) {
			t.Fatalf("land printed %s: %v", out, err)
		}
		expectFiles(t, r, r.Dir, map[string]string{"colors.txt": "white\nred\nblue\n", "fruit.txt": "pear\n", "tree.txt": "oak\n"})
		expectGit(t, r, "", "status", "--porcelain")
		expectGit(t, r, "", "rev-list", "--merges", "main")
		expectGit(t, r, "Added red to the colors\nAdded a file of fruit\nAdded blue to the colors\nAdded a file of trees\n",
			"log", "--reverse", "--format=%s", "main~4..main")
		expectGit(t, r, "6\n", "rev-list", "--count", "main")
		expectNoWorktrees(t, r, tasks...)

		// The check saw each task together with those that had landed before it.
		want := []string{"white red", "white red pear", "white red blue pear", "white red blue pear oak"}
		if checked := slices.Compact(strings.Split(strings.TrimSpace(r.Read(log)), "\n")); !slices.Equal(checked, want) {
			t.Errorf("the check saw %q, want %q", checked, want)
		}

		if resolve := r.Show(); len(r.Runs()) != 5 || resolve.Backend != resolver || resolve.SessionID != tasks[2].SessionID {
			t.Errorf("the conflict went to %+v, want session %s", resolve, tasks[2].SessionID)
		}
		request := r.Model.Last()
		expectContains(t, "the request to resolve", request.Prompt, "colors.txt")
		expectContains(t, "the file that the agent read", strings.Join(request.Results, "\n"), "<<<<<<<", "red", "blue")
	})
}

func TestSwitchToAWorktreeLandsOnlyTheSessionsEdits(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig.Rig, backend string) {
		excludeTempFromSandbox(r)
		r.Model.SetScript(model.Rules(
			model.On("# Handoff", model.Reply{Shell: "cat README.md; echo second >> steps.txt"}, model.Reply{Say: "Finished the list of steps."}),
			model.On("List the steps", writeFile(r.Path("steps.txt"), "first\n"), writeFile(r.Path("plan.txt"), "two steps\n"), model.Reply{Say: "Half done."}),
		))
		const usersEdit = "# Sample\n\nA note by the user.\n"
		r.Write("README.md", usersEdit)

		// The session begins outside handoff.
		if backend == "codex" {
			r.Run("codex", "exec", "-s", "workspace-write", "List the steps")
		} else {
			r.Run("claude", "--permission-mode", "acceptEdits", "-p", "List the steps")
		}
		r.Run("handoff", "switch", otherBackend(backend), "--worktree")
		task := r.Show()
		expectFiles(t, r, task.Worktree, map[string]string{"steps.txt": "first\nsecond\n", "README.md": usersEdit})
		expectFiles(t, r, r.Dir, map[string]string{"steps.txt": "first\n"})

		r.Run("handoff", "land", task.ID)
		expectFiles(t, r, r.Dir, map[string]string{"steps.txt": "first\nsecond\n", "plan.txt": "two steps\n", "README.md": usersEdit})
		expectGit(t, r, " M README.md\n", "status", "--porcelain")
		expectGit(t, r, "Start\n", "log", "--format=%s", "main", "--", "README.md")
		expectNoWorktrees(t, r, task)
	})
}

func TestFollowUpAfterLanding(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig.Rig, backend string) {
		excludeTempFromSandbox(r)
		r.Model.SetScript(model.Rules(
			model.On("first file", writeFile("one.txt", "1\n"), model.Reply{Say: "Wrote the file of one."}),
			model.On("second file", model.Reply{Shell: "cat one.txt later.txt > two.txt"}, model.Reply{Say: "Wrote the file of two."}),
		))
		r.Run("handoff", "run", "--worktree", "--backend", backend, "--text", "Write the first file")
		first := r.Show()
		r.Run("handoff", "land", first.ID)
		expectNoWorktrees(t, r, first)
		r.Write("later.txt", "later\n")
		r.Run("git", "add", ".")
		r.Run("git", "commit", "-q", "-m", "Add a file after the landing")

		r.Run("handoff", "resume", first.ID, "--text", "Write the second file")
		second := r.Show()
		if second.SessionID != first.SessionID || second.Task != first.Task || second.Worktree == "" {
			t.Fatalf("the follow-up is %+v, want session %s in a worktree", second, first.SessionID)
		}
		expectContains(t, "the follow-up's conversation", r.Model.Last().Text, "Wrote the file of one.")
		expectFiles(t, r, second.Worktree, map[string]string{"two.txt": "1\nlater\n"})
		expectGit(t, r, "", "status", "--porcelain")

		r.Run("handoff", "land", second.ID)
		expectFiles(t, r, r.Dir, map[string]string{"one.txt": "1\n", "two.txt": "1\nlater\n"})
		expectGit(t, r, "4\n", "rev-list", "--count", "main")
		expectNoWorktrees(t, r, second)
	})
}

func TestForkWritesInItsOwnWorktree(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig.Rig, backend string) {
		excludeTempFromSandbox(r)
		r.Model.SetScript(model.Rules(
			model.On("first file", writeFile("one.txt", "1\n"), model.Reply{Say: "Wrote the file of one."}),
			model.On("another way", model.Reply{Shell: "echo fork >> one.txt"}, writeFile("two.txt", "2\n"), model.Reply{Say: "Wrote it in another way."}),
		))
		r.Run("handoff", "run", "--worktree", "--backend", backend, "--text", "Write the first file")
		parent := r.Show()
		r.Run("handoff", "fork", parent.ID, "--text", "Try another way")
		fork := r.Show()
		if fork.Worktree == "" || fork.Worktree == parent.Worktree || fork.Branch == parent.Branch || fork.SessionID == parent.SessionID {
			t.Fatalf("the fork is %+v\nof %+v", fork, parent)
		}
		// The conversation names the parent's folder, so the agent must be told of its own.
		expectContains(t, "the fork's conversation", r.Model.Last().Text, "Wrote the file of one.", fork.Worktree)
		forksFiles := map[string]string{"one.txt": "1\nfork\n", "two.txt": "2\n"}
		expectFiles(t, r, fork.Worktree, forksFiles)
		expectFiles(t, r, parent.Worktree, map[string]string{"one.txt": "1\n", "two.txt": ""})
		expectGit(t, r, "", "status", "--porcelain")

		r.Run("handoff", "discard", parent.ID)
		r.Run("handoff", "land", fork.ID)
		expectFiles(t, r, r.Dir, forksFiles)
		expectNoWorktrees(t, r, parent, fork)
	})
}

func otherBackend(backend string) string {
	return map[string]string{"opus": "codex", "codex": "opus"}[backend]
}

// excludeTempFromSandbox stops Codex from writing anywhere in /tmp, where the whole rig is.
func excludeTempFromSandbox(r *rig.Rig) {
	r.Write(codexConfig(r), "sandbox_workspace_write.exclude_slash_tmp = true\n"+r.Read(codexConfig(r)))
}

// writeFile returns a call of the agent's edit tool. A relative path is in the agent's folder.
func writeFile(path, content string) model.Reply {
	return model.Reply{Write: &model.File{Path: path, Content: content}}
}

// expectFiles checks the content of files in dir. A missing file counts as empty.
func expectFiles(t *testing.T, r *rig.Rig, dir string, files map[string]string) {
	t.Helper()
	for name, want := range files {
		if got := r.Read(filepath.Join(dir, name)); got != want {
			t.Errorf("%s in %s is %q, want %q", name, dir, got, want)
		}
	}
}

// expectGit checks what a git command prints in the user's checkout.
func expectGit(t *testing.T, r *rig.Rig, want string, args ...string) {
	t.Helper()
	if got := r.Run("git", args...); got != want {
		t.Errorf("git %s printed %q, want %q", strings.Join(args, " "), got, want)
	}
}

// expectNoWorktrees checks that the runs' folders are gone, and that git has only the
// user's checkout and branch.
func expectNoWorktrees(t *testing.T, r *rig.Rig, runs ...store.Run) {
	t.Helper()
	for _, run := range runs {
		if _, err := os.Stat(run.Worktree); run.Worktree == "" || !os.IsNotExist(err) {
			t.Errorf("the worktree of %s, %q, was not made and removed: %v", run.ID, run.Worktree, err)
		}
	}
	if list := r.Run("git", "worktree", "list"); strings.Count(list, "\n") != 1 {
		t.Errorf("git still has worktrees:\n%s", list)
	}
	expectGit(t, r, "main\n", "branch", "--format=%(refname:short)")
}
