package run

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/store"
)

// pollInterval is how soon a follower sees new output.
const pollInterval = 50 * time.Millisecond

// CommandLinePrefix starts the line of progress that only --verbose shows.
const CommandLinePrefix = "CMD: "

// Find returns the run that a selector names, after ending it if its supervisor has died.
func Find(st *store.Store, selector string) (*store.Run, error) {
	r, err := st.Find(selector)
	if err != nil || r.Ended() {
		return r, err
	}
	// The result file is written just before the run is stored as ended. Whoever has
	// seen the file must not be told that the run is still in progress.
	if r.Lead == "" && atomicfile.Exists(r.ResultPath) && isEnding(st.Home, r.ID) {
		<-Released(st.Home, r.ID)
	}
	return r, EndIfAbandoned(st, r)
}

// Latest returns the newest attempt of r's job, after ending it if its supervisor has died.
func Latest(st *store.Store, r *store.Run) (*store.Run, error) {
	for id := r.ID; ; id = r.ContinuedBy {
		var err error
		if r, err = Find(st, id); err != nil || r.ContinuedBy == "" {
			return r, err
		}
	}
}

// Wait blocks until r's job is over, and returns its last attempt.
func Wait(ctx context.Context, st *store.Store, r *store.Run) (*store.Run, error) {
	if err := await(ctx, jobOver(ctx, st, r)); err != nil {
		return nil, err
	}
	return Latest(st, r)
}

// WatchRequests calls report once for each request with which an attempt of the runs' jobs
// waits for the person, until ctx ends.
func WatchRequests(ctx context.Context, st *store.Store, runs []*store.Run, report func(*store.Run)) {
	jobs, reported := map[string]bool{}, map[string]bool{}
	for _, r := range runs {
		jobs[r.First()] = true
	}
	for tick := time.Tick(4 * pollInterval); ctx.Err() == nil; <-tick {
		waiting, _ := st.Asking() // it is asked again in a moment
		for _, r := range waiting {
			if jobs[r.First()] && r.Pending != nil && !reported[r.Pending.ID] {
				reported[r.Pending.ID] = true
				report(r)
			}
		}
	}
}

// Follow writes r's progress to w from its start until its job is over, and
// returns the last attempt. Only verbose shows the agent's command line.
func Follow(ctx context.Context, st *store.Store, r *store.Run, w io.Writer, verbose bool) (*store.Run, error) {
	err := follow(ctx, st.Home.Progress(r.ID), jobOver(ctx, st, r), func(line string) error {
		_, rest, _ := strings.Cut(line, " ")
		switch isCommand := strings.HasPrefix(rest, CommandLinePrefix); {
		case strings.HasPrefix(line, resultPrefix), isCommand && !verbose:
			return nil
		case isCommand:
			line = rest
		}
		_, err := io.WriteString(w, line)
		return err
	})
	if err != nil {
		return nil, err
	}
	return Latest(st, r)
}

// FollowEvents calls emit with each event of r and of the attempts after it,
// from the start until the job is over, and returns the last attempt.
func FollowEvents(ctx context.Context, st *store.Store, r *store.Run, emit func(*store.Run, event.Event) error) (*store.Run, error) {
	over := jobOver(ctx, st, r)
	for {
		attempt, stop := context.WithCancel(ctx)
		err := follow(ctx, st.Home.Events(r.ID), attemptOver(attempt, st, r.ID, over), func(line string) error {
			var e event.Event
			if jsonl.Decode([]byte(line), &e) != nil {
				return nil //nolint:nilerr // a line that a crash cut short
			}
			return emit(r, e)
		})
		stop()
		if err != nil {
			return nil, err
		}
		if r, err = Find(st, r.ID); err != nil || r.ContinuedBy == "" {
			return r, err
		}
		if r, err = st.Find(r.ContinuedBy); err != nil {
			return nil, err
		}
	}
}

// attemptOver returns a channel that is closed when a run or its job has ended.
func attemptOver(ctx context.Context, st *store.Store, id string, jobOver <-chan struct{}) <-chan struct{} {
	over := make(chan struct{})
	go func() {
		defer close(over)
		for tick := time.Tick(4 * pollInterval); ; {
			select {
			case <-ctx.Done():
				return
			case <-jobOver:
				return
			case <-tick:
				if r, err := st.Find(id); err == nil && r.Ended() {
					return
				}
			}
		}
	}()
	return over
}

// follow calls each with every whole line of a growing file, until over is closed
// and the file has been read to its end.
func follow(ctx context.Context, path string, over <-chan struct{}, each func(line string) error) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return await(ctx, over)
	} else if err != nil {
		return err
	}
	defer f.Close()
	reader, unfinished, tick := bufio.NewReader(f), "", time.Tick(pollInterval)
	for last := false; ; {
		line, err := reader.ReadString('\n')
		unfinished += line
		switch {
		case err == nil:
			if err := each(unfinished); err != nil {
				return err
			}
			unfinished = ""
			continue
		case !errors.Is(err, io.EOF):
			return err
		case last:
			return context.Cause(ctx)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-over:
			last = true
		case <-tick:
		}
	}
}
