//go:build unix

package workspace

import (
	"os"
	"testing"
	"time"
)

func TestOnlyARefreshingStatusWritesTheIndex(t *testing.T) {
	f := newRepo(t, "a.txt", "one")
	r, index := must(open(t.Context(), f.dir)), f.path(".git/index")
	old := time.Now().Add(-time.Hour).Truncate(time.Second)
	f.check(os.Chtimes(index, old, old))
	writes := func(r *repository) bool {
		must(r.ignoredPaths())
		return !must(os.Stat(index)).ModTime().Equal(old)
	}
	if writes(r) {
		t.Error("a plain status wrote the index")
	}
	f.write(".git/index.lock", "")
	if writes(r.refreshing()) {
		t.Error("a locked index was written")
	}
	f.remove(".git/index.lock")
	if !writes(r.refreshing()) {
		t.Error("the index was not refreshed")
	}
}

func TestAdvancingTheIndexTimeHidesNoEdit(t *testing.T) {
	second := time.Now().Add(-time.Hour).Truncate(time.Second)
	const written = 500*time.Millisecond + 1234
	for name, c := range map[string]struct {
		index, edit time.Duration // into that second; no edit if zero
		advances    bool
	}{
		"no edit":                {index: written, advances: true},
		"an edit in that second": {index: written, edit: written + time.Millisecond},
		"a later edit":           {index: written, edit: time.Second, advances: true},
		"a coarse disk":          {index: 0},
	} {
		t.Run(name, func(t *testing.T) {
			f := newRepo(t, "a.txt", "one")
			r, index := must(open(t.Context(), f.dir)), f.path(".git/index")
			setTime := func(path string, d time.Duration) { f.check(os.Chtimes(path, second.Add(d), second.Add(d))) }
			r.git = r.withConfig("core.trustctime", "false") // which cannot be set
			setTime(f.path("a.txt"), 0)
			f.check(r.do("update-index", "--refresh"))
			setTime(index, c.index)
			if c.edit != 0 {
				f.check(os.WriteFile(f.path("a.txt"), []byte("two"), 0o600))
				setTime(f.path("a.txt"), c.edit)
			}
			f.check(r.advanceIndexTime())
			if advanced := must(os.Stat(index)).ModTime().Equal(second.Add(time.Second)); advanced != c.advances {
				t.Errorf("the index's time advanced: %v", advanced)
			}
			if changed := must(r.scanOwnFiles("", nil)).files; (len(changed) > 0) != (c.edit != 0) {
				t.Errorf("git sees %d changed files", len(changed))
			}
		})
	}
}
