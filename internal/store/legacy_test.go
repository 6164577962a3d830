package store_test

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/home"
	"handoff/internal/store"
)

func succeed[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// oldHome installs a home that handoff-cli or ds-cli wrote, changed by some SQL.
func oldHome(t *testing.T, version, change string) home.Dir {
	user := t.TempDir()
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	t.Setenv("HANDOFF_HOME", "")
	if err := os.CopyFS(user, os.DirFS(filepath.Join("testdata", version))); err != nil {
		t.Fatal(err)
	}
	dump := succeed(filepath.Glob(filepath.Join(user, ".*", "runs", "*.sql")))[0]
	db := succeed(sql.Open("sqlite", strings.TrimSuffix(dump, "sql")+"db"))
	succeed(db.Exec("PRAGMA journal_mode = wal;" + string(succeed(os.ReadFile(dump))) + change))
	db.Close()
	return succeed(home.Find())
}

func openOld(dir home.Dir) (*store.Store, error) {
	return store.Open(dir, all.LegacyLogs()...)
}

func countOld(path string) (n int) {
	db := succeed(sql.Open("sqlite", path))
	defer db.Close()
	succeed(0, db.QueryRow("SELECT count(run_id) FROM runs").Scan(&n))
	return n
}

func TestOldHomesOpenWhole(t *testing.T) {
	// Each run is its status, its task's number, its harness, input tokens and cost.
	first := []string{"success 1 claude 1200 0.0123", "errorother 2 claude 1200 0.0123", "interrupted 3 claude 0 0", "success 1 claude 1200 0"}
	later := append(slices.Clip(first), "success 5 codex 2000 0", "success 5 codex 0 0", "errorcrashed 7 claude 0 0")
	for version, test := range map[string]struct {
		runs []string
		next string
	}{
		"ds-cli":      {first[:3], "hd-1225-04"},
		"ds-cli-late": {append(slices.Clip(first), "success 5 claude 1200 0.0123"), "hd-1225-06"},
		"v0.3.0":      {later, "hd-1225-08"},
		"v0.3.9":      {append(slices.Clip(later), "success 8 claude 1200 0.0123"), "hd-1225-10"},
	} {
		t.Run(version, func(t *testing.T) {
			dir := oldHome(t, version, "")
			var openers sync.WaitGroup
			for range 4 {
				openers.Go(func() { succeed(openOld(dir)).Close() })
			}
			openers.Wait()
			s := succeed(openOld(dir))
			defer s.Close()

			var runs []string
			for _, r := range slices.Backward(succeed(s.List(store.Filter{}))) {
				task := succeed(s.Find(r.Task))
				runs = append(runs, fmt.Sprint(string(r.Status)+string(r.ErrorKind), " ", task.Number, " ", r.Harness, " ", r.Usage.Input, r.Usage.Cost))
				if !r.Ended() || r.SessionID != task.SessionID || r.Harness == "claude" && r.Model == "" || succeed(s.Find(fmt.Sprint(r.Number))).ID != r.ID {
					t.Errorf("%+v", r)
				}
				for _, path := range []string{r.PromptPath, r.ResultPath, r.LogPath} {
					if len(succeed(os.ReadFile(path))) == 0 {
						t.Errorf("%s is empty", path)
					}
				}
			}
			if !slices.Equal(runs, test.runs) {
				t.Errorf("got  %q\nwant %q", runs, test.runs)
			}
			var found []int
			for _, state := range succeed(s.RunStates()) {
				r, prompt, result, err := s.RunWithTexts(state.N)
				if text := strings.ToLower(prompt + result); err == nil && strings.Contains(text, "refactor") && strings.Contains(text, "successful") {
					found = append(found, r.Number)
				}
			}
			if !slices.Equal(found, []int{2}) {
				t.Errorf("the words of a prompt and a result are in runs %v", found)
			}
			if next := succeed(s.NewID(time.Date(2026, 12, 25, 18, 0, 0, 0, time.Local), "")); next != test.next {
				t.Errorf("the next id is %s, want %s", next, test.next)
			}
			if kept := countOld(dir.Join("runs", "handoff-cli.backup.db")); kept != len(test.runs) {
				t.Errorf("the backup holds %d runs", kept)
			}
			succeed(0, filepath.WalkDir(string(dir), func(path string, entry fs.DirEntry, err error) error {
				if mode := succeed(entry.Info()).Mode(); mode&0o077 != 0 && runtime.GOOS != "windows" {
					t.Errorf("%s is %v", path, mode)
				}
				return err
			}))
		})
	}
}

func TestFailedAdoptionLeavesTheOldDatabase(t *testing.T) {
	dir := oldHome(t, "v0.3.9", "UPDATE runs SET created_at = 'never' WHERE seq = 8")
	if _, err := openOld(dir); err == nil || !strings.Contains(err.Error(), "1225-ds-08-adopted") || countOld(dir.Database()) != 8 {
		t.Fatal(err)
	}
}

func TestOldRunWithoutItsFiles(t *testing.T) {
	dir := oldHome(t, "v0.3.9", "")
	for _, path := range succeed(filepath.Glob(dir.Join("*", "1225-ds-02-*"))) {
		succeed(0, os.Remove(path))
	}
	s := succeed(openOld(dir))
	defer s.Close()
	r := succeed(s.Find("2"))
	want := event.Tokens{Input: 1200, Output: 340, CacheRead: 5600, CacheWrite: 78, Turns: 2, Cost: 0.0123}
	if r.Harness != "claude" || r.Usage != want || string(succeed(os.ReadFile(r.PromptPath))) != "Refactor the cache (QUOTA)" {
		t.Errorf("%+v", r)
	}
}
