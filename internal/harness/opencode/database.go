package opencode

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/transcript"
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

// listSessions returns the main sessions of a database for which wanted returns true,
// newest first.
func listSessions(ctx context.Context, path string, wanted func(harness.Session) bool) (sessions []harness.Session, _ error) {
	err := transcript.WithDatabase(ctx, path, func(tx *sql.Tx) error {
		var updated int64
		s := harness.Session{Harness: name, Path: path}
		return transcript.EachRow(ctx, tx, mainSessions, nil, []any{&s.ID, &s.Dir, &s.Title, &updated, &s.Model}, func() (err error) {
			s.UpdatedAt, s.Title = time.UnixMilli(updated), harness.Title(s.Title)
			if !wanted(s) {
				return nil
			}
			if isDefaultTitle(s.Title) {
				s.Title, err = firstPrompt(ctx, tx, s.ID)
			}
			sessions = append(sessions, s)
			return err
		})
	})
	return sessions, err
}

func firstPrompt(ctx context.Context, tx *sql.Tx, id string) (string, error) {
	d := newDecoder(transcript.NewEmitter(ctx, harness.Session{}, func(event.Event) {}))
	err := d.readMessages(tx, id, 1)
	return d.Title, err
}

func readDatabase(ctx context.Context, s *harness.Session, emit func(event.Event)) (int, error) {
	em := transcript.NewEmitter(ctx, harness.Session{}, emit)
	err := transcript.WithDatabase(ctx, s.Path, func(tx *sql.Tx) error { return decodeSession(tx, s.ID, em, map[string]bool{}) })
	em.FillSession(s)
	return em.Skipped, err
}

// decodeSession reads a session, including those of its subagents that are not in seen.
func decodeSession(tx *sql.Tx, id string, em *transcript.Emitter, seen map[string]bool) error {
	seen[id] = true
	d := newDecoder(em)
	d.readSubagent = func(child string) {
		if child == "" || seen[child] {
			return
		}
		inner := transcript.NewEmitter(em.Context(), harness.Session{}, em.EmitSubagentEvent)
		inner.OnResponse = em.OnResponse
		if err := decodeSession(tx, child, inner, seen); err != nil && !errors.Is(err, fs.ErrNotExist) {
			em.Skipped++
		}
		em.Skipped += inner.Skipped
	}
	var reverted []byte
	header := record{Info: info{ID: id}}
	const query = `SELECT directory, title, coalesce(parent_id, ''), revert FROM session WHERE id = ?`
	err := transcript.EachRow(em.Context(), tx, query, []any{id}, []any{&header.Info.Dir, &header.Info.Title, &header.Info.Parent, &reverted}, func() error {
		header.Info.Revert = jsonl.As[revert](reverted)
		d.Decode(&header)
		return d.readMessages(tx, id, -1)
	})
	if err != nil {
		return err
	}
	if d.ID == "" {
		return fmt.Errorf("session %s: %w", id, fs.ErrNotExist)
	}
	return nil
}

// readMessages decodes the first limit messages of a session, or all of them if limit
// is negative.
func (d *decoder) readMessages(tx *sql.Tx, session string, limit int) error {
	var id string
	var data []byte
	row := []any{&id, &data}
	// A message has few parts, and the driver starts a goroutine for each query that can be cancelled.
	partsCtx := context.WithoutCancel(d.Context())
	return transcript.EachRow(d.Context(), tx, `SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id LIMIT ?`, []any{session, limit}, row, func() error {
		r := record{Info: info{ID: id}}
		d.unmarshal(data, &r.Info)
		err := transcript.EachRow(partsCtx, tx, `SELECT id, data FROM part WHERE message_id = ? ORDER BY id`, []any{id}, row, func() error {
			p := part{ID: id}
			d.unmarshal(data, &p)
			r.Parts = append(r.Parts, p)
			return nil
		})
		d.Decode(&r)
		return err
	})
}

func (d *decoder) unmarshal(data []byte, v any) {
	if !jsonl.DecodeLoosely(data, v) {
		d.Skipped++
	}
}
