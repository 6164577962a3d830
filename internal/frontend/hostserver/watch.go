package hostserver

import (
	"context"
	"os"
	"reflect"
	"time"

	"handoff/internal/host"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
)

const (
	// pollInterval is how soon the sender hears of a change.
	pollInterval = 100 * time.Millisecond
	// batchSize is about the most that one update holds of a file.
	batchSize = text.MB
)

// watch sends a job's updates from a cursor on, and returns its ending.
func watch(ctx context.Context, s *service.Service, from host.Cursor, peer *jsonrpc.Peer) (host.Ending, error) {
	st, r, err := s.Runs().Find(from.Run)
	if err != nil {
		return host.Ending{}, err
	}
	w := &watcher{store: st, peer: peer, id: r.ID, events: run.NewTail(st.Home.Events(r.ID), from.Events), progress: run.NewTail(st.Home.Progress(r.First()), from.Progress)}
	over, tick := run.Released(st.Home, r.First()), time.Tick(pollInterval)
	for {
		if r, err = w.sendChanges(); err != nil {
			return host.Ending{}, err
		}
		if r.Ended() {
			return ending(st, r)
		}
		select {
		case <-ctx.Done():
			return host.Ending{}, context.Cause(ctx)
		case <-over:
			over = nil
		case <-tick:
		}
	}
}

type watcher struct {
	store            *store.Store
	peer             *jsonrpc.Peer
	id               string     // of the attempt that the sender has come to
	sent             *store.Run // what it was last told of that
	events, progress *run.Tail
}

func (w *watcher) send(u host.Update) error { return w.peer.Notify(host.Changed, host.Encode(u)) }

// sendChanges sends all that is new, and returns the job's latest attempt.
func (w *watcher) sendChanges() (*store.Run, error) {
	// Progress is read first and sent last, so that the sender knows each run that it names.
	progress, err := w.progress.Read(batchSize)
	if err != nil {
		return nil, err
	}
	r, err := w.sendAttempts()
	for err == nil {
		if progress = run.WithoutResultLine(progress); len(progress) > 0 {
			_, offset := time.Now().Zone()
			err = w.send(host.Update{Progress: progress, ZoneOffset: offset})
		}
		if err != nil || !r.Ended() {
			break
		}
		if progress, err = w.progress.Read(batchSize); len(progress) == 0 {
			break
		}
	}
	return r, err
}

// sendAttempts sends the events and the state of each attempt, up to the latest.
func (w *watcher) sendAttempts() (*store.Run, error) {
	for {
		r, err := run.Find(w.store, w.id)
		if err != nil {
			return nil, err
		}
		if err := w.sendEvents(); err != nil {
			return nil, err
		}
		if reflect.DeepEqual(r, w.sent) {
			return r, nil
		}
		u := host.Update{Run: r, Began: !r.State.Began.IsZero()}
		if r.ContinuedBy == "" {
			w.sent = r
			return r, w.send(u)
		}
		if u.Next, err = w.store.Find(r.ContinuedBy); err != nil {
			return nil, err
		}
		prompt, _ := os.ReadFile(u.Next.PromptPath) // it is only shown
		u.NextPrompt = string(prompt)
		if err := w.send(u); err != nil {
			return nil, err
		}
		w.id, w.events = u.Next.ID, run.NewTail(w.store.Home.Events(u.Next.ID), 0)
	}
}

func (w *watcher) sendEvents() error {
	for {
		lines, err := w.events.Read(batchSize)
		if err != nil || len(lines) == 0 {
			return err
		}
		if err := w.send(host.Update{Events: lines}); err != nil {
			return err
		}
	}
}

func ending(st *store.Store, last *store.Run) (e host.Ending, err error) {
	e.Status, e.Stopped = last.Status, last.State.Stopped
	if e.Answer, e.Failure, err = run.ReadResult(last); err != nil {
		return e, err
	}
	job, err := st.Job(last)
	if job != nil && job.Feedback != nil && !job.Feedback.MergeFirst {
		e.Feedback = job.Feedback.Text
	}
	return e, err
}
