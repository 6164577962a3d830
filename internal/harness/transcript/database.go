package transcript

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // the driver
)

// WithDatabase calls use with a read-only transaction on a harness's SQLite database.
// It modifies no file, and does not block writers if the database is in WAL mode. If ctx
// ends, it returns the cause.
func WithDatabase(ctx context.Context, path string, use func(*sql.Tx) error) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	// Even a read-only connection creates WAL files, unless the database is opened as
	// immutable. That is safe if there is no WAL or journal file, because then no process
	// is writing.
	mode := "immutable=1"
	resolved, _ := filepath.EvalSymlinks(path)
	for _, suffix := range []string{"-wal", "-journal"} {
		if _, err := os.Stat(resolved + suffix); err == nil {
			mode = "_pragma=busy_timeout(5000)"
		}
	}
	source := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(resolved), RawQuery: "mode=ro&" + mode}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return err
	}
	defer db.Close()
	// With ctx itself, database/sql would roll back on another goroutine, which could keep
	// the file open after this function returns.
	tx, err := db.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	err = use(tx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// EachRow runs a query. For each row, it scans the columns into fields and calls handle.
func EachRow(ctx context.Context, tx *sql.Tx, query string, args, fields []any, handle func() error) error {
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		if err := handle(); err != nil {
			return err
		}
	}
	return rows.Err()
}
