package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
)

// Insert adds a run. Its prompt is kept for searching.
func (s *Store) Insert(r *Run, prompt string) error {
	return s.write(func(tx *sql.Tx) error { return s.insert(tx, r, prompt) })
}

// Save stores a run again. Only the holder of the run's lock may call it.
func (s *Store) Save(r *Run) error {
	return s.write(func(tx *sql.Tx) error { return save(tx, r) })
}

// End stores a run that has ended. Its result is kept for searching.
func (s *Store) End(r *Run, result string) error {
	return s.write(func(tx *sql.Tx) error { return end(tx, r, result) })
}

// Continue ends one attempt and adds the next in one step, so that a job
// always has a run in progress until it is over.
func (s *Store) Continue(ended *Run, result string, next *Run, prompt string) error {
	return s.write(func(tx *sql.Tx) error {
		return errors.Join(end(tx, ended, result), s.insert(tx, next, prompt))
	})
}

// DeleteTask forgets every run of a task. It refuses one with a run in progress.
func (s *Store) DeleteTask(task string) error {
	return s.write(func(tx *sql.Tx) error {
		var live bool
		if err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM runs WHERE task = ? AND ended_ms IS NULL)`, task).Scan(&live); err != nil {
			return err
		}
		if live {
			return fmt.Errorf("task %s has a run in progress", task)
		}
		_, err := tx.Exec(`DELETE FROM texts WHERE n IN (SELECT n FROM runs WHERE task = ?1); DELETE FROM runs WHERE task = ?1`, task)
		return err
	})
}

func (s *Store) insert(tx *sql.Tx, r *Run, prompt string) error {
	s.complete(r)
	_, err := tx.Exec(`
		INSERT INTO runs (id, place, task, parent, number, backend, session_id, origin, cwd, status, busy, started_ms, run, state, beside)
		VALUES (?1, 0, ?2, ?3, ?4, ?5, '', ?6, '', '', 0, ?7, '', '', ?10);
		UPDATE runs SET place = (SELECT n FROM runs WHERE id = ?8) WHERE id = ?1;
		INSERT INTO texts (n, prompt) SELECT n, ?9 FROM runs WHERE id = ?1;
		DELETE FROM reservations WHERE id = ?1`,
		r.ID, r.Task, r.Parent, r.Number, r.Backend, r.State.Origin.Session, r.StartedAt.UnixMilli(), r.First(), prompt, r.Beside)
	if err != nil {
		return err
	}
	return save(tx, r)
}

func save(tx *sql.Tx, r *Run) error {
	run, err := json.Marshal(r)
	if err != nil {
		return err
	}
	state, err := json.Marshal(r.State)
	if err != nil {
		return err
	}
	var ended any
	if r.Ended() {
		ended = r.EndedAt.UnixMilli()
	}
	busy := r.Status == Running || r.Status == Waiting && r.Pending != nil
	_, err = tx.Exec(`UPDATE runs SET session_id = ?, cwd = ?, status = ?, busy = ?, ended_ms = ?, run = ?, state = ? WHERE id = ?`,
		r.SessionID, r.Cwd, r.Status, busy, ended, string(run), string(state), r.ID)
	return err
}

func end(tx *sql.Tx, r *Run, result string) error {
	if _, err := tx.Exec(`UPDATE texts SET result = ? WHERE n = (SELECT n FROM runs WHERE id = ?)`, result, r.ID); err != nil {
		return err
	}
	return save(tx, r)
}
