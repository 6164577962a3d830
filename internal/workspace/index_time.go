package workspace

import (
	"os"
	"path/filepath"
	"time"
)

// settleIndex spares later commands from reading a new checkout's files again. took is
// how long the checkout took, and nothing may have changed the files since.
//
// Git compares times in whole seconds. So every `git status` reads the files that were
// written in the same second as the index, and a run calls it several times. If that
// would cost more than waiting, this waits for the next second and dates the index to it.
// A later edit then always has a later time than the index records for the file.
func settleIndex(r *repository, took time.Duration) {
	index := filepath.Join(r.gitDir, "index")
	info, err := os.Stat(index)
	if err != nil {
		return
	}
	// These times are all by the file system's clock, which may not be this machine's.
	intoSecond := time.Duration(info.ModTime().Nanosecond())
	wait, reading := time.Second-intoSecond, min(took, intoSecond)
	if wait > 3*reading {
		return
	}
	const clockTick = 20 * time.Millisecond // by which a file's time may lag
	select {
	case <-time.After(wait + clockTick):
		_ = os.Chtimes(index, time.Time{}, info.ModTime().Add(wait)) // it only saves time
	case <-r.ctx.Done():
	}
}
