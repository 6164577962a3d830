package backend

import (
	"time"

	"handoff/internal/account"
	"handoff/internal/service"
	"handoff/internal/store"
)

// QuotaKey names the quota that a backend spends on an account. Backends on one
// account have separate keys, since a limit may apply to one model only.
func QuotaKey(name, accountID string) string {
	if accountID == "" || accountID == account.Default {
		return name
	}
	return name + "/" + accountID
}

// A ResetTime returns when a backend's quota resets, or the zero time if it is not
// known to be spent.
type ResetTime func(name string) (time.Time, error)

// ResetTimes looks up each backend on the account that it would have in task t.
// The backend named current is already on currentAccount.
func ResetTimes(s *service.Service, t store.Task, current, currentAccount string) ResetTime {
	return func(name string) (time.Time, error) {
		st, err := s.Store()
		if err != nil {
			return time.Time{}, err
		}
		if name == current {
			return st.Reset(QuotaKey(name, currentAccount))
		}
		b, err := Find(s, name)
		if err != nil {
			return time.Time{}, err
		}
		id, err := ChooseAccount(s, t, b, "")
		if err != nil {
			return time.Time{}, err
		}
		return st.Reset(QuotaKey(name, id))
	}
}

// NextAvailable returns the first of the backends that is available now, with the
// zero time. If none is, it returns the one whose quota resets first, and when.
func NextAvailable(names []string, resetTime ResetTime) (next string, nextAt time.Time, err error) {
	for _, name := range names {
		at, err := resetTime(name)
		if err != nil {
			return "", time.Time{}, err
		}
		if next == "" || at.Before(nextAt) {
			next, nextAt = name, at
		}
	}
	return next, nextAt, nil
}

// ForgetLimits forgets that an account's quota was spent, as after a new login.
func ForgetLimits(s *service.Service, a account.Account) error {
	st, err := s.Store()
	if err != nil {
		return err
	}
	backends, err := List(s)
	if err != nil {
		return err
	}
	names := []string{a.Harness}
	for _, b := range backends {
		if b.Type == a.Harness && b.UsesLogin() {
			names = append(names, b.Name)
		}
	}
	for _, name := range names {
		if err := st.SetReset(QuotaKey(name, a.ID), time.Time{}); err != nil {
			return err
		}
	}
	return nil
}
