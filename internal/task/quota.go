package task

import (
	"cmp"
	"time"

	"handoff/internal/account"
	"handoff/internal/store"
)

// quota names what a backend spends on an account. Backends on one account do
// not share it, since a limit may be one model's alone.
func quota(backend, id string) string {
	if id == "" || id == account.Default {
		return backend
	}
	return backend + "/" + id
}

// resets returns what tells when a backend is free again, on the account that it
// would have in r's task.
func (s *Service) resets(st *store.Store, r *store.Run, own string) func(backend string) (time.Time, error) {
	return func(backend string) (time.Time, error) {
		if backend == own {
			return st.Reset(quota(backend, r.Account))
		}
		b, err := s.Backend(backend)
		if err != nil {
			return time.Time{}, err
		}
		id, err := s.account(r, b, "")
		if err != nil {
			return time.Time{}, err
		}
		return st.Reset(quota(backend, id))
	}
}

// ForgetLimits forgets that an account was spent, as when it has a new login.
func (s *Service) ForgetLimits(a account.Account) error {
	st, err1 := s.Store()
	backends, err2 := s.Backends()
	err := cmp.Or(err1, err2)
	for _, name := range append(namesOn(backends, a.Harness), a.Harness) {
		if err == nil {
			err = st.SetReset(quota(name, a.ID), time.Time{})
		}
	}
	return err
}

func namesOn(backends []Backend, harnessType string) (names []string) {
	for _, b := range backends {
		if b.Type == harnessType && b.UsesLogin() {
			names = append(names, b.Name)
		}
	}
	return names
}
