package search

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"handoff/internal/plumbing/jsonl"
)

// A row is the part of a stored source that tells whether it has changed. It is zero if
// the source is not stored.
type row struct {
	id, stamp int64
	position  string
}

// A querier is the database or a transaction.
type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func findRow(ctx context.Context, q querier, key string) (r row, err error) {
	err = q.QueryRowContext(context.WithoutCancel(ctx), `SELECT id, stamp, position FROM sources WHERE key = ?`, key).Scan(&r.id, &r.stamp, &r.position)
	if errors.Is(err, sql.ErrNoRows) {
		return row{}, nil
	}
	return r, err
}

// A writer makes the changes of one transaction. After an error it does nothing.
type writer struct {
	tx         *sql.Tx
	statements map[string]*sql.Stmt
	err        error
	// The FTS5 table is changed last and in the order of ids. Otherwise it would write a
	// segment for every chunk.
	removed, added []storedText
}

type storedText struct {
	chunk  int64
	packed []byte
}

func (x *index) write(ctx context.Context, change func(*writer)) error {
	tx, err := x.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	w := &writer{tx: tx, statements: map[string]*sql.Stmt{}}
	change(w)
	slices.SortFunc(w.removed, func(a, b storedText) int { return cmp.Compare(a.chunk, b.chunk) })
	w.index(w.removed, `INSERT INTO words (words, rowid, person, other, parts, about) VALUES ('delete', ?, ?, ?, ?, ?)`,
		`DELETE FROM edits WHERE name = ? AND chunk = ? AND path = ?`)
	w.index(w.added, `INSERT INTO words (rowid, person, other, parts, about) VALUES (?, ?, ?, ?, ?)`,
		`INSERT INTO edits VALUES (?, ?, ?)`)
	if w.err != nil {
		return w.err
	}
	return tx.Commit()
}

// exec runs a statement, and returns the id of the row that it inserted, if any.
func (w *writer) exec(statement string, args ...any) (id int64) {
	if w.err == nil && w.statements[statement] == nil {
		w.statements[statement], w.err = w.tx.Prepare(statement) //nolint:sqlclosecheck // it ends with the transaction
	}
	if w.err != nil {
		return 0
	}
	result, err := w.statements[statement].Exec(args...)
	if err == nil {
		id, err = result.LastInsertId()
	}
	w.err = err
	return id
}

// index runs one statement with the words of each text, and another with each path that
// it has edited.
func (w *writer) index(texts []storedText, forWords, forEdit string) {
	var edits [][]any
	for _, t := range texts {
		c, err := packedChunk{entries: t.packed}.unpack()
		w.err = cmp.Or(w.err, err)
		if len(c.entries) > 0 {
			w.exec(forWords, append([]any{t.chunk}, c.entries.columns()...)...)
		}
		seen := map[string]bool{}
		for r, s := range c.entries.all() {
			if r == edit && !seen[s] {
				seen[s] = true
				edits = append(edits, []any{path.Base(pathKey(s)), t.chunk, s})
			}
		}
	}
	for _, args := range edits {
		w.exec(forEdit, args...)
	}
}

// pathKey returns a path in the form in which --file compares it.
func pathKey(name string) string {
	return path.Clean("/" + strings.ToLower(norm.NFC.String(strings.ReplaceAll(name, `\`, "/"))))
}

// store writes a batch, except the sources that another process has changed to another
// state since they were read. It returns those.
func (x *index) store(ctx context.Context, batch []change) (conflicts []source, err error) {
	batch = slices.DeleteFunc(slices.Clone(batch), func(c change) bool { return c.document == nil })
	if len(batch) == 0 {
		return nil, nil
	}
	err = x.write(ctx, func(w *writer) {
		for _, c := range batch {
			current, err := findRow(ctx, w.tx, c.key)
			w.err = cmp.Or(w.err, err)
			if current == c.base {
				w.put(c)
			} else if current.stamp != int64(c.stamp) {
				conflicts = append(conflicts, c.source)
			}
		}
	})
	return conflicts, err
}

func (w *writer) put(c change) {
	described, infoErr := jsonl.Encode(c.info)
	reached, positionErr := jsonl.Encode(c.position)
	w.err = cmp.Or(w.err, infoErr, positionErr)
	var id any // nil for a new source
	if c.base.id != 0 {
		id = c.base.id
		w.removeChunks(c.base.id, c.firstChunk)
	}
	source := w.exec(`REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		id, c.kind, c.info.sessionKey(), c.info.taskKey(), c.info.Run, int64(c.stamp), c.key, string(described), string(reached))
	w.addChunk(source, headerNumber, c.header().pack())
	for i, packed := range c.full {
		w.addChunk(source, c.firstChunk+i, packed)
	}
}

func (w *writer) addChunk(source int64, number int, c packedChunk) {
	id := w.exec(`INSERT INTO chunks (source, number) VALUES (?, ?)`, source, number)
	w.exec(`INSERT INTO contents VALUES (?, ?, ?)`, id, c.responses, c.entries)
	w.added = append(w.added, storedText{id, c.entries})
}

// removeChunks removes a source's header, and its chunks from a number on.
func (w *writer) removeChunks(source int64, from int) {
	before := len(w.removed)
	var t storedText
	w.err = cmp.Or(w.err, eachRow(w.tx, `SELECT id, entries FROM chunks JOIN contents ON chunk = id WHERE source = ? AND (number >= ? OR number = ?)`,
		[]any{source, from, headerNumber}, []any{&t.chunk, &t.packed}, func() { w.removed = append(w.removed, t) }))
	for _, t := range w.removed[before:] {
		w.exec(`DELETE FROM chunks WHERE id = ?`, t.chunk)
		w.exec(`DELETE FROM contents WHERE chunk = ?`, t.chunk)
	}
}

// removeStamps removes the sources that still have one of the stamps.
func (x *index) removeStamps(ctx context.Context, stamps []int64) error {
	const find = `SELECT id FROM sources WHERE kind IN (0, 1) AND stamp IN (SELECT value FROM json_each(?))`
	for batch := range slices.Chunk(stamps, 200) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err := x.write(ctx, func(w *writer) {
			var id int64
			var ids []int64
			w.err = eachRow(w.tx, find, []any{jsonList(batch)}, []any{&id}, func() { ids = append(ids, id) })
			for _, id := range ids {
				w.removeChunks(id, 0)
				w.exec(`DELETE FROM sources WHERE id = ?`, id)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func jsonList(numbers []int64) string {
	list, _ := jsonl.Encode(numbers) // numbers always encode
	return string(list)
}

// eachRow runs a query. For each row, it scans the columns into fields and calls handle.
func eachRow(tx *sql.Tx, query string, args, fields []any, handle func()) error {
	rows, err := tx.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
		handle()
	}
	return rows.Err()
}
