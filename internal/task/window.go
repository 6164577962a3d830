package task

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"handoff/internal/access"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/store"
)

const windowVersion = 1

// A Window is a conversation in another program's interface, which shows one task.
// That program names it before it has a task, and finds it again by that name.
type Window struct {
	Door string `json:"-"` // the front door that serves it
	ID   string `json:"-"` // a UUID, or the id of a task that was begun elsewhere

	Version int    `json:"version"`
	Task    string `json:"task"` // empty until its first turn
	// Session is the outside session that its first turn takes over, if any.
	Session string       `json:"session_id,omitempty"`
	Dir     string       `json:"cwd"`
	Access  access.Level `json:"access,omitempty"`
	// Pick is the backend that the person chose for the next message.
	Pick      string    `json:"pick,omitempty"`
	UpdatedAt time.Time `json:"updated_at"`
	// Detail is the front door's own.
	Detail json.RawMessage `json:"detail,omitempty"`
}

func (s *Service) windowFile(door, id string) string { return s.Home.Join("windows", door, id+".json") }

// Window returns a front door's window with an id, or nil if it has none.
func (s *Service) Window(door, id string) (*Window, error) {
	if uuid.Validate(id) != nil && store.Number(id) == 0 || !filepath.IsLocal(id) || filepath.Base(id) != id {
		return nil, nil // no window has such a name
	}
	path := s.windowFile(door, id)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	w := &Window{Door: door, ID: id}
	switch err := json.Unmarshal(data, w); {
	case w.Version > windowVersion:
		return nil, fmt.Errorf("%s was written by a newer handoff\nUpdate this one.", path)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w\nRemove it. Its task remains in `handoff list`.", path, err)
	}
	return w, nil
}

// Windows returns a front door's windows, the latest at work first.
func (s *Service) Windows(door string) []*Window {
	var windows []*Window
	files, _ := os.ReadDir(s.Home.Join("windows", door))
	for _, file := range files {
		if w, err := s.Window(door, strings.TrimSuffix(file.Name(), ".json")); err != nil {
			s.Warn(err.Error())
		} else if w != nil {
			windows = append(windows, w)
		}
	}
	slices.SortFunc(windows, func(a, b *Window) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	return windows
}

// SaveWindow stores a window.
func (s *Service) SaveWindow(w *Window) error {
	w.Version = windowVersion
	if w.UpdatedAt.IsZero() {
		w.UpdatedAt = time.Now()
	}
	data, err := json.Marshal(w)
	if err != nil {
		return err
	}
	path := s.windowFile(w.Door, w.ID)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, append(data, '\n'))
}

// RemoveWindow forgets a window, and leaves its task.
func (s *Service) RemoveWindow(w *Window) error { return os.Remove(s.windowFile(w.Door, w.ID)) }

// BackendOf returns the backend that a window's next message goes to.
func (s *Service) BackendOf(w *Window) (Backend, error) {
	if w.Pick != "" || w.Task == "" {
		return s.Backend(w.Pick)
	}
	t, err := s.history(w.Task)
	if err != nil {
		return Backend{}, err
	}
	return s.Backend(t.last().Backend)
}

// pruneWindows removes the windows whose task is gone, and the old ones that never had one.
func (s *Service) pruneWindows(st *store.Store, before time.Time) (err error) {
	doors, _ := os.ReadDir(s.Home.Join("windows"))
	for _, door := range doors {
		for _, w := range s.Windows(door.Name()) {
			if runs, failed := st.Task(w.Task); failed == nil && len(runs) == 0 && (w.Task != "" || w.UpdatedAt.Before(before)) {
				err = errors.Join(err, s.RemoveWindow(w))
			}
		}
	}
	return err
}

// TaskOfSession returns the task that has worked in a session, or "".
func (s *Service) TaskOfSession(id string) string {
	if t, _ := s.taskOf("", id); len(t) > 0 {
		return t.last().Task
	}
	return ""
}
