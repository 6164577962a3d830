package workspace

import (
	"os"
	"path/filepath"
	"time"
)

// refreshing returns r with a `git status` that may update the index, unless that is locked.
// It is never used in the user's own checkout.
//
// Git compares times in whole seconds, so it cannot trust a file that was written in the same
// second as the index. After a large checkout, every status reads those files again, until one
// writes the index in a later second.
func (r *repository) refreshing() *repository {
	refreshing := *r
	refreshing.git = r.withEnv("GIT_OPTIONAL_LOCKS=1")
	refreshing.detached = true // so that a kill leaves no lock
	return &refreshing
}

// AdvanceIndexTime saves git from reading a new worktree's files again. It takes up to a second,
// and needs no lock.
func (c *Checkout) AdvanceIndexTime() error { return c.top().advanceIndexTime() }

// advanceIndexTime waits for the second in which the index was written to end. It then sets the
// index's modification time to the next second, so that git trusts the index. If a file was edited
// in the rest of that second, it changes nothing, because git could then miss the edit.
func (r *repository) advanceIndexTime() error {
	const tick = 20 * time.Millisecond // files get their times from a clock that lags by less
	index := filepath.Join(r.gitDir, "index")
	info, err := os.Stat(index)
	if err != nil || info.ModTime().Nanosecond()%1e6 == 0 { // the disk's times are too coarse to tell
		return err
	}
	written, next := info.ModTime(), info.ModTime().Truncate(time.Second).Add(time.Second)
	time.Sleep(min(time.Until(next), time.Second) + tick)
	if now, err := os.Stat(index); err != nil || !now.ModTime().Equal(written) || time.Now().Before(next) {
		return err
	}
	tracked, _, err := r.trackedFiles()
	if err != nil {
		return err
	}
	for _, name := range tracked {
		if file, err := os.Lstat(filepath.Join(r.root, name)); err == nil && file.ModTime().After(written) && file.ModTime().Before(next) {
			return nil
		}
	}
	return os.Chtimes(index, next, next) // an index that has replaced it meanwhile is only trusted less
}
