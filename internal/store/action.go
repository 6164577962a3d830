package store

import (
	"database/sql"
	"fmt"
	"time"
)

// An ActionKind says what was done with a task's worktree.
type ActionKind string

// The kinds of action.
const (
	Apply   ActionKind = "apply"
	Land    ActionKind = "land"
	Resolve ActionKind = "resolve" // the agent was asked to mend what kept the work from landing
	Discard ActionKind = "discard"
)

// An Action is something that was done with a task's worktree, between its runs.
type Action struct {
	Kind    ActionKind `json:"kind"`
	At      time.Time  `json:"at"`
	Files   int        `json:"files,omitempty"`   // how many were applied
	Branch  string     `json:"branch,omitempty"`  // where the work landed, or was to land
	Commits []string   `json:"commits,omitempty"` // those that landed, oldest first
	Detail  string     `json:"detail,omitempty"`  // what is to be resolved, or how to get discarded work back
}

// AddAction adds an action that has just happened to a run that has ended.
func (s *Store) AddAction(run string, action Action) error {
	action.At = time.Now()
	return s.write(func(tx *sql.Tx) error {
		runs, err := s.runs(tx, "id = ? AND ended_ms IS NOT NULL", run)
		if err != nil {
			return err
		}
		if len(runs) == 0 {
			return fmt.Errorf("run %s is not stored as ended", run)
		}
		r := runs[0]
		r.Actions = append(r.Actions, action)
		return save(tx, r, r.Status)
	})
}
