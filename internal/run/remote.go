package run

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"time"

	"handoff/internal/plumbing/proc"
	"handoff/internal/store"
)

// A run that has been sent to a host goes on when its supervisor here dies. So whoever
// finds it abandoned starts another supervisor, instead of ending it.

// These are the hidden command that is a supervisor, and its flag that names a run to watch again.
const (
	SuperviseCommand = "supervise"
	WatchFlag        = "watch"
)

// catchUpTimeout is how long a command waits for the news from a host that it has reconnected to.
const catchUpTimeout = 2 * time.Second

// watchAgain starts a supervisor for r, and returns once that holds the job's lock.
func watchAgain(st *store.Store, r *store.Run) error {
	cmd, err := proc.Self(string(st.Home), SuperviseCommand, "--"+WatchFlag, r.ID)
	if err != nil {
		return err
	}
	stderr, err := OpenStderr(st.Home.Stderr(r.First()))
	if err != nil {
		return err
	}
	defer stderr.Close()
	cmd.Stderr = stderr
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() { go cmd.Wait() }() //nolint:errcheck // only to leave no zombie
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		return fmt.Errorf("%s goes on on host %s, but cannot be watched\nSee %s.", r.ID, r.Host, stderr.Name())
	}
	current, err := st.Find(r.ID)
	if err == nil {
		*r = *current
	}
	return err
}

// catchUp has the supervisors of runs whose host is away try again now. It waits a moment
// for those that have only just been restarted.
func catchUp(st *store.Store, live []*store.Run) {
	isReconnecting := func(r *store.Run) bool { return r.HostError == store.Reconnecting }
	restartedAfter := time.Now().Add(-catchUpTimeout)
	var jobs []string
	for _, r := range live {
		if r.HostError != "" {
			proc.Wake(r.State.Supervisor)
		}
		if isReconnecting(r) && r.State.Remote.RestartedAt.After(restartedAfter) {
			jobs = append(jobs, r.First())
		}
	}
	for deadline := time.Now().Add(catchUpTimeout); jobs != nil && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		live, _ = st.Live() // the command's own query reports an error
		if !slices.ContainsFunc(live, func(r *store.Run) bool { return isReconnecting(r) && slices.Contains(jobs, r.First()) }) {
			return
		}
	}
}

// jobOver returns a channel that is closed when r's job has no supervisor, and will get no other.
func jobOver(ctx context.Context, st *store.Store, r *store.Run) <-chan struct{} {
	if r.Host == "" {
		return Released(st.Home, r.First())
	}
	over := make(chan struct{})
	go func() {
		for await(ctx, Released(st.Home, r.First())) == nil {
			if last, err := Latest(st, r); err != nil || last.Ended() {
				close(over)
				return
			}
			time.Sleep(4 * pollInterval) // the new one may be unable to do more than the last
		}
	}()
	return over
}
