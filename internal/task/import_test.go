package task

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/plumbing/home"
	"handoff/internal/service"
	"handoff/internal/transfer"
	"handoff/internal/workspace"
)

// A machine is a home, and a folder for a repository.
type machine struct {
	*service.Service
	t   *testing.T
	dir string
}

func newMachine(t *testing.T) machine {
	root := t.TempDir()
	t.Setenv("HOME", root)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	return machine{service.New(home.Dir(filepath.Join(root, "home")), func(string) {}), t, filepath.Join(root, "repository")}
}

// sh runs a script in the machine's repository.
func (m machine) sh(script string) string {
	m.t.Helper()
	cmd := exec.Command("sh", "-ec", `mkdir -p "$0"; cd "$0"; git() { command git -c user.name=test -c user.email=test@example.com "$@"; }; `+script, m.dir)
	out, err := cmd.Output()
	if err != nil {
		m.t.Fatalf("%s: %v", script, err)
	}
	return strings.TrimSpace(string(out))
}

func TestForgedExportsChangeNothing(t *testing.T) {
	const file = `$(printf '100644 blob %s\tconfig\n' $(echo x | git hash-object -w --stdin) | git mktree)`
	within := func(folder string) string {
		return `printf '040000 tree %s\t` + folder + `\n' ` + file + ` | git mktree`
	}
	for name, test := range map[string]struct {
		tree   string // a script that prints the tip's tree
		change func(*workspace.Commits)
		want   string
	}{
		"parent folder": {tree: within(".."), want: "hasDotdot"},
		"git folder":    {tree: within(".GIT"), want: "hasDotgit"},
		"repeated tree": {tree: `tree=$(printf '100644 blob %s\ta\n' $(head -c 1000000 /dev/zero | git hash-object -w --stdin) | git mktree)
			for level in 1 2 3 4 5 6 7 8 9; do tree=$(seq 10 | sed "s/^/040000 tree $tree\t/" | git mktree); done; echo $tree`, want: "over the limit of 1 GB"},
		"folder outside": {change: func(c *workspace.Commits) { c.Dir = "../outside" }, want: "outside the repository"},
		"flag for an id": {change: func(c *workspace.Commits) { c.Base = "--output=x" }, want: "no commit's id"},
		"bad branch":     {change: func(c *workspace.Commits) { c.Onto = "main^{/x}" }, want: "cannot name a branch"},
		"absent commit":  {change: func(c *workspace.Commits) { c.Start = strings.Repeat("a", 40) }, want: "does not hold"},
	} {
		t.Run(name, func(t *testing.T) {
			forger, user := newMachine(t), newMachine(t)
			base := forger.sh("git init -qb main; git commit -q --allow-empty -m One; git clone -q . " + user.dir + "; git rev-parse HEAD")
			if test.tree == "" {
				test.tree = within("sound")
			}
			tip := forger.sh(fmt.Sprintf(`git branch forged $(git commit-tree -p HEAD -m Two $(%s)); git bundle create -q bundle main..forged; git rev-parse forged`, test.tree))
			commits := &workspace.Commits{Base: base, Start: base, Tip: tip, Dir: ".", Needs: []string{base}}
			if test.change != nil {
				test.change(commits)
			}
			var wire bytes.Buffer
			if _, err := transfer.Write(&wire, transfer.Export{Manifest: transfer.Manifest{Keys: []string{"key"}, Commits: commits}, Bundle: filepath.Join(forger.dir, "bundle")}); err != nil {
				t.Fatal(err)
			}
			before := user.sh("find . | sort")
			_, err := Import(t.Context(), user.Service, &wire, ImportOptions{Dir: user.dir})
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
			if _, err := os.Stat(user.Home.Worktree("")); user.sh("find . | sort") != before || !errors.Is(err, fs.ErrNotExist) {
				t.Error("something was written")
			}
		})
	}
}

func TestBundleSizeCountsWhatDeltasUnpackTo(t *testing.T) {
	m := newMachine(t)
	tip := m.sh(`git init -qb main; seq 20000 > a; for i in 1 2 3 4 5; do echo $i >> a; git add a; git commit -qm $i; done; git bundle create -q bundle main; git rev-parse HEAD`)
	var total int64
	if _, err := fmt.Sscan(m.sh(`git cat-file --batch-all-objects --batch-check='%(objectsize)' | awk '{n += $1} END {print n}'`), &total); err != nil {
		t.Fatal(err)
	}
	for limit, want := range map[int64]error{total: nil, total - 1: workspace.ErrTooLarge} {
		if err := (workspace.Commits{Tip: tip}).CheckBundleSize(t.Context(), filepath.Join(m.dir, "bundle"), limit); !errors.Is(err, want) {
			t.Errorf("%d bytes under a limit of %d: %v", total, limit, err)
		}
	}
}
