package store

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"modernc.org/sqlite"

	"handoff/internal/plumbing/paths"
)

// ErrNoRun reports that a selector matched nothing.
var ErrNoRun = errors.New("no such run")

// Find returns the run that a selector names: its id, or its number of the day,
// which names the newest run that has it. An empty selector names the newest run that
// is not another's review.
func (s *Store) Find(selector string) (*Run, error) {
	where, args := "id = ?", []any{selector}
	if number, err := strconv.ParseUint(selector, 10, 31); err == nil {
		where, args = "number = ?", []any{number}
	} else if selector == "" {
		where, args = "json_extract(run, '$.review_of') IS NULL", nil
	}
	r, err := s.newest(where, args...)
	switch {
	case errors.Is(err, ErrNoRun) && selector == "":
		return nil, fmt.Errorf("%w: the history is empty\nStart one with `handoff run`.", err)
	case errors.Is(err, ErrNoRun):
		return nil, fmt.Errorf("%w: %q\nSee `handoff list`.", err, selector)
	}
	return r, err
}

// InSession returns the newest run that worked in a session or took it over.
func (s *Store) InSession(id string) (*Run, error) {
	return s.newest("?1 != '' AND (session_id = ?1 OR origin != '' AND origin = ?1)", id)
}

// Task returns the runs of a task in the order in which they took their turns.
func (s *Store) Task(id string) (Task, error) {
	return s.runs(s.db, "task = ? ORDER BY place, n", id)
}

// Delegated returns the runs that a task's agents dispatched, and its side tasks.
func (s *Store) Delegated(task string) ([]*Run, error) {
	return s.runs(s.db, `n IN (
		SELECT child.n FROM runs own, runs child WHERE own.task = ?1 AND child.parent != '' AND child.parent = own.id UNION
		SELECT side.n FROM runs own, runs side WHERE own.task = ?1 AND side.beside != '' AND side.beside = own.id) ORDER BY n`, task)
}

// Attempts returns the runs of r's job, in order.
func (s *Store) Attempts(r *Run) (Task, error) {
	return s.runs(s.db, "task = ? AND place = (SELECT place FROM runs WHERE id = ?) ORDER BY n", r.Task, r.ID)
}

// Live returns the runs that have not ended.
func (s *Store) Live() ([]*Run, error) {
	return s.runs(s.db, "ended_ms IS NULL ORDER BY n")
}

// Asking returns the runs that wait for the person.
func (s *Store) Asking() ([]*Run, error) {
	return s.runs(s.db, "ended_ms IS NULL AND status = 'waiting' AND busy")
}

// Since returns the runs that had not ended by t, but for those still queued.
func (s *Store) Since(t time.Time) ([]*Run, error) {
	return s.runs(s.db, "ended_ms IS NULL AND status != 'queued' OR ended_ms >= ?", t.UnixMilli())
}

// IdleTasks returns the tasks whose every run ended before t.
func (s *Store) IdleTasks(t time.Time) ([]string, error) {
	return collect(s, s.db, scanOne[string],
		`SELECT task FROM runs GROUP BY task HAVING count(ended_ms) = count(*) AND max(ended_ms) < ? ORDER BY min(n)`, t.UnixMilli())
}

// A Filter narrows a list. Its zero value matches every run.
type Filter struct {
	Status  Status
	Backend string
	Dir     string   // the run's folder is this one or lies inside it
	IDs     []string // the run has one of these, unless it is nil
	Before  string   // the run is older than the one with this id, for paging
	Limit   int
}

// registerPathKey makes paths.Key the SQL function path_key, for later connections. SQLite's
// own functions change the case of ASCII letters only.
var registerPathKey = sync.OnceFunc(func() {
	sqlite.MustRegisterDeterministicScalarFunction("path_key", 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		path, _ := args[0].(string)
		return paths.Key(path), nil
	})
})

// List returns the runs that match, newest first.
func (s *Store) List(f Filter) ([]*Run, error) {
	where, args := []string{"true"}, []any{}
	match := func(condition string, values ...any) {
		where, args = append(where, condition), append(args, values...)
	}
	if f.Status != "" {
		match("status = ?", f.Status)
	}
	if f.Backend != "" {
		match("backend = ?", f.Backend)
	}
	if paths.IsWindows(f.Dir) {
		match("instr(path_key(cwd), ?) = 1", paths.Key(f.Dir))
	} else if f.Dir != "" {
		const slash = string(filepath.Separator)
		match("instr(cwd || ?, ?) = 1", slash, strings.TrimSuffix(f.Dir, slash)+slash)
	}
	if f.IDs != nil {
		ids, _ := json.Marshal(f.IDs) // strings always encode
		match("id IN (SELECT value FROM json_each(?))", string(ids))
	}
	if f.Before != "" {
		match("n < (SELECT n FROM runs WHERE id = ?)", f.Before)
	}
	return s.runs(s.db, strings.Join(where, " AND ")+" ORDER BY n DESC LIMIT ?", append(args, cmp.Or(f.Limit, -1))...)
}

func (s *Store) newest(where string, args ...any) (*Run, error) {
	runs, err := s.runs(s.db, where+" ORDER BY n DESC LIMIT 1", args...)
	if err != nil || len(runs) == 0 {
		return nil, cmp.Or(err, ErrNoRun)
	}
	return runs[0], nil
}

// A querier is the database or a transaction.
type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

func (s *Store) runs(q querier, where string, args ...any) ([]*Run, error) {
	return collect(s, q, func(rows *sql.Rows) (*Run, error) {
		var run, state sql.RawBytes
		if err := rows.Scan(&run, &state); err != nil {
			return nil, err
		}
		r := new(Run)
		if err := errors.Join(json.Unmarshal(run, r), json.Unmarshal(state, &r.State)); err != nil {
			return nil, s.damaged(err)
		}
		s.complete(r)
		r.labelCost()
		return r, nil
	}, "SELECT run, state FROM runs WHERE "+where, args...)
}

// complete sets what follows from the rest of a run. Paths are derived anew on
// every read, so that a home can be moved.
func (s *Store) complete(r *Run) {
	r.PromptPath, r.ResultPath, r.LogPath = s.Home.Prompt(r.ID), s.Home.Result(r.ID), s.Home.Log(r.ID, r.UUID)
	r.ChangedFiles = append([]string{}, r.ChangedFiles...)
	r.Denied = append([]string{}, r.Denied...)
}

// collect returns what scan makes of each row of a query; never nil.
func collect[T any](s *Store, q querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.Query(query, args...)
	if err != nil {
		return nil, s.explain(err)
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, s.explain(err)
		}
		all = append(all, one)
	}
	return all, s.explain(rows.Err())
}

func scanOne[T any](rows *sql.Rows) (T, error) {
	var value T
	err := rows.Scan(&value)
	return value, err
}
