package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// migrateLegacy moves ds-cli's folder old to d, unless d exists. It renames the
// database files first and the folder last. So a process that runs at the same time,
// or after this one was killed, finds either a complete home or a migration that it
// can finish.
func (d Dir) migrateLegacy(old string) error {
	if _, err := os.Lstat(string(d)); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	database := filepath.Join(old, "runs", "dscli.db")
	moves := [][2]string{}
	for _, suffix := range []string{"-wal", "-shm", "-journal", ""} {
		moves = append(moves, [2]string{database + suffix, Dir(old).Database() + suffix})
	}
	if info, err := os.Stat(old); err != nil || !info.IsDir() {
		return nil //nolint:nilerr // there is nothing to move
	}
	for _, move := range append(moves, [2]string{old, string(d)}) {
		err := os.Rename(move[0], move[1])
		_, statErr := os.Lstat(move[0])
		if err != nil && statErr == nil {
			return fmt.Errorf("move the old home: %w\nMove it yourself, or set HANDOFF_HOME.", err)
		}
		if err == nil && move[0] == old {
			fmt.Fprintf(os.Stderr, "handoff: moved %s to %s\n", Abbreviate(old), Abbreviate(string(d)))
		}
	}
	return nil
}
