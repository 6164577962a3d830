//go:build unix

package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"handoff/internal/plumbing/atomicfile"
)

// worktree makes and opens a worktree, as it comes back from the database.
func (f folder) worktree() (*Checkout, folder) {
	f.Helper()
	made, err := Create(f.Context(), CreateOptions{Dir: f.dir, Path: filepath.Join(f.TempDir(), "work"), Name: "run", Task: "task", Objects: f.objects})
	f.check(err)
	var w Worktree
	f.check(json.Unmarshal(must(json.Marshal(made.Worktree)), &w))
	c, err := w.Open(f.Context(), f.objects)
	f.check(err)
	f.Cleanup(c.Unlock)
	return c, folder{f.TB, w.Path, f.objects}
}

func (f folder) apply(c *Checkout) string {
	f.Helper()
	f.check(c.Commit("work", false))
	applied, err := c.Apply(false)
	return f.list(applied.Changes, err)
}

func TestWorktreeRoundTrip(t *testing.T) {
	f := variedRepo(t)
	state, original := f.gitState(), f.files()
	c, work := f.in("to-file").worktree()
	f.equal(c.Dir, work.path("to-file"))
	f.equal(work.files(), original)
	f.equal(must(c.HasUnsavedWork()), false)

	work.variedEdits()
	work.commit()
	f.equal(f.files(), original)
	f.equal(f.list(c.Changes()), variedChanges)
	f.equal(must(c.HasUnsavedWork()), true)
	f.equal(f.apply(c), variedChanges)
	f.equal(f.files(), work.files())
	f.equal(must(c.HasUnsavedWork()), false)

	f.write("dirty", "the user's again\n")
	work.write("later", "follow-up\n")
	f.equal(f.apply(c), "added later")
	f.equal(f.read("dirty"), "the user's again\n")

	f.check(errors.Join(c.Delete(), c.Delete()))
	f.equal(folder{t, filepath.Dir(c.Path), ""}.files(), map[string]string{})
	f.equal(strings.Count(f.git("worktree", "list"), "\n"), 0)
	f.equal(f.gitState(), state)
}

func TestEveryKindOfChangeLands(t *testing.T) {
	f := variedRepo(t)
	f.commit()
	c, work := f.worktree()
	work.variedEdits()
	f.check(c.Commit("work", false))
	want := work.files()
	f.write("meanwhile", "1\n")
	f.commit()
	want["meanwhile"] = "1\n"
	f.equal(len(must(c.Land(LandOptions{})).Commits), 1)
	f.equal(f.files(), want)
	f.equal(f.git("status", "--porcelain"), "")
}

func TestApplyMergesAndCanBeRepeatedAfterAKill(t *testing.T) {
	for _, end := range []string{"\n", "\r\n"} {
		body := strings.ReplaceAll(numbered(20), "\n", end)
		f := newRepo(t, ".gitattributes", "a text=auto\n", "a", body, "b", "1")
		f.write("a", body+"more"+end)
		c, work := f.worktree()
		f.equal(work.files(), f.files())
		f.write("a", "mine"+end+body+"more"+end)
		f.check(os.Chmod(f.path("a"), 0o700))
		work.write("a", body+"theirs"+end, "b", "2")
		f.equal(f.apply(c), "modified a; modified b")
		want := f.files()
		f.equal(want["a"], "executable mine"+end+body+"theirs"+end)

		// What a kill between the two files leaves behind.
		f.write("b", "1", ".handoff-apply/1", "2")
		c.Parts[0].Applied = ""
		f.equal(f.apply(c), "modified a; modified b")
		f.equal(f.files(), want)
	}
}

func TestApplyKeepsOwners(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	f := newRepo(t, "dir/a", "1\n")
	f.check(errors.Join(os.Chown(f.path("dir"), 1234, 1234), os.Chown(f.path("dir/a"), 4321, 4321)))
	c, work := f.worktree()
	work.write("dir/a", "2\n", "dir/new/b", "1\n")
	f.apply(c)
	for name, want := range map[string]uint32{"dir/a": 4321, "dir/new": 1234, "dir/new/b": 1234} {
		f.equal(must(os.Stat(f.path(name))).Sys().(*syscall.Stat_t).Uid, want)
	}
}

func TestConflictChangesNothing(t *testing.T) {
	f := newRepo(t, "text", "1\n", "binary", "\x001", "deleted", "1", "clean", "1", "dir/a", "1")
	c, work := f.worktree()
	outside := t.TempDir()
	f.write("text", "mine\n", "binary", "\x002", "deleted", "mine", ".git/info/exclude", "secret\n", "secret", "mine", "dir/mine", "1")
	f.check(os.Symlink(outside, f.path("link")))
	work.remove("deleted")
	work.remove("dir")
	work.write("text", "theirs\n", "binary", "\x003", "clean", "2", "secret", "theirs", "link/x", "x", "dir", "file")
	work.git("add", "-f", "secret")
	f.check(c.Commit("work", false))
	before := f.files()
	_, err := c.Apply(false)
	f.equal(err, &ConflictError{[]string{"binary", "deleted", "dir", "link/x", "secret", "text"}})
	f.equal(f.files(), before)
	f.equal(must(c.HasUnsavedWork()), true)

	_, err = c.Land(LandOptions{})
	f.equal(strings.Contains(fmt.Sprint(err), "binary, deleted, dir, link/x, secret, text are in the way"), true)
	f.equal(f.files(), before)
}

