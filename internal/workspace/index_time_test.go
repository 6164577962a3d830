//go:build unix

package workspace

import (
	"os"
	"testing"
	"time"
)

func TestASettledIndexIsNewerThanItsFilesAndStillShowsAnEdit(t *testing.T) {
	f := newRepo(t, "a.txt", "one")
	r := must(open(t.Context(), f.dir))
	index := f.path(".git/index")
	modified := func(path string) time.Time { return must(os.Stat(path)).ModTime() }
	// Write the file and the index late in one second, as the end of a long checkout may.
	late := time.Now().Truncate(time.Second).Add(900 * time.Millisecond)
	time.Sleep(time.Until(late))
	f.check(os.Chtimes(f.path("a.txt"), late, late))
	f.git("update-index", "--refresh")
	f.check(os.Chtimes(index, late, late))

	settleIndex(r, time.Millisecond)
	if !modified(index).Equal(late) {
		t.Error("a short checkout waited")
	}
	settleIndex(r, time.Minute)
	if modified(index).Unix() != late.Unix()+1 {
		t.Errorf("the index is dated %v, and its file %v", modified(index), late)
	}
	f.write("a.txt", "two")
	f.equal(f.git("status", "--porcelain"), "M a.txt")
}
