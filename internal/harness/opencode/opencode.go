// Package opencode reads OpenCode's sessions.
//
// OpenCode keeps them all in one SQLite database, as rows of JSON: a session has
// messages, and a message has parts. `opencode export` writes the same JSON as one
// document, so one decoder reads both.
package opencode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/transcript"
	"handoff/internal/plumbing/jsonl"
)

const name = "opencode"

// Transcripts returns the reader of OpenCode's databases and exports.
func Transcripts() harness.TranscriptReader { return transcripts{} }

type transcripts struct{}

func exports() transcript.Format[record] {
	return transcript.Format[record]{
		Harness:    name,
		NewDecoder: func(em *transcript.Emitter) transcript.Decoder[record] { return newDecoder(em) },
		Records: func(r io.Reader, handle func([]byte) error) (int, error) {
			return jsonl.Document(r, "messages", handle)
		},
	}
}

// databases lists the user's databases. Each release channel has its own.
func databases(env harness.Env) []string {
	data := filepath.Join(cmp.Or(env("XDG_DATA_HOME"), env.UserHome(".local", "share")), "opencode")
	chosen := env("OPENCODE_DB")
	if chosen == "" {
		return harness.Glob(data, "opencode.db", "opencode-*.db")
	}
	return slices.DeleteFunc([]string{harness.ResolvePath(data, chosen)}, func(path string) bool { return !isDatabase(path) })
}

func (transcripts) Sessions(ctx context.Context, env harness.Env, dir string) (sessions []harness.Session, err error) {
	within := harness.DirMatcher(dir)
	for _, path := range databases(env) {
		found, listErr := listSessions(ctx, path, func(s harness.Session) bool { return within(s.Dir) })
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		sessions, err = append(sessions, found...), errors.Join(err, listErr)
	}
	slices.SortStableFunc(sessions, func(a, b harness.Session) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	return sessions, err
}

func (transcripts) Find(env harness.Env, id string) (harness.Session, error) {
	var err error
	for _, path := range databases(env) {
		found, listErr := listSessions(context.Background(), path, func(s harness.Session) bool { return s.ID == id })
		err = errors.Join(err, listErr)
		if found != nil {
			return found[0], nil
		}
	}
	return harness.Session{}, cmp.Or(err, fmt.Errorf("session %s: %w", id, fs.ErrNotExist))
}

// Recognize implements harness.TranscriptReader. For a database, it returns the newest session.
func (transcripts) Recognize(path string) (harness.Session, bool) {
	if !isDatabase(path) {
		return exports().Recognize(path)
	}
	seen := 0
	if found, _ := listSessions(context.Background(), path, func(harness.Session) bool { seen++; return seen == 1 }); found != nil {
		return found[0], true
	}
	return harness.Session{}, false
}

func (transcripts) Read(ctx context.Context, s *harness.Session, emit func(event.Event)) (int, error) {
	if isDatabase(s.Path) {
		return readDatabase(ctx, s, emit)
	}
	return exports().Read(ctx, s, emit)
}