func TestFailedApplyIsUndone(t *testing.T) {
	f := variedRepo(t)
	c, work := f.worktree()
	work.variedEdits()
	before := f.files()
	p := must(newPlan(f.dir))
	f.check(c.planPart(p, must(c.currentWork())[0], false, new(Applied)))
	if err := p.carryOut(func() error { return os.ErrPermission }); !errors.Is(err, os.ErrPermission) {
		t.Error(err)
	}
	p.close()
	f.equal(f.files(), before)
}

func TestApplyKeepsNewlyIgnoredAndBringsHugeFiles(t *testing.T) {
	f := newRepo(t, "a", "1", "settings", "1")
	f.write("notes", "mine", "data", "")
	f.check(os.Truncate(f.path("data"), maxUntracked+1))
	c, work := f.worktree()
	f.equal(atomicfile.Exists(work.path("data")), false)
	work.write(".gitignore", "notes\nsettings\n")
	work.git("rm", "--cached", "settings")
	work.commit()
	work.write("model", "")
	f.check(os.Truncate(work.path("model"), maxUntracked+2))
	f.equal(f.apply(c), "added .gitignore; added model")
	f.equal([]any{f.read("notes"), f.read("settings"), len(f.read("data")), len(f.read("model"))}, []any{"mine", "1", maxUntracked + 1, maxUntracked + 2})
}

// Whatever the agent does to its history, the user's uncommitted work is neither
// undone by applying nor committed by landing.
func TestUncommittedWorkStaysTheUsers(t *testing.T) {
	const fix = "echo fix > fix; "
	for _, script := range []string{
		fix,
		fix + "git add -A; git commit -q --amend --no-edit",
		fix + "git add -A; git reset -q --soft main; git commit -qm all",
		"git reset -q --hard main; " + fix,
		"git reset -q --hard main~1; " + fix,
		"git reset -q --hard main; git reset -q main~1; " + fix,
		"git reset -q main; git stash -qu; " + fix,
		"git checkout -q main -- .; git rm -q untracked; git commit -qm tidy; " + fix,
		"git revert --no-edit HEAD; " + fix,
		"git checkout -q --detach main; " + fix,
		"git checkout -qb other; " + fix + "git add -A; git commit -qm fix",
		"git checkout -q --orphan new; " + fix + "git add -A; git commit -qm all",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			f := newRepo(t, "edited", "1\n", "deleted", "1\n")
			f.write("second", "2\n")
			f.commit()
			f.write("edited", "1\nmine\n", "second", "2\nmine\n", "untracked", "mine\n")
			f.remove("deleted")
			want, status := f.files(), f.git("status", "--porcelain")
			want["fix"] = "fix\n"
			c, work := f.worktree()
			work.git("-c", "alias.agent=!"+script, "agent")
			f.equal(f.list(c.Changes()), "added fix")
			f.equal(f.apply(c), "added fix")
			f.equal(f.files(), want)
			must(c.Land(LandOptions{Title: "The task"}))
			f.equal(f.files(), want)
			f.equal(f.git("status", "--porcelain"), status)
			f.equal(f.git("log", "--format=", "--name-only", "HEAD~1.."), "fix")
			f.equal(f.git("rev-list", "--count", "HEAD"), "3")
			f.equal(strings.Contains(f.git("log"), "Uncommitted"), false)
		})
	}
}

func TestUncommittedLinesThatConflictWithLaterCommitsNeverLand(t *testing.T) {
	for _, keepsThem := range []bool{true, false} {
		f := newRepo(t, "a", "1\n", "b", "1\n")
		f.write("a", "1\nprivate\n", "b", "1\nprivate\n")
		c, work := f.worktree()
		work.write("a", "1\nprivate\ntask\n")
		f.check(c.Commit("work", false))
		f.write("a", "1\npublic\n")
		f.remove("b")
		f.commit()
		_, conflicts, err := c.MergeBranch("")
		f.check(err)
		f.equal(conflicts, []string{"a"})
		work.write("a", "1\npublic\ntask\n")
		if keepsThem {
			work.write("a", "1\npublic\nprivate\ntask\n")
		}
		f.check(c.Commit("merge", true))
		_, err = c.Land(LandOptions{})
		f.equal(strings.Contains(fmt.Sprint(err), "kept lines of your uncommitted work in a,"), keepsThem)
		f.equal(strings.Contains(f.read("a"), "task"), !keepsThem)
		f.equal(strings.Contains(f.git("log", "-p", "main"), "private"), false)
	}
}

