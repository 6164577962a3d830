package store

import (
	"database/sql"
	"time"
)

const (
	// myPlace is the place in the queue of the run whose id is the first argument.
	myPlace = `(SELECT place FROM runs WHERE id = ?1)`
	// nextInLine matches queued runs that only max_parallel holds back.
	nextInLine = `ended_ms IS NULL AND status = 'queued' AND json_extract(run, '$.waiting_for') IS NULL AND json_extract(run, '$.host') IS NULL AND NOT EXISTS (
		SELECT 1 FROM runs AS earlier WHERE earlier.task = runs.task AND earlier.ended_ms IS NULL AND earlier.place < runs.place)`
)

// Admit makes a queued run running if its turn has come. Otherwise it returns
// the runs that it waits for. A task's runs take turns, and at most limit runs
// of a backend work at once, in the order of dispatch; zero is no limit.
func (s *Store) Admit(r *Run, limit int) (ahead []*Run, err error) {
	// Every waiting run asks now and then, and a long queue must not keep the write lock busy.
	if ahead, err = s.ahead(s.db, r, limit); err != nil || len(ahead) > 0 {
		return ahead, err
	}
	err = s.write(func(tx *sql.Tx) error {
		if ahead, err = s.ahead(tx, r, limit); err != nil || len(ahead) > 0 {
			return err
		}
		return changeStatus(tx, r, Running)
	})
	return ahead, err
}

func (s *Store) ahead(q querier, r *Run, limit int) ([]*Run, error) {
	ahead, err := s.runs(q, `task = ?2 AND ended_ms IS NULL AND place < `+myPlace+` ORDER BY place DESC LIMIT 1`, r.ID, r.Task)
	if err != nil || len(ahead) > 0 || limit == 0 {
		return ahead, err
	}
	busy := `ended_ms IS NULL AND busy AND backend = ?`
	if r.Parent == "" {
		ahead, err = s.runs(q, nextInLine+` AND backend = ?2 AND place < `+myPlace+` ORDER BY place DESC LIMIT 1`, r.ID, r.Backend)
		if err != nil || len(ahead) > 0 {
			return ahead, err
		}
	} else {
		// An agent waits for what it dispatched, so it does not count against the limit.
		// Otherwise neither would ever end.
		busy += ` AND id NOT IN (SELECT parent FROM runs WHERE ended_ms IS NULL)`
	}
	if ahead, err = s.runs(q, busy, r.Backend); len(ahead) < limit {
		return nil, err
	}
	return ahead, err
}

// NextInLine returns the queued runs that may be able to start after a run of
// backend has started or ended.
func (s *Store) NextInLine(backend string) ([]*Run, error) {
	return s.runs(s.db, nextInLine+` AND backend = ? ORDER BY parent = '', place LIMIT 2`, backend)
}

// SetReset remembers when a spent quota resets. The zero time forgets it.
func (s *Store) SetReset(quota string, at time.Time) error {
	_, err := s.db.Exec(`INSERT OR REPLACE INTO resets VALUES (?, ?)`, quota, at.UnixMilli())
	return s.explain(err)
}

// Reset returns when a quota resets, or the zero time if it is not known to be spent.
func (s *Store) Reset(quota string) (time.Time, error) {
	times, err := collect(s, s.db, scanOne[int64], `SELECT at_ms FROM resets WHERE quota = ? AND at_ms > ?`, quota, time.Now().UnixMilli())
	if len(times) == 0 {
		return time.Time{}, err
	}
	return time.UnixMilli(times[0]), err
}

// A Limit is a quota that is spent.
type Limit struct {
	Quota string    `json:"quota"` // a backend's name, with its account after a slash unless that is the default
	Until time.Time `json:"until"`
}

// Limits returns the quotas that are known to be spent, the first to reset first.
func (s *Store) Limits() ([]Limit, error) {
	return collect(s, s.db, func(rows *sql.Rows) (l Limit, err error) {
		var at int64
		err = rows.Scan(&l.Quota, &at)
		l.Until = time.UnixMilli(at)
		return l, err
	}, `SELECT quota, at_ms FROM resets WHERE at_ms > ? ORDER BY at_ms`, time.Now().UnixMilli())
}
