// Package search finds past sessions and runs by their words, in an SQLite FTS5 index.
//
// The index is a cache. Each search first lists the sources, which are the transcripts and
// the runs, and reads those whose stamp has changed, from a bookmark if they have only grown.
// A source is stored as chunks of redacted text, which also hold the usage of its responses.
//
// A source changes in one transaction, so an update can be killed at any point. Processes
// that update at once hold no lock while they read, and skip what the other has done.
package search

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime/debug"
	"unicode"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"handoff/internal/plumbing/stamp"
	"handoff/internal/redact"
	"handoff/internal/service"
)

// format must be raised with any change to what the index holds, such as the schema, a
// transcript reader or a rule of redaction. A build from another commit starts a new index
// even if it is not.
const format = 2

const schema = `
CREATE TABLE sources (
	id       INTEGER PRIMARY KEY AUTOINCREMENT,
	kind     INTEGER NOT NULL,
	session  INTEGER NOT NULL, -- info.sessionKey
	task     INTEGER NOT NULL, -- info.taskKey
	run      TEXT NOT NULL,
	stamp    INTEGER NOT NULL,
	key      TEXT NOT NULL UNIQUE,
	info     TEXT NOT NULL,    -- JSON
	position TEXT NOT NULL     -- JSON
);
CREATE INDEX sources_by_stamp   ON sources (kind, stamp);
CREATE INDEX sources_by_session ON sources (session);
CREATE TABLE chunks (id INTEGER PRIMARY KEY AUTOINCREMENT, source INTEGER NOT NULL, number INTEGER NOT NULL);
CREATE INDEX chunks_by_source ON chunks (source, number);
CREATE TABLE contents (chunk INTEGER PRIMARY KEY, responses BLOB, entries BLOB); -- both compressed
CREATE TABLE edits (name TEXT, chunk INTEGER, path TEXT, PRIMARY KEY (name, chunk, path)) WITHOUT ROWID;
CREATE VIRTUAL TABLE words USING fts5 (person, other, parts, about, content = '', tokenize = 'ascii');
INSERT INTO words (words, rank) VALUES ('hashsize', 4000000);
`

// headerNumber is the number of the chunk that describes its source.
const headerNumber = -1

func version() int32 {
	s := stamp.New.Number(format).Text(unicode.Version)
	if build, ok := debug.ReadBuildInfo(); ok {
		s = s.Text(build.Main.Version)
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				s = s.Text(setting.Value)
			}
		}
	}
	return int32(s>>33) | 1
}

// An index is the open database.
type index struct {
	service  *service.Service
	redactor *redact.Redactor
	db       *sql.DB
	file     fs.FileInfo
}

// Progress is told how many sources of a long update have been read.
type Progress func(done, total int)

// withIndex brings some kinds of source up to date, and calls use with a view of the index.
// If the index turns out to be damaged, it builds a new one and calls use again.
func withIndex(ctx context.Context, s *service.Service, progress Progress, kinds []kind, use func(view) error) error {
	path := s.Home.SearchIndex()
	if err := checkWritable(path); err != nil {
		dir, tempErr := os.MkdirTemp("", "handoff-search-")
		if tempErr != nil {
			return fmt.Errorf("the search index cannot be written: %w\nCheck its permissions, or set HANDOFF_HOME to another folder.", err)
		}
		defer os.RemoveAll(dir)
		path = copyIndex(path, dir)
	}
	redactor := s.Redactor()
	var discard fs.FileInfo
	for attempt := 1; ; attempt++ {
		x := &index{service: s, redactor: redactor}
		err := x.open(ctx, path, discard)
		if err == nil {
			err = x.updateAndUse(ctx, progress, kinds, use)
		}
		if x.db != nil {
			x.db.Close()
		}
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !needsRebuild(err):
			return err
		case attempt == 3:
			return fmt.Errorf("%s: %w", path, err)
		}
		discard = x.file
	}
}

func (x *index) updateAndUse(ctx context.Context, progress Progress, kinds []kind, use func(view) error) error {
	if err := x.update(ctx, progress, kinds); err != nil {
		return err
	}
	tx, err := x.db.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	v := view{ctx, tx}
	if err := v.checkSecrets(x.service); err != nil {
		return err
	}
	return use(v)
}

// needsRebuild reports whether an error may come from the content of the index, rather than
// from its disk, another process or the history of runs.
func needsRebuild(err error) bool {
	if failure, ok := err.(*sqlite.Error); ok { //nolint:errorlint // the history's errors are wrapped
		code := failure.Code() & 0xff
		return code != sqlite3.SQLITE_BUSY && code != sqlite3.SQLITE_FULL && code != sqlite3.SQLITE_NOMEM
	}
	return errors.Is(err, errDamaged) || errors.Is(err, sql.ErrNoRows)
}

func lockPath(path string) string { return filepath.Join(filepath.Dir(path), "open.lock") }

// checkWritable fails in a home that is read-only, as it is for an agent in a sandbox.
func checkWritable(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(lockPath(path), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}

// copyIndex copies an index into dir and returns its new path. A copy that is missing or
// incomplete is built again like any damaged index.
func copyIndex(path, dir string) string {
	copied := filepath.Join(dir, filepath.Base(path))
	for _, suffix := range []string{"", "-wal"} {
		from, err := os.Open(path + suffix)
		if err != nil {
			break
		}
		if to, err := os.OpenFile(copied+suffix, os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
			_, _ = io.Copy(to, from)
			to.Close()
		}
		from.Close()
	}
	return copied
}

// open opens the database. It starts a new one if there is none, or if it is still the file
// discard, which another process may have replaced already.
func (x *index) open(ctx context.Context, path string, discard fs.FileInfo) (err error) {
	lock := flock.New(lockPath(path))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	x.file, err = os.Stat(path)
	isNew := err != nil || discard != nil && os.SameFile(discard, x.file)
	if isNew {
		if x.file, err = createEmpty(path); err != nil {
			return err
		}
	}
	source := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path),
		RawQuery: "mode=rw&_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=synchronous(normal)"}
	if x.db, err = sql.Open("sqlite", source.String()); err != nil {
		return err
	}
	x.db.SetMaxOpenConns(2) // one writes while the other looks up the next source
	if isNew {
		_, err := x.db.ExecContext(ctx, fmt.Sprintf("PRAGMA auto_vacuum = full; PRAGMA journal_mode = wal; BEGIN; %s PRAGMA user_version = %d; COMMIT", schema, version()))
		return err
	}
	var stored int32
	if err := x.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&stored); err != nil {
		return err
	}
	if stored != version() {
		return fmt.Errorf("%w: another version of handoff made it", errDamaged)
	}
	return nil
}

// createEmpty replaces a database by an empty file. SQLite would create it for all to read,
// and copies its mode to the side files.
func createEmpty(path string) (fs.FileInfo, error) {
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		if err := os.RemoveAll(path + suffix); err != nil {
			return nil, err
		}
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Stat()
}
