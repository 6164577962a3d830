package store

import "database/sql"

// An OpenTask is a task that the person may not be finished with. Every new run opens
// its task, so that these can be listed without reading the whole history.
type OpenTask struct {
	Task
	Summary []byte // what SaveSummary last stored
}

// OpenTasks returns the open tasks, in the order of their first runs.
func (s *Store) OpenTasks() ([]OpenTask, error) {
	runs, err := s.runs(s.db, "task IN (SELECT task FROM open_tasks) ORDER BY place, n")
	if err != nil {
		return nil, err
	}
	var tasks []OpenTask
	index := map[string]int{}
	for _, r := range runs {
		if _, seen := index[r.Task]; !seen {
			index[r.Task], tasks = len(tasks), append(tasks, OpenTask{})
		}
		tasks[index[r.Task]].Task = append(tasks[index[r.Task]].Task, r)
	}
	_, err = collect(s, s.db, func(rows *sql.Rows) (id string, err error) {
		var summary []byte
		err = rows.Scan(&id, &summary)
		if i, ok := index[id]; ok {
			tasks[i].Summary = summary
		}
		return id, err
	}, "SELECT task, summary FROM open_tasks")
	return tasks, err
}

// SaveSummary stores what was costly to find out about an open task.
func (s *Store) SaveSummary(task string, summary []byte) error {
	_, err := s.db.Exec(`UPDATE open_tasks SET summary = ? WHERE task = ?`, string(summary), task)
	return s.explain(err)
}

// CloseTask takes a task off the open ones, unless it has got another run since t was read.
func (s *Store) CloseTask(t Task) error {
	_, err := s.db.Exec(`DELETE FROM open_tasks WHERE task = ?1 AND (SELECT count(*) FROM runs WHERE task = ?1) = ?2`, t.ID(), len(t))
	return s.explain(err)
}

// openTask is called for a new run. A review is a step of another task, and never open.
func openTask(tx *sql.Tx, r *Run) error {
	if r.ReviewOf != "" {
		return nil
	}
	_, err := tx.Exec(`INSERT OR IGNORE INTO open_tasks (task) VALUES (?)`, r.Task)
	return err
}

// closeIfDone closes a task whose only job has succeeded in the user's own files. That is
// the common case; any other is decided by whoever lists the open tasks.
func closeIfDone(tx *sql.Tx, r *Run) error {
	if r.Status != Success || r.Worktree != "" || r.State.Opened {
		return nil
	}
	_, err := tx.Exec(`DELETE FROM open_tasks WHERE task = ?1 AND NOT EXISTS (
		SELECT 1 FROM runs WHERE task = ?1 AND id != ?2 AND status != 'success' AND json_extract(run, '$.continued_by') IS NULL)`, r.Task, r.ID)
	return err
}
