// Package chat presents a task as a conversation, for every front end. It decides what a
// typed message does (route.go), starts the run (send.go), and gives a run's events to a
// Viewer in the same form for every harness (turn.go).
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

const (
	// folder is where conversations are stored, as CLIENT/ID.json under handoff's home.
	folder      = "windows"
	fileVersion = 1
)

// A Conversation is a chat in another program's interface, such as an editor. It shows one
// task. The program needs an id for it before the task exists, and later uses that id to
// find it again.
type Conversation struct {
	Client string `json:"-"` // the front end that serves it
	ID     string `json:"-"` // a UUID, or the id of a task that was started elsewhere

	Version int    `json:"version"`
	Task    string `json:"task"` // empty until a message starts its task
	// Session is the session, started outside handoff, that its task takes over, if any.
	Session string `json:"session_id,omitempty"`
	// EarlySideTasks are the side tasks that were started from Session, while Task was
	// empty. Later side tasks are found through the task's runs.
	EarlySideTasks []string     `json:"early_side_tasks,omitempty"`
	Dir            string       `json:"cwd"`
	Access         access.Level `json:"access,omitempty"`
	// NextBackend is the backend that the person chose for the next message.
	NextBackend string    `json:"pick,omitempty"`
	UpdatedAt   time.Time `json:"updated_at"`
	// Detail holds data that only the front end reads.
	Detail json.RawMessage `json:"detail,omitempty"`
}

func filePath(s *service.Service, client, id string) string {
	return s.Home.Join(folder, client, id+".json")
}

// Load returns a client's stored conversation, or nil if there is none with this id.
func Load(s *service.Service, client, id string) (*Conversation, error) {
	if uuid.Validate(id) != nil && store.Number(id) == 0 || !filepath.IsLocal(id) || filepath.Base(id) != id {
		return nil, nil // not a valid id for a conversation
	}
	path := filePath(s, client, id)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	c := &Conversation{Client: client, ID: id}
	err = json.Unmarshal(data, c)
	switch {
	case c.Version > fileVersion:
		return nil, fmt.Errorf("%s was written by a newer handoff\nUpdate this one.", path)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w\nRemove it. Its task remains in `handoff list`.", path, err)
	}
	return c, nil
}

// List returns a client's stored conversations, most recently active first.
func List(s *service.Service, client string) []*Conversation {
	var conversations []*Conversation
	files, _ := os.ReadDir(s.Home.Join(folder, client))
	for _, file := range files {
		c, err := Load(s, client, strings.TrimSuffix(file.Name(), ".json"))
		if err != nil {
			s.Warn(err.Error())
		} else if c != nil {
			conversations = append(conversations, c)
		}
	}
	slices.SortFunc(conversations, func(a, b *Conversation) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	return conversations
}

// Save stores a conversation.
func Save(s *service.Service, c *Conversation) error {
	c.Version = fileVersion
	if c.UpdatedAt.IsZero() {
		c.UpdatedAt = time.Now()
	}
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	path := filePath(s, c.Client, c.ID)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, append(data, '\n'))
}

// Remove deletes a stored conversation. Its task is kept.
func Remove(s *service.Service, c *Conversation) error { return os.Remove(filePath(s, c.Client, c.ID)) }

// BackendOf returns the backend that a conversation's next message goes to.
func BackendOf(s *service.Service, c *Conversation) (backend.Backend, error) {
	if c.NextBackend != "" || c.Task == "" {
		return backend.Find(s, c.NextBackend)
	}
	t, err := s.Runs().Task(c.Task)
	if err != nil {
		return backend.Backend{}, err
	}
	return backend.Find(s, t.Last().Backend)
}

// Prune removes the conversations whose task is gone. It also removes those that never had
// a task and were last used before the given time.
func Prune(s *service.Service, before time.Time) error {
	st, err := s.Store()
	if err != nil {
		return err
	}
	clients, _ := os.ReadDir(s.Home.Join(folder))
	for _, client := range clients {
		for _, c := range List(s, client.Name()) {
			runs, readErr := st.Task(c.Task)
			if readErr == nil && len(runs) == 0 && (c.Task != "" || c.UpdatedAt.Before(before)) {
				err = errors.Join(err, Remove(s, c))
			}
		}
	}
	return err
}
