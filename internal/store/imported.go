package store

import (
	"encoding/json"
	"time"

	"handoff/internal/transfer"
)

// An Import is the export that a run stands for. No agent worked in such a run: it marks
// where work from another machine joined the task.
type Import struct {
	Dir        string    `json:"dir"` // the folder in which it was imported
	Hash       string    `json:"hash"`
	ExportedAt time.Time `json:"exported_at"`       // by the sender's clock
	Keys       []string  `json:"keys"`              // see transfer.Manifest
	Tip        string    `json:"tip,omitempty"`     // of the work, as it was received
	Failure    string    `json:"failure,omitempty"` // see transfer.Manifest
	// Origin is passed on in the task's exports, until they reach the machine that has it.
	Origin transfer.Origin `json:"origin,omitzero"`
}

// Sender returns the key of the task that the export was made of.
func (i *Import) Sender() string { return i.Keys[0] }

// ExportedFailure returns the Failure of an export whose last run is r.
func (r *Run) ExportedFailure() string {
	switch {
	case r.State.Import != nil:
		return r.State.Import.Failure
	case r.Status == Error:
		return "error (" + string(r.ErrorKind) + ")"
	case r.Status == Interrupted:
		return string(r.Status)
	}
	return ""
}

// listedIn returns the folder by which a Filter finds the run. An import works in a worktree,
// but it is the newest work of the folder in which the person imported it.
func (r *Run) listedIn() string {
	if r.State.Import != nil {
		return r.State.Import.Dir
	}
	return r.Cwd
}

// WithKey returns the runs whose task has one of the keys of an export, newest first.
func (s *Store) WithKey(keys []string) ([]*Run, error) {
	list, err := json.Marshal(keys)
	if err != nil {
		return nil, err
	}
	return s.runs(s.db, `run ->> 'uuid' IN (SELECT value FROM json_each(?1))
		OR session_id IN (SELECT value FROM json_each(?1)) OR origin IN (SELECT value FROM json_each(?1))
		OR instr(state, '"import":') AND EXISTS (SELECT 1 FROM json_each(state, '$.import.keys') WHERE value IN (SELECT value FROM json_each(?1)))
		ORDER BY n DESC`, string(list))
}

// BeganElsewhere reports whether the task's history before its first run is on another machine.
func (t Task) BeganElsewhere() bool { return t[0].State.Import != nil && t[0].Origins() == nil }

// SinceImportedHistory returns the runs from the latest import that brought a history, or all.
func (t Task) SinceImportedHistory() Task {
	if r := t.Newest((*Run).broughtHistory); r != nil {
		return t[len(t.Before(r.ID)):]
	}
	return t
}

func (r *Run) broughtHistory() bool { return r.State.Import != nil && r.Checkpoint != "" }

// WorkedElsewhereSince reports whether another machine worked on the task after its last run in a session.
func (t Task) WorkedElsewhereSince(session string) bool {
	r := t.Newest(func(r *Run) bool { return r.SessionID == session || r.Host != "" || r.broughtHistory() })
	return r != nil && r.SessionID != session
}
