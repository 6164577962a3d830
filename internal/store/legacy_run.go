package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

// maxOldResult is how much of an old result is kept for searching.
const maxOldResult = 8 * text.MB

// An adoption turns old rows into runs, oldest first.
type adoption struct {
	home        home.Dir
	summarizers []event.Summarizer
	latest      map[string]*Run   // by the session that the old row names
	harnesses   map[string]string // by backend
}

func (a *adoption) run(row oldRow) (*Run, error) {
	started, err := time.ParseInLocation(time.DateTime, row.created, time.Local)
	if err != nil || strings.ContainsAny(row.id+row.uuid, `/\`) {
		return nil, fmt.Errorf("%s holds a run that handoff-cli cannot have written: %q\nDelete that row, or move the file aside.", a.home.Database(), row.id)
	}
	title, _, _ := strings.Cut(strings.TrimSpace(row.prompt), "\n")
	// The stored log path is stale once a home has moved, but its name is known.
	r := &Run{
		ID: row.id, Task: row.id, Number: row.number, UUID: row.uuid, Title: text.Line(title, 80), Backend: row.backend, Cwd: row.cwd,
		PromptPath: a.home.Prompt(row.id), ResultPath: a.home.Result(row.id), LogPath: a.home.Log(row.id, row.uuid),
		StartedAt: started, EndedAt: &started, Status: Status(row.status),
	}
	if logged := modified(r.LogPath); logged.After(started) {
		r.EndedAt = &logged
	}
	session := cmp.Or(row.session, row.uuid)
	if previous := a.latest[session]; previous != nil {
		r.Task, r.State.Spent = previous.Task, previous.Spent()
	}
	a.latest[session] = r

	var info struct {
		Model string       `json:"model"`
		Pro   bool         `json:"pro"`
		Usage event.Tokens `json:"usage"`
	}
	_ = json.Unmarshal([]byte(row.runtime), &info) // only the last versions wrote it
	log := a.summarize(r)
	r.Harness, r.SessionID, r.Usage = log.Harness, cmp.Or(log.Session, session), log.Usage
	r.Options = Options{Model: cmp.Or(info.Model, log.Model), Pro: info.Pro, Access: access.Workspace}
	if log.Harness != "" {
		a.harnesses[r.Backend] = log.Harness
	} else if r.Task == r.ID { // a follow-up's figures may include the earlier runs'
		r.Usage = info.Usage
	}

	switch r.Status {
	case Success, Interrupted:
	case Error:
		r.ErrorKind, r.Error = event.Other, log.Error
	default:
		r.Status, r.ErrorKind, r.Error = Error, event.Crashed, "handoff-cli stopped before the run ended"
	}
	return r, nil
}

// summarize reads as much of a run's log as there is.
func (a *adoption) summarize(r *Run) event.Summary {
	summary := event.Summary{Spent: r.State.Spent}
	f, err := os.Open(r.LogPath)
	if err != nil {
		return summary
	}
	defer f.Close()
	for line, err := range jsonl.Lines(f) {
		if err == nil && line[0] == '{' {
			for _, summarize := range a.summarizers {
				summarize(line, &summary)
			}
		}
	}
	return summary
}

// modified returns when a file was last written, or the zero time.
func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// restoreFiles gives a run's prompt today's name, writes its prompt and result
// where they are missing, and returns the result. It may be repeated.
func restoreFiles(r *Run, prompt string) (string, error) {
	if older := strings.TrimSuffix(r.PromptPath, ".md") + ".txt"; !modified(older).IsZero() && modified(r.PromptPath).IsZero() {
		if err := os.Rename(older, r.PromptPath); err != nil {
			return "", err
		}
	}
	missing := fmt.Sprintf("handoff-cli left no result for this run. Its log is %s.\n", r.LogPath)
	if r.ErrorKind == event.Crashed {
		missing = fmt.Sprintf("The run crashed: %s. Its log is %s.\nContinue it with `handoff resume %s`.\n", r.Error, r.LogPath, r.ID)
	}
	for path, content := range map[string]string{r.PromptPath: prompt, r.ResultPath: missing} {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			if err := atomicfile.Create(path, []byte(content)); err != nil {
				return "", err
			}
		}
	}
	f, err := os.Open(r.ResultPath)
	if err != nil {
		return "", nil // an unreadable result only cannot be searched
	}
	defer f.Close()
	result, err := io.ReadAll(io.LimitReader(f, maxOldResult))
	if r.Status == Success {
		r.State.AnswerBytes = len(result)
	}
	return string(result), err
}
