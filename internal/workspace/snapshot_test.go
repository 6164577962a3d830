//go:build unix

package workspace

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/text"
)

func TestChangesAndDiff(t *testing.T) {
	f := variedRepo(t)
	t.Setenv("GIT_DIR", t.TempDir())
	t.Setenv("GIT_INDEX_FILE", f.path("wrong"))
	whole := f.in(".git").files()
	before := f.in("to-file").take()
	f.equal(f.since(before), "")
	f.variedEdits()
	f.write("noise.log", "ignored")
	f.equal(f.since(before), variedChanges)
	f.equal(f.in(".git").files(), whole)

	f.commit()
	f.equal(f.since(before), variedChanges)
	var patch strings.Builder
	f.check(Diff(t.Context(), &patch, before, f.take(), f.objects))
	twin := variedRepo(t)
	twin.write("../patch", patch.String(), "noise.log", "ignored")
	twin.git("apply", "../patch")
	f.equal(twin.files(), f.files())
}

func TestNoRepository(t *testing.T) {
	f := folder{t, t.TempDir(), t.TempDir()}
	f.equal(f.take(), Snapshot{})
	f.equal(must(Describe(t.Context(), f.dir)), State{})
	f.equal(f.since(Snapshot{}), "")
	repo := newRepo(t, "a", "1")
	t.Setenv("PATH", "")
	f.equal(repo.take(), Snapshot{})
}

func TestNoCommit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		f := folder{t, t.TempDir(), t.TempDir()}
		f.git("init", "--object-format="+format)
		empty := f.take()
		f.write("a", "1")
		f.equal(f.since(empty), "added a")
		one := f.take()
		f.commit()
		f.equal(f.since(one), "")
		f.remove("a")
		f.equal(f.since(one), "deleted a")
	}
}

func TestOneProcessForAKnownState(t *testing.T) {
	clean, dirty := newRepo(t, "a", "1"), variedRepo(t)
	before := []Snapshot{clean.take(), dirty.take()}
	bin := folder{t, t.TempDir(), ""}
	bin.write("git", fmt.Sprintf("#!/bin/sh\necho $1 >>'%s'\nexec '%s' \"$@\"\n", bin.path("calls"), must(exec.LookPath("git"))))
	bin.check(os.Chmod(bin.path("git"), 0o700))
	t.Setenv("PATH", bin.dir)
	bin.equal(clean.since(before[0])+dirty.since(before[1]), "")
	bin.take()
	bin.equal(bin.read("calls"), "status\nstatus\n")
}

func TestSnapshotSurvivesGarbageCollection(t *testing.T) {
	f := newRepo(t, "a", "committed\n")
	f.write("a", "staged\n")
	f.git("add", "a")
	before := f.take()
	f.git("reset", "--hard")
	f.git("gc", "--prune=now")
	var patch strings.Builder
	f.check(Diff(t.Context(), &patch, before, f.take(), f.objects))
	if !strings.Contains(patch.String(), "-staged\n+committed\n") {
		t.Error(patch.String())
	}
}

func TestHugeFileIsNoticedButNotCopied(t *testing.T) {
	f := newRepo(t, "a", "1")
	before := f.take()
	f.write("huge", "")
	f.check(os.Truncate(f.path("huge"), 50_000*text.MB))
	f.equal(f.since(before), "added huge")
	var patch strings.Builder
	f.check(Diff(t.Context(), &patch, before, f.take(), f.objects))
	f.equal(patch.String(), "# added, content not recorded: \"huge\"\n")
	before = f.take()
	f.equal(f.since(before), "")
	f.check(os.Truncate(f.path("huge"), 60_000*text.MB))
	f.equal(f.since(before), "modified huge")
}

func TestNewlyIgnoredFileIsNotDeleted(t *testing.T) {
	f := newRepo(t, "a", "1")
	f.write("build/out", "x")
	before := f.take()
	f.write(".gitignore", "build\n")
	f.equal(f.since(before), "added .gitignore")
}

func TestMergeConflict(t *testing.T) {
	f := newRepo(t, "a b", "1\n")
	f.write("a b", "2\n")
	f.git("stash")
	f.write("a b", "3\n")
	f.commit()
	before := f.take()
	f.git("-c", "alias.pop=!git stash pop || true", "pop")
	f.equal(f.since(before), "modified a b")
	f.equal(must(Describe(t.Context(), f.dir)).Files[0].Status, Conflicted)
}

func TestRepositoryProgramsNeverRun(t *testing.T) {
	f := newRepo(t, ".gitattributes", "* filter=x diff=x\n", "a", "1\n")
	marker := filepath.Join(t.TempDir(), "ran")
	program := filepath.Join(t.TempDir(), "post-index-change")
	f.check(os.WriteFile(program, []byte("#!/bin/sh\ntouch "+marker+"\n"), 0o700))
	for _, key := range []string{"core.fsmonitor", "diff.external", "diff.x.textconv", "filter.x.clean", "filter.x.smudge", "filter.x.process"} {
		f.git("config", key, program)
	}
	f.git("config", "filter.x.required", "true")
	f.git("config", "core.hooksPath", filepath.Dir(program))
	before := f.take()
	f.write("a", "2\n")
	f.equal(f.since(before), "modified a")
	f.check(Diff(t.Context(), &strings.Builder{}, before, f.take(), f.objects))
	if atomicfile.Exists(marker) {
		t.Error("a program from the repository's config ran")
	}
}

func TestSubmodule(t *testing.T) {
	f := newRepo(t, "a", "1")
	f.git("submodule", "add", newRepo(t, "lib.go", "1\n").dir, "vendor/lib")
	f.commit()
	before := f.take()
	f.equal(len(must(Describe(t.Context(), f.dir)).Files), 0)
	f.write("vendor/lib/lib.go", "2\n")
	f.equal(f.since(before), "modified vendor/lib/lib.go")
	f.equal(must(Describe(t.Context(), f.dir)).Files[0].Path, "vendor/lib/lib.go")
	f.in("vendor/lib").commit()
	f.equal(f.since(before), "modified vendor/lib/lib.go")
}

func TestDrift(t *testing.T) {
	f := newRepo(t, "again", "1", "undone", "1", "fresh", "1")
	f.write("again", "2", "undone", "2")
	then := must(Describe(t.Context(), f.dir))
	f.equal(then.Files[0], File{"again", Modified, hashText("2")})
	f.git("add", "again")
	f.equal(then.Drift(must(Describe(t.Context(), f.dir))), []string(nil))
	f.check(os.Chmod(f.path("again"), 0o755))
	f.equal(then.Drift(must(Describe(t.Context(), f.dir))), []string{"The uncommitted changes differ."})

	f.git("checkout", "-b", "next")
	f.git("commit", "-m", "work")
	f.write("again", "3", "undone", "1", "fresh", "2")
	now := must(Describe(t.Context(), f.dir))
	f.equal(then.Drift(now), []string{
		"The branch was main and is now next.", "HEAD moved from " + then.Head[:12] + " to " + now.Head[:12] + ".",
		"Changed again: again.", "Newly changed: fresh.", "Since committed or undone: undone.",
	})
	f.equal(then.Drift(State{}), []string{"The folder is no longer in a git repository."})
}

func BenchmarkTake(b *testing.B) {
	f := newRepo(b, "a", "committed")
	for _, state := range []string{"clean", "known", "new"} {
		b.Run(state, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				f.write("a", map[string]string{"clean": "committed", "known": "dirty", "new": fmt.Sprint(i)}[state])
				f.take()
			}
		})
	}
}
