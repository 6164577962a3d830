package task

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"handoff/internal/backend"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
	"handoff/internal/store"
)

// Reserve takes an id for a future run, and returns the path of its prompt. It
// writes the prompt there unless that is nil.
func Reserve(s *service.Service, backendName, slug string, prompt []byte) (string, error) {
	if backendName != "" {
		b, err := backend.Find(s, backendName)
		if err != nil {
			return "", err
		}
		backendName = b.Name
	}
	st, err := s.Store()
	if err != nil {
		return "", err
	}
	id, err := st.NewID(time.Now(), slug)
	if err != nil {
		return "", err
	}
	if err := st.Reserve(id, backendName); err != nil {
		return "", err
	}
	if prompt == nil {
		return s.Home.Prompt(id), nil
	}
	return s.Home.Prompt(id), atomicfile.Write(s.Home.Prompt(id), prompt)
}

// useReservation gives r the id, and req the backend, that Reserve took for req's
// prompt file. It does nothing for any other file.
func useReservation(s *service.Service, r *store.Run, req *Request) error {
	id, _, _ := strings.Cut(filepath.Base(req.PromptFile), ".")
	given, _ := os.Stat(req.PromptFile)
	reserved, _ := os.Stat(s.Home.Prompt(id))
	if store.Number(id) == 0 || !os.SameFile(given, reserved) {
		return nil
	}
	st, _, err := s.Runs().Find(id)
	if err == nil {
		return refusal.Errorf("%s has already run\nFollow it up with `handoff resume %[1]s`, or give the prompt on standard input.", id)
	} else if !errors.Is(err, store.ErrNoRun) {
		return err
	}
	backendName, err := st.ReservedFor(id)
	if err != nil {
		return err
	}
	if backendName != "" && req.Backend != "" && !strings.EqualFold(backendName, req.Backend) {
		return refusal.Errorf("%s was reserved for %s, not %s\nLeave --backend out, or reserve another with `handoff new`.", id, backendName, req.Backend)
	}
	r.ID, req.Backend = id, cmp.Or(req.Backend, backendName)
	return nil
}
