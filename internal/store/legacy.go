package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/event"
)

// This file adopts a database that handoff-cli or ds-cli wrote. Such a database
// has no version, and its tables have the names that ours need.

// backupName is the copy of the database as handoff-cli left it.
const backupName = "handoff-cli.backup.db"

// An oldRow is a row of handoff-cli's runs table.
type oldRow struct {
	number                                                            int
	id, uuid, session, cwd, prompt, created, status, backend, runtime string
}

// prepareOld readies an old database for adoption, and returns its runs.
// It reports false if the database is new or ours. All that it does may be repeated.
func (s *Store) prepareOld(version int) (rows []oldRow, old bool, err error) {
	columns, err := collect(s, s.db, scanOne[string], `SELECT name FROM pragma_table_info('runs')`)
	if err != nil || version > 0 || len(columns) == 0 {
		return nil, false, err
	}
	for _, name := range []string{"seq", "run_id", "uuid", "cwd", "prompt", "created_at", "status", "backend"} {
		if !slices.Contains(columns, name) {
			return nil, false, fmt.Errorf("%s is too old to read: its runs have no %s\nMove it aside to start a new history.", s.Home.Database(), name)
		}
	}
	if err := s.makePrivate(); err != nil {
		return nil, false, err
	}
	if err := s.backUp(); err != nil {
		return nil, false, err
	}
	optional := func(column string) string {
		if slices.Contains(columns, column) {
			return "ifnull(" + column + ", '')"
		}
		return "''"
	}
	rows, err = collect(s, s.db, func(rows *sql.Rows) (r oldRow, err error) {
		err = rows.Scan(&r.number, &r.id, &r.uuid, &r.cwd, &r.prompt, &r.created, &r.status, &r.backend, &r.session, &r.runtime)
		return r, err
	}, fmt.Sprintf(`SELECT seq, run_id, uuid, cwd, prompt, created_at, %s, %s, %s, %s FROM runs ORDER BY rowid`,
		optional("status"), optional("backend"), optional("session_id"), optional("runtime_info")))
	return rows, true, err
}

// backUp copies the database, with what its write-ahead log holds.
func (s *Store) backUp() error {
	backup := s.Home.Join("runs", backupName)
	if err := os.WriteFile(backup+".part", nil, 0o600); err != nil {
		return err
	}
	defer os.Remove(backup + ".part")
	if _, err := s.db.Exec(`VACUUM INTO ?`, backup+".part"); err != nil {
		return s.explain(err)
	}
	return os.Rename(backup+".part", backup)
}

// makePrivate takes from others what handoff-cli's umask gave them. It follows no
// link within the home.
func (s *Store) makePrivate() error {
	root, err := filepath.EvalSymlinks(string(s.Home))
	if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink == 0 {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				err = os.Chmod(path, info.Mode().Perm()&0o700)
			}
		}
		// A file that is another user's is still hidden by the home's own mode.
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			return nil
		}
		return err
	})
}

// adopt fills the new tables, in the transaction that made them and dropped the
// old runs.
func (s *Store) adopt(tx *sql.Tx, rows []oldRow, summarizers []event.Summarizer) error {
	a := adoption{home: s.Home, summarizers: summarizers, latest: map[string]*Run{}, harnesses: map[string]string{}}
	var runs []*Run
	for _, row := range rows {
		r, err := a.run(row)
		if err != nil {
			return err
		}
		runs = append(runs, r)
	}
	for i, r := range runs {
		if r.Harness == "" { // its log is gone or empty
			r.Harness = a.harnesses[r.Backend]
		}
		result, err := restoreFiles(r, rows[i].prompt)
		if err != nil {
			return err
		}
		if err := s.insert(tx, r, rows[i].prompt); err != nil {
			return err
		}
		if err := saveResult(tx, r, result); err != nil {
			return err
		}
	}
	// An old day has a year, and ours has none.
	_, err := tx.Exec(`
		CREATE TABLE IF NOT EXISTS run_counters (day TEXT, last_n INTEGER);
		INSERT INTO counters SELECT replace(substr(day, 6), '-', '') AS d, max(last_n) FROM run_counters GROUP BY d;
		DROP TABLE run_counters`)
	return err
}
