package run

import (
	"time"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/store"
)

// Record stores a run that has no supervisor, because its agent works in the harness's own
// interface. The run ends at once, with result. What happens in the interface is read
// later, from the session's transcript.
func Record(st *store.Store, r *store.Run, prompt, result string) error {
	lock, err := Acquire(st.Home, r.ID)
	if err != nil {
		return err
	}
	defer lock.Release()
	files := map[string]string{st.Home.Prompt(r.ID): prompt, st.Home.Events(r.ID): "", st.Home.Log(r.ID, r.UUID): ""}
	for path, content := range files {
		if err := atomicfile.Write(path, []byte(content)); err != nil {
			return err
		}
	}
	r.Status, r.StartedAt = store.Running, time.Now()
	r.State.Began, r.State.Opened = r.StartedAt, true
	if err := st.Insert(r, prompt); err != nil {
		return err
	}
	return Finish(st, r, result, nil)
}

// RecordFailure changes a run that Record stored into one that failed with cause.
func RecordFailure(st *store.Store, r *store.Run, cause error) error {
	r.Takeover, r.State.AnswerBytes = store.Failed, 0
	return Finish(st, r, "", cause)
}

// IsOpen reports whether a task's last run opened an interface that is still running. Its
// process holds the live folder that is named after the run's UUID.
func IsOpen(dir home.Dir, t store.Task) bool {
	return len(t) > 0 && t.Last().State.Opened && isLocked(dir, t.Last().UUID)
}

// CheckClosed refuses a task whose agent may still be at work in its own interface.
func CheckClosed(dir home.Dir, t store.Task) error {
	if IsOpen(dir, t) {
		return refusal.Errorf("task %s is still open in %s's own interface\nClose that first.", t.ID(), t.Last().Backend)
	}
	return nil
}
