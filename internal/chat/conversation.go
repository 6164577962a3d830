// Package chat presents a task as a conversation, for every front end. It decides
// what a typed message does, and plays a run's events in one regular form.
package chat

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
	"handoff/internal/backend"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/service"
	"handoff/internal/store"
)

const fileVersion = 1

// A Conversation is a conversation in another program's interface, which shows one task.
// That program names it before it has a task, and finds it again by that name.
type Conversation struct {
	Client string `json:"-"` // the front end that serves it
	ID     string `json:"-"` // a UUID, or the id of a task that was begun elsewhere

	Version int    `json:"version"`
	Task    string `json:"task"` // empty until its first turn
	// Session is the outside session that its first turn takes over, if any.
	Session string       `json:"session_id,omitempty"`
	Dir     string       `json:"cwd"`
	Access  access.Level `json:"access,omitempty"`
	// NextBackend is the backend that the person chose for the next message.
	NextBackend string    `json:"pick,omitempty"`
	UpdatedAt   time.Time `json:"updated_at"`
	// Detail is the front end's own.
	Detail json.RawMessage `json:"detail,omitempty"`
}

func filePath(s *service.Service, client, id string) string {
	return s.Home.Join("windows", client, id+".json")
}

// Load returns a front end's window with an id, or nil if it has none.
func Load(s *service.Service, client, id string) (*Conversation, error) {
	if uuid.Validate(id) != nil && store.Number(id) == 0 || !filepath.IsLocal(id) || filepath.Base(id) != id {
		return nil, nil // no window has such a name
	}
	path := filePath(s, client, id)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	w := &Conversation{Client: client, ID: id}
	switch err := json.Unmarshal(data, w); {
	case w.Version > fileVersion:
		return nil, fmt.Errorf("%s was written by a newer handoff\nUpdate this one.", path)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w\nRemove it. Its task remains in `handoff list`.", path, err)
	}
	return w, nil
}

// List returns a front end's windows, the latest at work first.
func List(s *service.Service, client string) []*Conversation {
	var windows []*Conversation
	files, _ := os.ReadDir(s.Home.Join("windows", client))
	for _, file := range files {
		if w, err := Load(s, client, strings.TrimSuffix(file.Name(), ".json")); err != nil {
			s.Warn(err.Error())
		} else if w != nil {
			windows = append(windows, w)
		}
	}
	slices.SortFunc(windows, func(a, b *Conversation) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	return windows
}

// Save stores a window.
func Save(s *service.Service, w *Conversation) error {
	w.Version = fileVersion
	if w.UpdatedAt.IsZero() {
		w.UpdatedAt = time.Now()
	}
	data, err := json.Marshal(w)
	if err != nil {
		return err
	}
	path := filePath(s, w.Client, w.ID)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, append(data, '\n'))
}

// Remove forgets a window, and leaves its task.
func Remove(s *service.Service, w *Conversation) error { return os.Remove(filePath(s, w.Client, w.ID)) }

// BackendOf returns the backend that a window's next message goes to.
func BackendOf(s *service.Service, w *Conversation) (backend.Backend, error) {
	if w.NextBackend != "" || w.Task == "" {
		return backend.Find(s, w.NextBackend)
	}
	t, err := s.Runs().Task(w.Task)
	if err != nil {
		return backend.Backend{}, err
	}
	return backend.Find(s, t.Last().Backend)
}

// Prune removes the windows whose task is gone, and the old ones that never had one.
func Prune(s *service.Service, before time.Time) error {
	st, err := s.Store()
	if err != nil {
		return err
	}
	clients, _ := os.ReadDir(s.Home.Join("windows"))
	for _, client := range clients {
		for _, w := range List(s, client.Name()) {
			if runs, failed := st.Task(w.Task); failed == nil && len(runs) == 0 && (w.Task != "" || w.UpdatedAt.Before(before)) {
				err = errors.Join(err, Remove(s, w))
			}
		}
	}
	return err
}
