package store

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"handoff/internal/plumbing/home"
)

func openNew(t *testing.T) *Store {
	t.Helper()
	s, err := Open(home.Dir(filepath.Join(t.TempDir(), "odd ?#% 名")))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func add(t *testing.T, s *Store, r Run, prompt string) *Run {
	t.Helper()
	if r.Task == "" {
		r.Task = r.ID
	}
	r.Status = Queued
	if err := s.Insert(&r, prompt); err != nil {
		t.Fatal(err)
	}
	return &r
}

func idsOf(runs []*Run, err error) string {
	if err != nil {
		return err.Error()
	}
	var ids []string
	for _, r := range runs {
		ids = append(ids, r.ID)
	}
	return strings.Join(ids, " ")
}

func TestCodesRoundTrip(t *testing.T) {
	for number, want := range map[int]string{1: "01", 99: "99", 100: "A0", 135: "AZ", 1035: "ZZ", 1036: "1036"} {
		if got := code(number); got != want {
			t.Errorf("code(%d) = %s, want %s", number, got, want)
		}
	}
	for number := 1; number < 3000; number++ {
		if got := Number("hd-0229-" + code(number) + "-a-b"); got != number {
			t.Fatalf("%d came back as %d", number, got)
		}
	}
	for id, want := range map[string]int{"1225-cx-09-unused": 9, "notes": 0, "hd-1399-01": 0, "hd-1225-a0": 0, "hd-1225-00": 0} {
		if got := Number(id); got != want {
			t.Errorf("Number(%s) = %d, want %d", id, got, want)
		}
	}
}

func TestIDsNeverRepeat(t *testing.T) {
	dir := home.Dir(t.TempDir())
	ids := make([]string, 16)
	var wg sync.WaitGroup
	for i := range ids {
		wg.Go(func() {
			s, err := Open(dir)
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			if ids[i], err = s.NewID(time.Date(2026+i%2, 3, 4, 0, 0, 0, 0, time.UTC), "Fix: the LOGIN page!"); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	slices.Sort(ids)
	if len(slices.Compact(ids)) != 16 || ids[0] != "hd-0304-01-fix-the-login" {
		t.Errorf("got %v", ids)
	}
}

func TestListFilters(t *testing.T) {
	s := openNew(t)
	add(t, s, Run{ID: "a", Backend: "x", Cwd: "/p"}, "Fix 100% of 登录")
	b := add(t, s, Run{ID: "b", Backend: "y", Cwd: "/p/sub"}, "other")
	add(t, s, Run{ID: "c", Backend: "x", Cwd: "/party"}, "fix it")
	b.EndedAt = new(time.Now())
	if err := s.End(b, Ending{Success, "Fixed"}); err != nil {
		t.Fatal(err)
	}
	for want, f := range map[string]Filter{
		"c b a": {},
		"a":     {IDs: []string{"a", "z"}},
		"b a":   {Dir: "/p"},
		"c a":   {Backend: "x"},
		"b":     {Status: Success},
		"c":     {Limit: 1},
		"":      {Before: "a"},
	} {
		if got := idsOf(s.List(f)); got != want {
			t.Errorf("%+v gave %q, want %q", f, got, want)
		}
	}
}

func TestAdmitKeepsOrder(t *testing.T) {
	s := openNew(t)
	first := add(t, s, Run{ID: "first"}, "")
	followUp := add(t, s, Run{ID: "follow-up", Task: "first"}, "")
	second := add(t, s, Run{ID: "second"}, "")
	third := add(t, s, Run{ID: "third"}, "")
	expect := func(r *Run, limit int, want string) {
		t.Helper()
		if got := idsOf(s.Admit(r, limit)); got != want {
			t.Errorf("%s waits for %q, want %q", r.ID, got, want)
		}
	}
	expect(first, 2, "")
	expect(followUp, 2, "first")
	expect(third, 2, "second")
	expect(second, 2, "")
	expect(third, 2, "first second")
	expect(add(t, s, Run{ID: "child", Parent: "second"}, ""), 2, "")

	first.EndedAt = new(time.Now())
	retry := &Run{ID: "retry", Task: "first", Lead: "first", Status: Queued}
	if err := s.Continue(Job{Run: first}, first, Ending{Status: Error}, retry); err != nil {
		t.Fatal(err)
	}
	expect(followUp, 0, "retry")
	expect(retry, 0, "")
}

func TestAWaitingRunLeavesTheWriteLockAlone(t *testing.T) {
	s := openNew(t)
	add(t, s, Run{ID: "first"}, "")
	second := add(t, s, Run{ID: "second"}, "")
	writer, err := Open(s.Home)
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	err = writer.write(func(*sql.Tx) error {
		if got := idsOf(s.Admit(second, 1)); got != "first" {
			t.Errorf("ahead is %q", got)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestOpenRefusesWhatItCannotRead(t *testing.T) {
	s := openNew(t)
	if _, err := s.db.Exec("PRAGMA user_version = 99"); err != nil {
		t.Fatal(err)
	}
	s.Close()
	if _, err := Open(s.Home); err == nil || !strings.Contains(err.Error(), "newer handoff") {
		t.Errorf("a newer schema gave %v", err)
	}
	if err := os.WriteFile(s.Home.Database(), []byte(strings.Repeat("junk", 999)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(s.Home); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("junk gave %v", err)
	}
}
