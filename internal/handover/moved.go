package handover

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
)

// When a task's work goes on in one session, each of its other sessions gets a small file.
// A prompt hook needs only one stat to see that its session has none.

const markVersion = 1

// A mark says that a session may have missed what happened in a task after a time.
type mark struct {
	Version int       `json:"version"`
	Task    string    `json:"task"`
	Since   time.Time `json:"since"`
}

func markDir(dir home.Dir) string { return dir.Join("moved") }

func markPath(dir home.Dir, session string) string {
	return filepath.Join(markDir(dir), fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(session))))
}

// readMark returns the zero mark if the file is missing or damaged.
func readMark(path string) mark {
	data, _ := text.ReadBytes(path, text.MB)
	return jsonl.As[mark](data)
}

func writeMark(dir home.Dir, session, task string, since time.Time) error {
	data, err := jsonl.Encode(mark{markVersion, task, since})
	if err != nil {
		return err
	}
	return atomicfile.Write(markPath(dir, session), data)
}

// MarkMoved records that a task's sessions do not see what its last run does. That includes
// the session which the run resumes, because the run may have to work in a fork of it.
func MarkMoved(s *service.Service, t store.Task) {
	if err := markSessions(s.Home, t, t.Last().StartedAt, ""); err != nil {
		s.Warnf("the task's earlier sessions will not be told of this run: %v", err)
	}
}

// markSessions marks all of a task's sessions but one. An earlier mark is kept.
func markSessions(dir home.Dir, t store.Task, since time.Time, except string) (err error) {
	sessions := map[string]bool{}
	for _, r := range t {
		sessions[r.SessionID] = true
		for _, origin := range r.Origins() {
			sessions[origin.Session] = true
		}
	}
	for id := range sessions {
		if id != "" && id != except && readMark(markPath(dir, id)).Task != t.ID() {
			err = errors.Join(err, writeMark(dir, id, t.ID(), since))
		}
	}
	return err
}

// MayHaveMoved reports whether FindMove can find anything for a session. It costs one stat.
func MayHaveMoved(dir home.Dir, session string) bool {
	return atomicfile.Exists(markPath(dir, session))
}

// PruneMarks removes the marks of tasks that are gone.
func PruneMarks(s *service.Service) (err error) {
	entries, _ := os.ReadDir(markDir(s.Home)) // there may be none
	for _, entry := range entries {
		path := filepath.Join(markDir(s.Home), entry.Name())
		m := readMark(path)
		if t, findErr := s.Runs().TaskOfRun(m.Task); m.Version == markVersion && t == nil && findErr == nil {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

// A Move is a task as one of its sessions sees it, after the work went on in another.
type Move struct {
	Task store.Task
	// Working is the run whose agent is still at work, or whose interface is still open. It
	// is nil if there is none.
	Working *store.Run

	session       string
	since, readAt time.Time
}

// FindMove returns the move that a session has not been told of, or nil.
func FindMove(s *service.Service, session string) (*Move, error) {
	path, now := markPath(s.Home, session), time.Now()
	found := readMark(path)
	if found.Version > markVersion {
		return nil, fmt.Errorf("%s was written by a newer handoff", path)
	}
	t, err := s.Runs().TaskOfRun(found.Task)
	if err != nil {
		return nil, err
	}
	if t == nil {
		os.Remove(path) // if it stays, the next prompt only looks again
		return nil, nil
	}
	m := &Move{Task: t, session: session, since: found.Since, readAt: now}
	briefed := t.Newest(func(r *store.Run) bool { return r.SessionID == session && r.Takeover != store.Failed })
	if briefed != nil && briefed.State.Began.After(m.since) {
		m.since = briefed.State.Began
	}
	m.Working = t.Newest(func(r *store.Run) bool {
		return r.SessionID != session && (!r.Ended() || r == t.Last() && run.IsOpen(s.Home, t))
	})
	return m, nil
}

// MarkTold records that the session knows what has happened so far, and goes on working. The
// task's other sessions are now the ones that miss something.
func (m *Move) MarkTold(s *service.Service) error {
	err := markSessions(s.Home, m.Task, m.readAt, m.session)
	if m.Working != nil {
		return errors.Join(err, writeMark(s.Home, m.session, m.Task.ID(), m.readAt))
	}
	return errors.Join(err, os.RemoveAll(markPath(s.Home, m.session)))
}