func TestAFileThatWasTidiedAndThenEditedKeepsBothChanges(t *testing.T) {
	f := newRepo(t, "a", numbered(20))
	f.write("a", "mine\n"+numbered(20))
	c, work := f.worktree()
	work.write("a", numbered(20)+"theirs\n")
	f.apply(c)
	f.equal(f.read("a"), "mine\n"+numbered(20)+"theirs\n")
	must(c.Apply(true))
	f.equal(f.read("a"), numbered(20)+"theirs\n")
}

func TestSparseCheckout(t *testing.T) {
	f := newRepo(t, "in/a", "1\n", "out/b", "1\n")
	f.git("sparse-checkout", "set", "in")
	c, work := f.worktree()
	f.equal(work.files(), f.files())
	f.git("sparse-checkout", "disable")
	f.write("out/b", "2\n")
	f.commit()
	f.git("sparse-checkout", "set", "in")
	work.write("in/a", "2\n")
	f.check(c.Commit("work", false))
	_, _, err := c.MergeBranch("")
	f.check(errors.Join(err, c.Commit("merge", true)))
	f.equal(f.list(c.Changes()), "modified in/a")
	must(c.Land(LandOptions{Check: func() error { return nil }}))
	f.equal(f.files(), map[string]string{"in/a": "2\n"})
	f.equal(f.git("show", "HEAD:out/b"), "2")
}

func TestWorktreeWithSubmodule(t *testing.T) {
	f := newRepo(t, "a", "1")
	f.git("submodule", "add", newRepo(t, "lib.go", "1\n", "mine", "1\n").dir, "lib")
	f.commit()
	f.write("lib/mine", "dirty\n")
	libState := f.in(".git/modules/lib").read("config") + f.in("lib").git("for-each-ref")
	c, work := f.worktree()
	f.equal(work.files(), f.files())
	work.git("submodule", "update", "--init", "--force")
	work.write("lib/lib.go", "theirs\n")
	f.equal(f.apply(c), "modified lib/lib.go")
	f.equal(f.read("lib/lib.go")+f.read("lib/mine"), "theirs\ndirty\n")
	work.in("lib").commit()
	f.check(c.Commit("work", false))
	_, err := c.Land(LandOptions{})
	f.equal(strings.Contains(fmt.Sprint(err), "inside a submodule cannot land: lib/lib.go"), true)

	recovery := must(c.Discard())
	f.equal(strings.Contains(f.git("show", recovery.NestedPatch), "+++ b/lib/lib.go\n@@ -1 +1 @@\n-1\n+theirs"), true)
	f.equal(strings.Contains(f.list(c.Changes()), "modified lib/lib.go"), true)
	f.equal(f.in(".git/modules/lib").read("config")+f.in("lib").git("for-each-ref"), libState)
}

func TestASubmoduleThatOnlyTheAgentChecksOut(t *testing.T) {
	lib := newRepo(t, "lib.go", "1\n")
	f := newRepo(t, "a", "1")
	f.git("submodule", "add", lib.dir, "lib")
	f.commit()
	f.git("submodule", "deinit", "lib")
	lib.write("lib.go", "2\n")
	lib.commit()

	c, work := f.worktree()
	work.git("submodule", "update", "--init")
	f.equal(f.list(c.Changes()), "")
	work.write("lib/lib.go", "edited\n")
	f.equal(f.list(c.Changes()), "modified lib/lib.go")
	work.git("submodule", "update", "--remote", "--force")
	f.check(c.Commit("Update lib", false))
	must(c.Land(LandOptions{}))
	f.equal(f.git("rev-parse", "HEAD:lib"), lib.git("rev-parse", "HEAD"))
}

func TestARepositoryThatTheAgentMadeIsOrdinaryFiles(t *testing.T) {
	f := newRepo(t, "a", "1")
	c, work := f.worktree()
	work.git("init", "-q", "app")
	work.write("app/main.rs", "fn\n", "app/.gitignore", "target\n", "app/target/x", "built")
	f.equal(f.apply(c), "added app/.gitignore; added app/main.rs")
	work.write("app/lib.rs", "fn\n")
	f.equal(f.apply(c), "added app/lib.rs")
}

func TestWorktreeWithNoCommit(t *testing.T) {
	f := newRepo(t)
	f.write("a", "1")
	c, work := f.worktree()
	work.write("b", "2")
	f.equal(f.apply(c), "added b")
	f.equal(f.git("branch", "--list", "main"), "")
	must(c.Land(LandOptions{}))
	f.equal([]string{f.git("log", "--format=%s", "--name-only"), f.git("status", "--porcelain")}, []string{"work\n\nb", "?? a"})
}

func TestWorktreeNeedsARepository(t *testing.T) {
	path := filepath.Join(t.TempDir(), "work")
	if _, err := Create(t.Context(), CreateOptions{Dir: t.TempDir(), Path: path, Objects: t.TempDir()}); !errors.Is(err, ErrNoRepository) || atomicfile.Exists(path) {
		t.Error(err)
	}
}
