package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"handoff/internal/plumbing/home"
)

// A Hold is a live folder and the lock that shows its owner to be alive.
type Hold struct {
	Dir  string
	lock *flock.Flock
}

// Take creates and locks the live folder with a name. If its owner dies, Sweep
// removes it.
func Take(dir home.Dir, name string) (*Hold, error) {
	h := &Hold{Dir: dir.Live(name), lock: flock.New(lockPath(dir, name))}
	if err := os.MkdirAll(h.Dir, 0o700); err != nil {
		return nil, err
	}
	if locked, err := h.lock.TryLock(); err != nil || !locked {
		return nil, errors.Join(err, fmt.Errorf("cannot take charge of %s", name))
	}
	return h, nil
}

// Release removes the folder and frees its lock.
func (h *Hold) Release() {
	h.lock.Close()
	os.RemoveAll(h.Dir)
}

func lockPath(dir home.Dir, name string) string { return filepath.Join(dir.Live(name), "lock") }

// onlooker returns the lock of a live folder for those who do not own it. They
// take it shared, so that none mistakes another for the owner.
func onlooker(dir home.Dir, name string) *flock.Flock {
	return flock.New(lockPath(dir, name), flock.SetFlag(os.O_RDONLY))
}

// held reports whether a live folder's owner is alive. In doubt, it is.
func held(dir home.Dir, name string) bool {
	lock := onlooker(dir, name)
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}

// released returns a channel that is closed once a live folder has no owner.
func released(dir home.Dir, name string) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		lock := onlooker(dir, name)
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
