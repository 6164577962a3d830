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

// fixtureHome is the home folder in which the fixtures were written.
const fixtureHome = "/tmp/user"

// A restoredHome is a copy of a fixture. Its commands run in the fixture's git
// repository.
type restoredHome struct {
	*rig.Rig
	t       *testing.T
	fixture fixture
}

// A fixture is an archived home, with the state of the user's project in it.
type fixture struct {
	name      string            // its folder in testdata
	files     map[string]string // the project's files
	commits   string            // the subjects on main, newest first
	worktrees []string          // the tasks that ever had a worktree
}

func restore(t *testing.T, f fixture) restoredHome {
	t.Parallel()
	r := rig.New(t, nil).Handoff()
	r.Run("tar", "-xzf", must(filepath.Abs(filepath.Join("testdata", f.name, "home.tar.gz"))), "--no-same-owner", "-C", r.Home)
	r.Dir = filepath.Join(r.Home, "project")
	relocateFiles(r.Home)
	relocateDatabase(r.Home)
	return restoredHome{r, t, f}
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
// schema is still the old one when handoff first opens it.
func relocateDatabase(home string) {
	db := must(sql.Open("sqlite", filepath.Join(home, ".handoff", "runs", "handoff.db")))
	defer db.Close()
	must(db.Exec(`UPDATE runs SET cwd = replace(cwd, ?1, ?2), run = replace(run, ?1, ?2), state = replace(state, ?1, ?2)`, fixtureHome, home))
	must(db.Exec(`UPDATE texts SET prompt = replace(prompt, ?1, ?2), result = replace(result, ?1, ?2)`, fixtureHome, home))
	var hasJobs bool
	must(0, db.QueryRow(`SELECT count(*) FROM sqlite_schema WHERE name = 'jobs'`).Scan(&hasJobs))
	if hasJobs {
		must(db.Exec(`UPDATE jobs SET job = replace(job, ?1, ?2)`, fixtureHome, home))
	}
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
	want := maps.Clone(h.fixture.files)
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
	wire.Equal(h.t, "the commits", h.Run("git", "log", "--format=%s"), h.fixture.commits)
	wire.Equal(h.t, "the staged files", h.Run("git", "diff", "--cached", "--name-only"), "")
}

// expectWorktrees checks which worktrees exist, both on disk and in git's list.
func (h restoredHome) expectWorktrees(tasks ...string) {
	h.t.Helper()
	list := h.Run("git", "worktree", "list", "--porcelain")
	for _, task := range h.fixture.worktrees {
		path := filepath.Join(h.Home, ".handoff", "worktrees", task)
		_, err := os.Stat(path)
		wire.Equal(h.t, task+" is on disk", err == nil, slices.Contains(tasks, task))
		wire.Equal(h.t, task+" is listed by git", strings.Contains(list, "worktree "+path+"\n"), slices.Contains(tasks, task))
	}
}
