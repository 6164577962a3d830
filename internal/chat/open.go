package chat

import (
	"cmp"
	"errors"
	"slices"

	"github.com/google/uuid"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/service"
	"handoff/internal/store"
)

// ErrNotFound means that an id names neither a conversation nor a task.
var ErrNotFound = errors.New("no such conversation")

// DefaultBackend returns the backend that a new conversation starts on: the config's
// default, or the first usable backend if the default is not usable.
func DefaultBackend(s *service.Service) (backend.Backend, error) {
	b, err := backend.Find(s, "")
	if err != nil || b.Usable() == nil {
		return b, err
	}
	if usable, _ := backend.ListUsable(s); len(usable) > 0 { // Find has already read the config
		return usable[0], nil
	}
	return b, nil
}

// Create saves a new conversation in a folder, on the default backend. Its access is
// that backend's, or else ask, because a person is there to answer.
func Create(s *service.Service, client, dir string) (*Conversation, error) {
	b, err := DefaultBackend(s)
	if err != nil {
		return nil, err
	}
	c := &Conversation{Client: client, ID: uuid.NewString(), Dir: dir, NextBackend: b.Name, Access: cmp.Or(b.Access, access.Ask)}
	return c, Save(s, c)
}

// Open returns a client's conversation. If id names a task that was started
// elsewhere, Open returns a new, unsaved conversation for that task.
func Open(s *service.Service, client, id string) (*Conversation, error) {
	if c, err := Load(s, client, id); c != nil || err != nil {
		return c, err
	}
	t, err := s.Runs().Task(id)
	switch {
	case errors.Is(err, store.ErrNoRun):
		return nil, ErrNotFound
	case err != nil:
		return nil, err
	case len(t) == 0 || t.ID() != id: // a run number or a later run's id is not a conversation's id
		return nil, ErrNotFound
	}
	return &Conversation{Client: client, ID: id, Task: id, Dir: t.Last().Cwd, Access: cmp.Or(t.Last().Access, access.Ask)}, nil
}

// Choices returns the backends that the person can select in a conversation: the
// usable ones, and the current one even if it is not usable.
func Choices(s *service.Service, current backend.Backend) []backend.Backend {
	backends, _ := backend.ListUsable(s) // the next message reports a broken config
	if current.Name == "" || slices.ContainsFunc(backends, func(b backend.Backend) bool { return b.Name == current.Name }) {
		return backends
	}
	return append(backends, current)
}
