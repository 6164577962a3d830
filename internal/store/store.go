// Package store is the history of runs: one SQLite database in the home.
//
// Many short-lived processes share it. Every transaction takes the write lock
// as it begins, since one that upgrades later fails instead of waiting, and the
// database is created and migrated under a file lock. Streams stay in files.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"handoff/internal/event"
	"handoff/internal/plumbing/home"
)

// A Store is an open history. It is safe for concurrent use.
type Store struct {
	Home home.Dir
	// Notify, if it is set, is told of occasions once they have been stored.
	Notify func(*Run, []Occasion)
	db     *sql.DB
}

// Open opens the history in a home, creating or migrating it as needed. The
// summarizers read the logs of a home that handoff-cli left.
func Open(dir home.Dir, summarizers ...event.Summarizer) (*Store, error) {
	if err := errors.Join(os.MkdirAll(dir.Runs(), 0o700), os.MkdirAll(dir.Tasks(), 0o700)); err != nil {
		return nil, unwritable(err)
	}
	lock := flock.New(dir.Join("runs", "open.lock"))
	if err := lock.Lock(); err != nil {
		return nil, unwritable(err)
	}
	defer lock.Close()

	// SQLite would create the file for all to read, and copies its mode to the side files.
	if f, err := os.OpenFile(dir.Database(), os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		f.Close()
	}
	source := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(dir.Database()),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=synchronous(normal)"}
	registerPathKey()
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &Store{Home: dir, db: db}
	if err := s.migrate(summarizers); err != nil {
		db.Close()
		return nil, err
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) migrate(summarizers []event.Summarizer) error {
	var version int
	if err := s.db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return s.explain(err)
	}
	switch {
	case version == len(migrations):
		return nil
	case version > len(migrations):
		return fmt.Errorf("%s was written by a newer handoff (schema %d; this one reads up to %d)\nUpgrade handoff.",
			s.Home.Database(), version, len(migrations))
	}
	oldRows, old, err := s.prepareOld(version)
	if err != nil {
		return err
	}
	if _, err := s.db.Exec("PRAGMA journal_mode = wal"); err != nil {
		return s.explain(err)
	}
	return s.write(func(tx *sql.Tx) error {
		if old {
			if _, err := tx.Exec("DROP TABLE runs"); err != nil {
				return err
			}
		}
		for _, step := range migrations[version:] {
			if err := step(s, tx); err != nil {
				return err
			}
		}
		if old {
			if err := s.adopt(tx, oldRows, summarizers); err != nil {
				return err
			}
		}
		_, err := tx.Exec(fmt.Sprintf("PRAGMA user_version = %d", len(migrations)))
		return err
	})
}

// Verify looks for damage in the whole database.
func (s *Store) Verify() error {
	var verdict string
	if err := s.db.QueryRow("PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return s.explain(err)
	}
	if verdict != "ok" {
		return s.damaged(errors.New(verdict))
	}
	return nil
}

// write runs change as one transaction.
func (s *Store) write(change func(*sql.Tx) error) error {
	tx, err := s.db.Begin()
	if err != nil {
		return s.explain(err)
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	if err := change(tx); err != nil {
		return s.explain(err)
	}
	return s.explain(tx.Commit())
}

// explain adds the file and the next step to an error of SQLite's.
func (s *Store) explain(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch failure.Code() & 0xff {
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return s.damaged(err)
	case sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY:
		return unwritable(fmt.Errorf("%s: %w", s.Home.Database(), err))
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		return fmt.Errorf("write %s: %w\nThe disk may be full: free some space and try again. Earlier runs are intact.", s.Home.Database(), err)
	}
	return fmt.Errorf("%s: %w", s.Home.Database(), err)
}

func unwritable(err error) error {
	return fmt.Errorf("the home cannot be written: %w\nCheck its permissions and its disk, or set HANDOFF_HOME to another folder.", err)
}

func (s *Store) damaged(err error) error {
	return fmt.Errorf("%s is damaged: %w\nRestore it from a backup, or move it aside to start a new history. Prompts and results remain in %s.",
		s.Home.Database(), err, s.Home.Tasks())
}
