//go:build unix

package workspace

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/plumbing/atomicfile"
)

// worktree returns a new worktree, as it comes back from the database.
func (f folder) worktree() (Worktree, folder) {
	f.Helper()
	made, err := NewWorktree(f.Context(), f.dir, filepath.Join(f.TempDir(), "work"), f.objects)
	f.check(err)
	var w Worktree
	f.check(json.Unmarshal(must(json.Marshal(made)), &w))
	return w, folder{f.TB, w.Path, f.objects}
}

func TestWorktreeRoundTrip(t *testing.T) {
	f := variedRepo(t)
	state, original := f.gitState(), f.files()
	w, work := f.in("to-file").worktree()
	f.equal(w.Dir, work.path("to-file"))
	f.equal(work.files(), original)
	f.equal(must(w.Unapplied(t.Context(), f.objects)), false)

	work.variedEdits()
	work.commit()
	f.equal(f.files(), original)
	f.equal(f.list(Changes(t.Context(), w.Start, must(Take(t.Context(), w.Path, f.objects)), f.objects)), variedChanges)
	f.equal(must(w.Unapplied(t.Context(), f.objects)), true)
	f.equal(f.list(w.Apply(t.Context(), f.objects)), variedChanges)
	f.equal(f.files(), work.files())
	f.equal(must(w.Unapplied(t.Context(), f.objects)), false)

	f.write("dirty", "the user's again\n")
	work.write("later", "follow-up\n")
	f.equal(f.list(w.Apply(t.Context(), f.objects)), "added later")
	f.equal(f.read("dirty"), "the user's again\n")

	f.check(errors.Join(w.Remove(), w.Remove()))
	f.equal(len(must(os.ReadDir(filepath.Dir(w.Path)))), 0)
	f.equal(strings.Count(f.git("worktree", "list"), "\n"), 0)
	f.equal(f.gitState(), state)
}

func TestApplyMergesAndCanBeRepeatedAfterAKill(t *testing.T) {
	for _, end := range []string{"\n", "\r\n"} {
		body := strings.ReplaceAll(numbered(20), "\n", end)
		f := newRepo(t, ".gitattributes", "a text=auto\n", "a", body, "b", "1")
		f.write("a", body+"more"+end)
		w, work := f.worktree()
		f.write("a", "mine"+end+body+"more"+end)
		f.check(os.Chmod(f.path("a"), 0o700))
		work.write("a", body+"theirs"+end, "b", "2")
		f.equal(f.list(w.Apply(t.Context(), f.objects)), "modified a; modified b")
		want := f.files()
		f.equal(want["a"], "executable mine"+end+body+"theirs"+end)

		// What a kill between the two files leaves behind.
		f.write("b", "1", ".handoff-apply/1", "2")
		f.check(os.Remove(w.ledgerPath()))
		f.equal(f.list(w.Apply(t.Context(), f.objects)), "modified a; modified b")
		f.equal(f.files(), want)
	}
}

func TestConflictChangesNothing(t *testing.T) {
	f := newRepo(t, "text", "1\n", "binary", "\x001", "deleted", "1", "clean", "1", "dir/a", "1")
	w, work := f.worktree()
	outside := t.TempDir()
	f.write("text", "mine\n", "binary", "\x002", "deleted", "mine", ".git/info/exclude", "secret\n", "secret", "mine", "dir/mine", "1")
	f.check(os.Symlink(outside, f.path("link")))
	work.remove("deleted")
	work.remove("dir")
	work.write("text", "theirs\n", "binary", "\x003", "clean", "2", "secret", "theirs", "link/x", "x", "dir", "file")
	work.git("add", "-f", "secret")
	before := f.files()
	_, err := w.Apply(t.Context(), f.objects)
	f.equal(err, &ConflictError{[]string{"binary", "deleted", "dir", "link/x", "secret", "text"}})
	f.equal(f.files(), before)
	f.equal(must(w.Unapplied(t.Context(), f.objects)), true)
}

func TestFailedApplyIsUndone(t *testing.T) {
	f := variedRepo(t)
	w, work := f.worktree()
	work.variedEdits()
	before := f.files()
	_, c, err := w.since(t.Context(), w.Start, f.objects)
	f.check(err)
	p := plan{git: c.git, user: newDisk(f.dir), work: newDisk(w.Path), staging: t.TempDir()}
	f.check(p.prepare(splitRenames(c.deltas), nil))
	if err := p.carryOut(func() error { return os.ErrPermission }); !errors.Is(err, os.ErrPermission) {
		t.Error(err)
	}
	f.equal(f.files(), before)
}

func TestApplyKeepsNewlyIgnoredAndBringsHugeFiles(t *testing.T) {
	f := newRepo(t, "a", "1")
	f.write("notes", "mine", "data", "")
	f.check(os.Truncate(f.path("data"), maxUntracked+1))
	w, work := f.worktree()
	f.equal(w.LeftOut, []string{"data"})
	work.write(".gitignore", "notes\n", "model", "")
	f.check(os.Truncate(work.path("model"), maxUntracked+2))
	f.equal(f.list(w.Apply(t.Context(), f.objects)), "added .gitignore; added model")
	f.equal([]any{f.read("notes"), len(f.read("data")), len(f.read("model"))}, []any{"mine", maxUntracked + 1, maxUntracked + 2})
}

func TestWorktreeWithSubmodule(t *testing.T) {
	f := newRepo(t, "a", "1")
	f.git("submodule", "add", newRepo(t, "lib.go", "1\n").dir, "lib")
	f.commit()
	f.write("lib/lib.go", "dirty\n")
	w, work := f.worktree()
	f.equal(work.files(), f.files())
	work.write("lib/lib.go", "theirs\n")
	f.equal(f.list(w.Apply(t.Context(), f.objects)), "modified lib/lib.go")
	f.equal(f.read("lib/lib.go"), "theirs\n")
	f.check(w.Remove())
	f.equal(strings.Count(f.in("lib").git("worktree", "list"), "\n"), 0)
}

func TestWorktreeWithNoCommit(t *testing.T) {
	f := newRepo(t)
	f.write("a", "1")
	w, work := f.worktree()
	work.write("a", "2")
	f.equal(f.list(w.Apply(t.Context(), f.objects)), "modified a")
	f.equal([]string{f.read("a"), f.git("for-each-ref")}, []string{"2", ""})
}

func TestWorktreeNeedsARepository(t *testing.T) {
	path := filepath.Join(t.TempDir(), "work")
	if _, err := NewWorktree(t.Context(), t.TempDir(), path, t.TempDir()); !errors.Is(err, ErrNoRepository) || atomicfile.Exists(path) {
		t.Error(err)
	}
}
