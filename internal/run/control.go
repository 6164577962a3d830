package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"handoff/internal/event"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/proc"
	"handoff/internal/store"
)

// Another process sends a supervisor a message by writing one of these files in
// the job's live folder, and then wakes it with a signal.
const (
	cancelFile  = "cancel"
	abandonFile = "abandon"
	answerFile  = "answer-" // followed by the request's id
)

// Cancel asks the supervisor of a run to stop its job. It does not wait.
func Cancel(st *store.Store, r *store.Run) error { return tellSupervisor(st, r, cancelFile) }

// Abandon asks the supervisor of a cancelled run to end it without its host. It does not wait.
func Abandon(st *store.Store, r *store.Run) error { return tellSupervisor(st, r, abandonFile) }

// AbandonRequested reports whether Abandon has been called for the lock's job.
func (l *Lock) AbandonRequested() bool { return atomicfile.Exists(filepath.Join(l.Dir, abandonFile)) }

func tellSupervisor(st *store.Store, r *store.Run, file string) error {
	err := os.WriteFile(filepath.Join(st.Home.Live(r.First()), file), nil, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	proc.Wake(r.State.Supervisor)
	return err
}

// CancelRequested reports whether Cancel has been called for the lock's job.
func (l *Lock) CancelRequested() bool { return cancelRequested(l.Dir) }

func cancelRequested(liveDir string) bool {
	return atomicfile.Exists(filepath.Join(liveDir, cancelFile))
}

// Decide answers the request that a run waits on. Of two answers, the first counts.
func Decide(st *store.Store, r *store.Run, answer event.Answer) error {
	if r.Pending == nil {
		return fmt.Errorf("%s is not waiting for an answer: it is %s", r.ID, r.Status)
	}
	data, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	err = atomicfile.Create(filepath.Join(st.Home.Live(r.First()), answerFile+r.Pending.ID), data)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("the request of %s has already been answered", r.ID)
	}
	proc.Wake(r.State.Supervisor)
	return err
}

// ReadAnswer returns what Decide answered to a request, or fs.ErrNotExist.
func (l *Lock) ReadAnswer(request string) (answer event.Answer, err error) {
	data, err := os.ReadFile(filepath.Join(l.Dir, answerFile+request))
	if err != nil {
		return answer, err
	}
	err = json.Unmarshal(data, &answer)
	return answer, err
}

// WakeNext wakes the queued runs of a backend that may now start. They also check
// at intervals, so a failure here only delays them.
func WakeNext(st *store.Store, backend string) {
	next, _ := st.NextInLine(backend)
	for _, r := range next {
		proc.Wake(r.State.Supervisor)
	}
}
