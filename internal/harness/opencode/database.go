package opencode

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/stored"
	"handoff/internal/plumbing/jsonl"
)

func isDatabase(path string) bool {
	const magic = "SQLite format 3\x00"
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [len(magic)]byte
	_, err = file.ReadAt(start[:], 0)
	return err == nil && string(start[:]) == magic
}

const mainSessions = `
	SELECT id, directory, title, time_updated, coalesce((
		SELECT CASE WHEN json_valid(data) THEN coalesce(data ->> '$.modelID', data ->> '$.model.modelID') END
		FROM message WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 1), '')
	FROM session WHERE parent_id IS NULL ORDER BY time_updated DESC`

// list returns the main sessions of a database that are wanted, newest first.
func list(path string, wanted func(harness.Session) bool) (sessions []harness.Session, _ error) {
	err := stored.WithDatabase(path, func(tx *sql.Tx) error {
		var updated int64
		s := harness.Session{Harness: name, Path: path}
		return stored.EachRow(tx, mainSessions, nil, []any{&s.ID, &s.Dir, &s.Title, &updated, &s.Model}, func() (err error) {
			s.UpdatedAt, s.Title = time.UnixMilli(updated), harness.Title(s.Title)
			if !wanted(s) {
				return nil
			}
			if untitled(s.Title) {
				s.Title, err = firstPrompt(tx, s.ID)
			}
			sessions = append(sessions, s)
			return err
		})
	})
	return sessions, err
}

func firstPrompt(tx *sql.Tx, id string) (string, error) {
	d := newDecoder(stored.NewLog(harness.Session{}, func(event.Event) {}))
	err := d.messages(tx, id, 1)
	return d.Title, err
}

func read(s *harness.Session, emit func(event.Event)) (int, error) {
	log := stored.NewLog(harness.Session{}, emit)
	err := stored.WithDatabase(s.Path, func(tx *sql.Tx) error { return decode(tx, s.ID, log, map[string]bool{}) })
	log.Complete(s)
	return log.Skipped, err
}

// decode reads a session, and within it the subagents that have not been seen.
func decode(tx *sql.Tx, id string, log *stored.Log, seen map[string]bool) error {
	seen[id] = true
	d := newDecoder(log)
	d.subagent = func(child string) {
		if child == "" || seen[child] {
			return
		}
		inner := stored.NewLog(harness.Session{}, log.Delegated)
		if err := decode(tx, child, inner, seen); err != nil && !errors.Is(err, fs.ErrNotExist) {
			log.Skipped++
		}
		log.Skipped += inner.Skipped
	}
	var reverted []byte
	about := record{Info: info{ID: id}}
	const query = `SELECT directory, title, coalesce(parent_id, ''), revert FROM session WHERE id = ?`
	err := stored.EachRow(tx, query, []any{id}, []any{&about.Info.Dir, &about.Info.Title, &about.Info.Parent, &reverted}, func() error {
		about.Info.Revert = jsonl.As[revert](reverted)
		d.Take(&about)
		return d.messages(tx, id, -1)
	})
	if err != nil {
		return err
	}
	if d.ID == "" {
		return fmt.Errorf("session %s: %w", id, fs.ErrNotExist)
	}
	return nil
}

// messages decodes so many of a session's messages, or all if limit is negative.
func (d *decoder) messages(tx *sql.Tx, session string, limit int) error {
	var id string
	var data []byte
	row := []any{&id, &data}
	return stored.EachRow(tx, `SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id LIMIT ?`, []any{session, limit}, row, func() error {
		r := record{Info: info{ID: id}}
		d.unmarshal(data, &r.Info)
		err := stored.EachRow(tx, `SELECT id, data FROM part WHERE message_id = ? ORDER BY id`, []any{id}, row, func() error {
			p := part{ID: id}
			d.unmarshal(data, &p)
			r.Parts = append(r.Parts, p)
			return nil
		})
		d.Take(&r)
		return err
	})
}

func (d *decoder) unmarshal(data []byte, v any) {
	if !jsonl.DecodeLoosely(data, v) {
		d.Skipped++
	}
}
