package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// WithDirLock calls do while holding an exclusive lock on the folder dir, which must exist.
// The lock creates no file in dir, and is released if the process exits.
func WithDirLock(dir string, do func() error) error {
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" { // Windows cannot lock a folder
		lock = flock.New(filepath.Join(os.TempDir(), "handoff-folders.lock"))
	}
	if err := lock.Lock(); err != nil {
		return &fs.PathError{Op: "lock", Path: dir, Err: unwrapPathError(err)}
	}
	defer lock.Close()
	return do()
}
