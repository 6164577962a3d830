package store

import "database/sql"

// migrations holds the step from each schema version to the next. A released
// step never changes.
var migrations = []func(*Store, *sql.Tx) error{
	(*Store).createSchema,
	(*Store).indexDelegated,
	(*Store).indexQueue,
	(*Store).addJobs,
	(*Store).addOpenTasks,
}

const schema = `
CREATE TABLE runs (
	n          INTEGER PRIMARY KEY AUTOINCREMENT, -- the order of dispatch
	id         TEXT NOT NULL UNIQUE,
	place      INTEGER NOT NULL, -- in the queue: n, or the first attempt's
	task       TEXT NOT NULL,
	parent     TEXT NOT NULL,
	number     INTEGER NOT NULL,
	backend    TEXT NOT NULL,
	session_id TEXT NOT NULL,
	origin     TEXT NOT NULL,    -- the outside session that the task came from
	cwd        TEXT NOT NULL,
	status     TEXT NOT NULL,
	busy       INTEGER NOT NULL, -- whether it counts against max_parallel
	started_ms INTEGER NOT NULL,
	ended_ms   INTEGER,
	run        TEXT NOT NULL,    -- Run as JSON; the columns above index it
	state      TEXT NOT NULL     -- State as JSON
);
CREATE INDEX runs_by_task    ON runs (task);
CREATE INDEX runs_by_number  ON runs (number);
CREATE INDEX runs_by_session ON runs (session_id);
CREATE INDEX runs_by_origin  ON runs (origin) WHERE origin != '';
CREATE INDEX runs_by_end     ON runs (ended_ms);
CREATE TABLE texts (n INTEGER PRIMARY KEY, prompt TEXT NOT NULL, result TEXT NOT NULL DEFAULT '');
CREATE TABLE counters (day TEXT PRIMARY KEY, last INTEGER NOT NULL); -- day is MMDD
CREATE TABLE reservations (id TEXT PRIMARY KEY, backend TEXT NOT NULL);
CREATE TABLE resets (quota TEXT PRIMARY KEY, at_ms INTEGER NOT NULL);
`

func (s *Store) createSchema(tx *sql.Tx) error {
	_, err := tx.Exec(schema)
	return err
}

func (s *Store) indexDelegated(tx *sql.Tx) error {
	_, err := tx.Exec(`
		ALTER TABLE runs ADD COLUMN beside TEXT NOT NULL DEFAULT '';
		CREATE INDEX runs_by_parent ON runs (parent) WHERE parent != '';
		CREATE INDEX runs_by_beside ON runs (beside) WHERE beside != ''`)
	return err
}

func (s *Store) indexQueue(tx *sql.Tx) error {
	_, err := tx.Exec(`CREATE INDEX runs_by_place ON runs (backend, status, ended_ms, place) WHERE ended_ms IS NULL`)
	return err
}

func (s *Store) addJobs(tx *sql.Tx) error {
	_, err := tx.Exec(`
		CREATE TABLE jobs (
			id        TEXT PRIMARY KEY, -- of its first run
			stored_ms INTEGER NOT NULL,
			job       TEXT NOT NULL     -- Job as JSON
		);
		CREATE TABLE status_changes (
			n      INTEGER PRIMARY KEY AUTOINCREMENT, -- the order in which they happened
			run    TEXT NOT NULL,
			status TEXT NOT NULL,
			at_ms  INTEGER NOT NULL
		);
		CREATE INDEX status_changes_by_run ON status_changes (run)`)
	return err
}

func (s *Store) addOpenTasks(tx *sql.Tx) error {
	_, err := tx.Exec(`
		CREATE TABLE open_tasks (task TEXT PRIMARY KEY, summary TEXT NOT NULL DEFAULT '');
		INSERT INTO open_tasks (task) SELECT DISTINCT task FROM runs
			WHERE ended_ms IS NULL OR json_extract(state, '$.worktree') IS NOT NULL OR status = 'error'`)
	return err
}
