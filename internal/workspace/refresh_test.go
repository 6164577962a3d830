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
