package setup

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
	"handoff/internal/service"
)

// everyHarness returns a service and an empty home for the user. It puts a fake program
// for each harness on PATH, and clears the harnesses' variables.
func everyHarness(t *testing.T) (*service.Service, string) {
	user, bin := filepath.Join(t.TempDir(), "a b"), t.TempDir()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "TMPDIR" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", user)
	t.Setenv("PATH", bin)
	must(t, os.Mkdir(user, 0o700))
	for _, h := range Targets() {
		if command := h.Harness.Command; len(command) > 0 {
			must(t, os.WriteFile(filepath.Join(bin, command[0]), nil, 0o700))
		}
	}
	return service.New(home.Dir(t.TempDir()), func(string) {}), user
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func apply(t *testing.T) func(*Plan, error) {
	return func(p *Plan, err error) {
		t.Helper()
		must(t, err)
		must(t, p.Apply(t.Context()))
	}
}

func treeOf(t *testing.T, dir string) (paths []string) {
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths[1:]
}

func TestAnInitThatWasCutShortIsFinishedOrUndone(t *testing.T) {
	s, user := everyHarness(t)
	for done := 1; ; done += 13 {
		p, err := PlanInit(s, Options{})
		must(t, err)
		for _, step := range p.Steps[:min(done, len(p.Steps))] {
			must(t, step.do(t.Context()))
		}
		if done%2 == 0 {
			apply(t)(PlanInit(s, Options{}))
			again, err := PlanInit(s, Options{})
			must(t, err)
			if i := slices.IndexFunc(again.Steps, func(s Step) bool { return s.Action != Unchanged }); i >= 0 {
				t.Fatalf("after %d steps and another init, there remains %+v", done, again.Steps[i])
			}
		}
		apply(t)(PlanUninstall(s))
		if left := treeOf(t, user); len(left) > 0 {
			t.Fatalf("after %d steps, uninstall left %q", done, left)
		}
		if done >= len(p.Steps) {
			return
		}
	}
}

func TestAFileStaysWhileAnEntryNamesIt(t *testing.T) {
	s, user := everyHarness(t)
	apply(t)(PlanInit(s, Options{}))
	plugin, patch := filepath.Join(user, ".dsh", "plugins", "handoff.mjs"), filepath.Join(user, ".dsh", "cordis.patch.yml")
	if !isListed(plugin, patch) {
		t.Fatal("init added no entry")
	}
	must(t, os.WriteFile(patch, []byte("- insert:\n  - name: "+plugin+"\n"), 0o600))
	p, err := PlanUninstall(s)
	must(t, err)
	if err := p.Apply(t.Context()); err == nil || !atomicfile.Exists(plugin) {
		t.Errorf("uninstall gave %v, and whether the plugin is there is %v", err, atomicfile.Exists(plugin))
	}
}

func TestAnEditMadeWhileThePlanIsShownIsKept(t *testing.T) {
	s, user := everyHarness(t)
	apply(t)(PlanInit(s, Options{}))
	p, err := PlanUninstall(s)
	skill := filepath.Join(user, ".claude", "skills", "handoff", "SKILL.md")
	must(t, os.WriteFile(skill, []byte("mine"), 0o600))
	apply(t)(p, err)
	if !atomicfile.Exists(skill) {
		t.Error("the edited skill was removed")
	}
}

func TestApplyStopsWaitingForTheLockWhenTheContextEnds(t *testing.T) {
	s, user := everyHarness(t)
	p, err := PlanInit(s, Options{})
	must(t, err)
	lock := flock.New(s.Home.Join("setup.lock"))
	must(t, lock.Lock())
	defer lock.Close()
	cause := errors.New("stopped by the test")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 2*lockRetryDelay, cause)
	defer cancel()
	if err := p.Apply(ctx); !errors.Is(err, cause) || len(treeOf(t, user)) > 0 {
		t.Errorf("got %v, and the home holds %q", err, treeOf(t, user))
	}
}

func TestTheProgramIsNamedByItsLinkOnPath(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	other, ours := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(other, "handoff"), nil, 0o700))
	must(t, os.Symlink(self, filepath.Join(ours, "handoff")))
	t.Setenv("PATH", other+string(os.PathListSeparator)+ours)
	if path, err := executablePath(); path != filepath.Join(ours, "handoff") {
		t.Error(path, err)
	}
}
