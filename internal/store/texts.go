package store

import "database/sql"

// A RunState tells a search index whether a run has changed since it was read.
type RunState struct {
	N       int64 // its place in the order of dispatch
	EndedMS int64
	// HasSession can change after the end: `switch --open` learns its session only later.
	HasSession bool
	// These are set only for a run that has not ended.
	ID, SessionID string
}

// RunStates returns the state of every run. It reads no row of a run that has ended.
func (s *Store) RunStates() ([]RunState, error) {
	return collect(s, s.db, func(rows *sql.Rows) (r RunState, err error) {
		err = rows.Scan(&r.N, &r.EndedMS, &r.HasSession, &r.ID, &r.SessionID)
		return r, err
	}, `SELECT n, ended_ms, n NOT IN (SELECT n FROM runs WHERE session_id = ''), '', '' FROM runs INDEXED BY runs_by_end WHERE ended_ms IS NOT NULL
		UNION ALL SELECT n, 0, session_id != '', id, session_id FROM runs WHERE ended_ms IS NULL`)
}

// RunWithTexts returns the run with a RunState's N, its prompt, and its result if it has one.
func (s *Store) RunWithTexts(n int64) (r *Run, prompt, result string, err error) {
	if r, err = s.newest("n = ?", n); err != nil {
		return nil, "", "", err
	}
	err = s.db.QueryRow(`SELECT coalesce(max(prompt), ''), coalesce(max(result), '') FROM texts WHERE n = ?`, n).Scan(&prompt, &result)
	return r, prompt, result, s.explain(err)
}
