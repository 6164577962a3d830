package task

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/store"
)

// Run dispatches a new task, and returns its first run once that is stored.
func (s *Service) Run(req Request) (*store.Run, error) {
	r := new(store.Run)
	if err := s.adopt(r, &req); err != nil {
		return nil, err
	}
	b, err := s.Backend(req.Backend)
	if err != nil {
		return nil, err
	}
	d := &draft{Request: req, backend: b, run: r}
	if req.From != nil {
		src, err := s.source(req.From.Source)
		if err == nil {
			d.from, err = s.read(src, nil)
		}
		if err != nil {
			return nil, err
		}
		d.setMode()
	}
	return s.dispatch(d)
}

// Resume dispatches a follow-up to the task that a selector names. It goes to the
// backend that worked last, unless req names another that the task has used.
func (s *Service) Resume(selector string, req Request) (*store.Run, error) {
	t, b, err := s.followUp(selector, req.Backend)
	if err != nil {
		return nil, err
	}
	return s.dispatch(&draft{Request: req, backend: b, run: t.next(b), task: t})
}

// Fork dispatches a new task whose session starts as a copy of another task's.
func (s *Service) Fork(selector string, req Request) (*store.Run, error) {
	t, b, err := s.followUp(selector, req.Backend)
	if err != nil {
		return nil, err
	}
	source := t.inSession(b.Name)
	switch err := t.idle(); {
	case err != nil:
		return nil, err
	case !b.Harness.Forks || source == nil:
		return nil, Refuse("%s has no session on %s that can be forked\nStart from a brief of it with `handoff run --from %[1]s`.", t.last().ID, b.Name)
	}
	r := t.next(b)
	r.Task, r.State.ForkOf = "", source.ID
	return s.dispatch(&draft{Request: req, backend: b, run: r})
}

// followUp returns the task that a selector names, and the backend that goes on with it.
func (s *Service) followUp(selector, backend string) (history, Backend, error) {
	t, err := s.history(selector)
	if err != nil {
		return nil, Backend{}, err
	}
	b, err := s.Backend(cmp.Or(backend, t.last().Backend))
	if _, tookOver := t.originOn(b.Name); err == nil && t.lastOn(b.Name) == nil && !tookOver {
		err = Refuse("task %s is on %s, not %s\nTo move it, run `handoff switch %[3]s --from %[1]s`.", t.last().Task, t.last().Backend, b.Name)
	}
	return t, b, err
}

// Reserve takes an id for a run to come, and returns the path of its prompt. It
// writes the prompt there unless that is nil.
func (s *Service) Reserve(backend, slug string, prompt []byte) (string, error) {
	if backend != "" {
		b, err := s.Backend(backend)
		if err != nil {
			return "", err
		}
		backend = b.Name
	}
	st, err := s.Store()
	if err != nil {
		return "", err
	}
	id, err := st.NewID(time.Now(), slug)
	if err == nil {
		err = st.Reserve(id, backend)
	}
	if err == nil && prompt != nil {
		err = atomicfile.Write(s.Home.Prompt(id), prompt)
	}
	return s.Home.Prompt(id), err
}

// adopt gives r the id, and req the backend, of a prompt file that Reserve named.
func (s *Service) adopt(r *store.Run, req *Request) error {
	id, _, _ := strings.Cut(filepath.Base(req.PromptFile), ".")
	given, _ := os.Stat(req.PromptFile)
	if ours, _ := os.Stat(s.Home.Prompt(id)); store.Number(id) == 0 || !os.SameFile(given, ours) {
		return nil
	}
	st, _, err := s.Find(id)
	if !errors.Is(err, store.ErrNoRun) {
		return cmp.Or(err, Refuse("%s has already run\nFollow it up with `handoff resume %[1]s`, or give the prompt on standard input.", id))
	}
	reserved, err := st.ReservedFor(id)
	if reserved != "" && req.Backend != "" && !strings.EqualFold(reserved, req.Backend) {
		return Refuse("%s was reserved for %s, not %s\nLeave --backend out, or reserve another with `handoff new`.", id, reserved, req.Backend)
	}
	r.ID, req.Backend = id, cmp.Or(req.Backend, reserved)
	return err
}
