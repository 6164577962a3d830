// Package copilot reads the sessions of GitHub Copilot CLI.
//
// Each session is a folder. The transcript is events.jsonl, which includes the work of
// subagents. The session's name, plan and todos are in other files in the folder. A
// rewind truncates the transcript, so it never contains rewound records.
package copilot

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/transcript"
	"handoff/internal/plumbing/text"
)

const transcriptName = "events.jsonl"

// Transcripts returns the reader of Copilot CLI's sessions.
func Transcripts() harness.TranscriptReader {
	return transcript.Format[record]{Harness: "copilot", Paths: paths, Siblings: []string{"workspace.yaml", "plan.md"},
		NewDecoder: func(em *transcript.Emitter) transcript.Decoder[record] { return &decoder{Emitter: em} }}
}

// paths lists the transcripts. Old versions store a session as ID.jsonl instead of a folder.
func paths(env harness.Env, id string) []string {
	home := cmp.Or(env("COPILOT_HOME"), env.UserHome(".copilot"))
	all := harness.Glob(home, "session-state/*/"+transcriptName, "session-state/*.jsonl")
	return slices.DeleteFunc(all, func(path string) bool { return id != "" && sessionIDFromPath(path) != id })
}

func sessionIDFromPath(path string) string {
	if filepath.Base(path) == transcriptName {
		return filepath.Base(filepath.Dir(path))
	}
	return strings.TrimSuffix(filepath.Base(path), ".jsonl")
}

// Finish emits the unfinished background commands, what the session's other files hold,
// and the error that ended it.
func (d *decoder) Finish() {
	for _, c := range d.running {
		d.EmitResult(c.Call, event.Unknown, c.output)
	}
	if filepath.Base(d.Path) == transcriptName {
		d.readSessionFolder()
	}
	d.flushError()
}

// readSessionFolder reads the other files in the session's folder. Any of them may be missing.
func (d *decoder) readSessionFolder() {
	siblingPath := func(name string) string { return filepath.Join(filepath.Dir(d.Path), name) }
	var workspace struct{ Name, Summary, Cwd string }
	if settings, err := text.ReadFile(siblingPath("workspace.yaml"), text.MB); err == nil && yaml.Unmarshal([]byte(settings), &workspace) == nil {
		d.SetTitle(cmp.Or(workspace.Name, workspace.Summary))
		d.Dir = cmp.Or(d.Dir, workspace.Cwd)
	}
	d.Subagent = false
	if d.MetadataOnly {
		return
	}
	plan, _ := text.ReadFile(siblingPath("plan.md"), text.MB)
	d.EmitText(event.Plan, plan)
	if todos, err := readTodos(d.Context(), siblingPath("session.db")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.Skipped++
	} else if todos != nil {
		d.Emit(event.Event{Kind: event.Plan, Todos: todos})
	}
}

// readTodos returns the list that the agent keeps with its sql tool.
func readTodos(ctx context.Context, database string) (todos []event.Todo, _ error) {
	const query = `SELECT title, CASE status WHEN 'done' THEN 'completed' WHEN 'in_progress' THEN status ELSE 'pending' END FROM todos ORDER BY rowid`
	err := transcript.WithDatabase(ctx, database, func(tx *sql.Tx) error {
		var todo event.Todo
		return transcript.EachRow(ctx, tx, query, nil, []any{&todo.Text, &todo.Status}, func() error {
			todos = append(todos, todo)
			return nil
		})
	})
	if err != nil && strings.Contains(err.Error(), "no such table") {
		return nil, nil
	}
	return todos, err
}
