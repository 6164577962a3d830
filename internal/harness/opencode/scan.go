package opencode

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/transcript"
	"handoff/internal/plumbing/stamp"
)

// sessionStates gives each session's parent, and a text that changes when the session
// does. Of the messages, only the last is still being written.
const sessionStates = `
	SELECT id, coalesce(parent_id, ''), concat_ws(' ', time_updated, title, revert,
		(SELECT count(*) FROM message WHERE session_id = session.id),
		(SELECT concat_ws(' ', id, time_updated, (SELECT count(*) || ' ' || total(time_updated) FROM part WHERE message_id = message.id))
			FROM message WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 1))
	FROM session`

// List implements harness.TranscriptScanner. A subagent's session is part of its parent's transcript.
func (transcripts) List(ctx context.Context, env harness.Env) (list []harness.Transcript, err error) {
	for _, path := range databases(env) {
		stamps := map[string]stamp.Stamp{} // by main session
		var main []string
		listErr := transcript.WithDatabase(ctx, path, func(tx *sql.Tx) error {
			var id, parent, state string
			return transcript.EachRow(ctx, tx, sessionStates, nil, []any{&id, &parent, &state}, func() error {
				stamps[cmp.Or(parent, id)] += stamp.New.Text(id, state)
				if parent == "" {
					main = append(main, id)
				}
				return nil
			})
		})
		err = errors.Join(err, listErr)
		for _, id := range main {
			list = append(list, harness.Transcript{Path: path, ID: id, Stamp: stamps[id]})
		}
	}
	return list, err
}

// Scan implements harness.TranscriptScanner. It sets no bookmarks.
func (transcripts) Scan(ctx context.Context, t harness.Transcript, _ harness.Bookmark, to harness.Sink) (harness.Scanned, error) {
	if !isDatabase(t.Path) {
		return exports().Scan(ctx, t, harness.Bookmark{}, to)
	}
	em := transcript.NewEmitter(ctx, harness.Session{Harness: name, Path: t.Path}, to.Emit)
	em.OnResponse = to.Emit
	var updated int64
	err := transcript.WithDatabase(ctx, t.Path, func(tx *sql.Tx) error {
		if err := decodeSession(tx, t.ID, em, map[string]bool{}); err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, `SELECT time_updated FROM session WHERE id = ?`, t.ID).Scan(&updated)
	})
	em.UpdatedAt = time.UnixMilli(updated)
	return harness.Scanned{Session: em.Session}, err
}

// A usage is the tokens of one message. Input excludes the cache. Only the total shows
// whether Output includes the reasoning.
type usage struct {
	Total     int64 `json:"total"`
	Input     int64 `json:"input"`
	Output    int64 `json:"output"`
	Reasoning int64 `json:"reasoning"`
	Cache     struct {
		Read  int64 `json:"read"`
		Write int64 `json:"write"`
	} `json:"cache"`
}

// emitResponse gives no id, because a fork's copy of a message has a new one.
func (d *decoder) emitResponse(i *info) {
	u := i.Tokens
	if u.Total != u.Input+u.Output+u.Cache.Read+u.Cache.Write {
		u.Output += u.Reasoning
	}
	d.EmitResponse("", i.Model, event.Tokens{
		Input: u.Input, Output: u.Output, Reasoning: u.Reasoning, CacheRead: u.Cache.Read, CacheWrite: u.Cache.Write, Cost: i.Cost, Turns: 1,
	})
}
