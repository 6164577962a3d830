package run

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"handoff/internal/event"
	"handoff/internal/plumbing/proc"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

const supervisorDied = "the run's supervisor died before the run ended"

// Sweep ends every run whose supervisor has died, and removes abandoned live
// folders. Whatever reports on runs calls it first.
func Sweep(st *store.Store) error {
	live, err := st.Live()
	for _, r := range live {
		err = errors.Join(err, EndIfAbandoned(st, r))
	}
	catchUp(st, live)
	entries, _ := os.ReadDir(st.Home.Live(""))
	for _, entry := range entries {
		// A new folder's owner may be about to lock it.
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Minute && !isLocked(st.Home, entry.Name()) {
			os.RemoveAll(st.Home.Live(entry.Name()))
		}
	}
	return err
}

// EndIfAbandoned ends r as crashed if its supervisor has died, and brings *r up to date. A run
// that is on a host gets a new supervisor instead, unless the last one had a fault of its own.
func EndIfAbandoned(st *store.Store, r *store.Run) error {
	if r.Ended() || isLocked(st.Home, r.First()) {
		return nil
	}
	// Several may notice at once, and the run may have ended since it was read.
	lock := flock.New(st.Home.Join("runs", "reap.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	current, err := st.Find(r.ID)
	if err != nil {
		return err
	}
	*r = *current
	if r.Ended() || r.IsOnHost() && isLocked(st.Home, r.First()) {
		return nil
	}
	if r.IsOnHost() && !hasStderr(st, r) {
		return watchAgain(st, r)
	}

	// This takes no context: stopping halfway would leave the work to the next command.
	proc.Stop(r.State.Agent, Mark(r), 2*time.Second)
	r.State.Stopped = !cancelRequested(st.Home.Live(r.First()))
	os.RemoveAll(st.Home.Live(r.First()))
	if answer, landed := findLanding(st, r); landed {
		r.State.Stopped = false
		return Finish(st, r, answer, nil)
	}
	if !r.State.Began.IsZero() && r.State.After.IsZero() {
		r.State.After, _ = Snapshot(context.Background(), st, r) // without it, changes are unknown
	}
	failure := &event.Failure{Kind: event.Crashed, Message: supervisorDied}
	if hasStderr(st, r) {
		failure.Message += ". Its errors are in " + st.Home.Stderr(r.First())
	}
	if written, err := os.ReadFile(r.ResultPath); err == nil && !strings.Contains(string(written), supervisorDied) {
		failure.Message += ". It had written this result:\n\n" + string(written)
	}
	return Finish(st, r, "", failure)
}

// findLanding reports whether r's supervisor had landed its work when it died. If so, it
// records that in r and returns the agent's answer.
func findLanding(st *store.Store, r *store.Run) (answer string, landed bool) {
	job, _ := st.Job(r) // what cannot be read is not known to have landed
	t, _ := st.Task(r.Task)
	if job == nil || !job.Policy.Land || job.Answer == nil || r.State.Began.IsZero() {
		return "", false
	}
	if w := t.LastWorktree(); r.Landed == nil && w != nil && w.ClosedBy() == workspace.Landed {
		// Opening it finishes its removal.
		if c, err := w.Open(context.Background(), st.Home.Objects(r.Task)); err == nil {
			r.Landed = c.LastLanded()
			c.Unlock()
		}
	}
	return *job.Answer, r.Landed != nil
}

// hasStderr reports whether r's supervisor wrote to its standard error.
func hasStderr(st *store.Store, r *store.Run) bool {
	info, err := os.Stat(st.Home.Stderr(r.First()))
	return err == nil && info.Size() > 0
}
