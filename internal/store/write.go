package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"
)

// Insert adds a run, as queued unless it has a status. Its prompt is kept for searching.
func (s *Store) Insert(r *Run, prompt string) error {
	return s.write(func(tx *sql.Tx) error {
		if err := refuseSecondRetry(tx, r); err != nil {
			return err
		}
		if err := openTask(tx, r); err != nil {
			return err
		}
		return s.insert(tx, r, prompt)
	})
}

// refuseSecondRetry keeps two commands at once from restarting the same job.
func refuseSecondRetry(tx *sql.Tx, r *Run) error {
	if r.State.RetryOf == "" {
		return nil
	}
	var retried bool
	err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM runs WHERE task = ? AND json_extract(state, '$.retry_of') = ?)`, r.Task, r.State.RetryOf).Scan(&retried)
	if retried {
		return fmt.Errorf("%s has just been retried by another command", r.State.RetryOf)
	}
	return err
}

// Save stores changes to a run, except to its status. Only the holder of the run's
// lock may call it.
func (s *Store) Save(r *Run) error {
	return s.write(func(tx *sql.Tx) error { return save(tx, r, r.Status) })
}

// SetStatus is Save for a run that goes on with another status.
func (s *Store) SetStatus(r *Run, status Status) error {
	err := s.write(func(tx *sql.Tx) error { return changeStatus(tx, r, status) })
	if err == nil && r.Pending != nil {
		s.Announce(r, Asks)
	}
	return err
}

// An Ending is how a run ended. Its result is kept for searching.
type Ending struct {
	Status Status
	Result string
}

// End stores a run that has ended.
func (s *Store) End(r *Run, ending Ending) error {
	err := s.write(func(tx *sql.Tx) error {
		if err := end(tx, r, ending); err != nil {
			return err
		}
		return closeIfDone(tx, r)
	})
	switch {
	case err != nil:
	case r.State.Opened && r.Status == Success: // its agent has only just begun
	case r.Landed != nil:
		s.Announce(r, Landed, Ended)
	default:
		s.Announce(r, Ended)
	}
	return err
}

// Continue ends one attempt and adds the next in one step, so that a job always
// has a run in progress until it is over. It stores the job's counters with them.
func (s *Store) Continue(job Job, ended *Run, ending Ending, next *Run) error {
	return s.write(func(tx *sql.Tx) error {
		if err := saveJob(tx, job); err != nil {
			return err
		}
		if err := end(tx, ended, ending); err != nil {
			return err
		}
		return s.insert(tx, next, job.Prompt)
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
		_, err := tx.Exec(`
			DELETE FROM texts WHERE n IN (SELECT n FROM runs WHERE task = ?1);
			DELETE FROM jobs WHERE id IN (SELECT id FROM runs WHERE task = ?1);
			DELETE FROM status_changes WHERE run IN (SELECT id FROM runs WHERE task = ?1);
			DELETE FROM open_tasks WHERE task = ?1;
			DELETE FROM runs WHERE task = ?1`, task)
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
	status := cmp.Or(r.Status, Queued)
	r.Status = "" // as in the row
	return changeStatus(tx, r, status)
}

// changeStatus is the only place where a run's status changes. It stores the run,
// and records the change in the same transaction.
func changeStatus(tx *sql.Tx, r *Run, status Status) error {
	previous := r.Status
	r.Status = status
	if err := save(tx, r, previous); err != nil {
		return err
	}
	at := time.Now()
	if r.Ended() {
		at = *r.EndedAt
	}
	_, err := tx.Exec(`INSERT INTO status_changes (run, status, at_ms) VALUES (?, ?, ?)`, r.ID, status, at.UnixMilli())
	return err
}

// save updates the row of a run, which must still have the status storedStatus.
func save(tx *sql.Tx, r *Run, storedStatus Status) error {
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
	busy := r.Host == "" && (r.Status == Running || r.Status == Waiting && r.Pending != nil)
	updated, err := tx.Exec(`UPDATE runs SET session_id = ?, cwd = ?, status = ?, busy = ?, ended_ms = ?, run = ?, state = ? WHERE id = ? AND status = ?`,
		r.SessionID, r.listedIn(), r.Status, busy, ended, string(run), string(state), r.ID, storedStatus)
	if err != nil {
		return err
	}
	if rows, _ := updated.RowsAffected(); rows != 1 {
		return fmt.Errorf("run %s is not stored as %s", r.ID, storedStatus)
	}
	return nil
}

func end(tx *sql.Tx, r *Run, ending Ending) error {
	if err := saveResult(tx, r, ending.Result); err != nil {
		return err
	}
	return changeStatus(tx, r, ending.Status)
}

func saveResult(tx *sql.Tx, r *Run, result string) error {
	_, err := tx.Exec(`UPDATE texts SET result = ? WHERE n = (SELECT n FROM runs WHERE id = ?)`, result, r.ID)
	return err
}
