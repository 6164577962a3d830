package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
)

// A Lock is a live folder, and the file lock that shows that its owner is alive.
type Lock struct {
	Dir  string
	file *flock.Flock
}

// Acquire creates and locks the live folder with a name. If its owner dies, Sweep
// removes it.
func Acquire(dir home.Dir, name string) (*Lock, error) {
	l := &Lock{Dir: dir.Live(name), file: flock.New(lockPath(dir, name))}
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return nil, err
	}
	if locked, err := l.file.TryLock(); err != nil || !locked {
		return nil, errors.Join(err, fmt.Errorf("cannot take charge of %s", name))
	}
	return l, nil
}

// Reacquire is Acquire for the live folder of a job whose supervisor has died. It waits for
// the observers, which each hold the lock for a moment.
func Reacquire(ctx context.Context, dir home.Dir, name string) (*Lock, error) {
	l := &Lock{Dir: dir.Live(name), file: flock.New(lockPath(dir, name))}
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	_, err := l.file.TryLockContext(ctx, time.Millisecond)
	return l, err
}

// Release frees the lock and removes the folder.
func (l *Lock) Release() {
	l.file.Close()
	os.RemoveAll(l.Dir)
}

// endingFile appears in a live folder when all that is left is to write the result
// and store the run.
const endingFile = "ending"

// MarkEnding tells other processes that the lock is about to be released. Without
// the mark, they may only see the run as in progress for a moment longer.
func (l *Lock) MarkEnding() { _ = os.WriteFile(filepath.Join(l.Dir, endingFile), nil, 0o600) }

func isEnding(dir home.Dir, name string) bool {
	return atomicfile.Exists(filepath.Join(dir.Live(name), endingFile))
}

func lockPath(dir home.Dir, name string) string { return filepath.Join(dir.Live(name), "lock") }

// observerLock returns the lock of a live folder for a process that does not own
// it. Observers take it shared, so that none mistakes another for the owner.
func observerLock(dir home.Dir, name string) *flock.Flock {
	return flock.New(lockPath(dir, name), flock.SetFlag(os.O_RDONLY))
}

// isLocked reports whether a live folder's owner is alive. If that cannot be
// determined, it reports true.
func isLocked(dir home.Dir, name string) bool {
	lock := observerLock(dir, name)
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}

// Released returns a channel that is closed once a live folder has no owner.
func Released(dir home.Dir, name string) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		lock := observerLock(dir, name)
		_ = lock.RLock() // a missing folder has no owner
		lock.Close()
	}()
	return done
}

// await blocks until done is closed or ctx ends.
func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
