package manage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"handoff/internal/account"
	"handoff/internal/backend"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/store"
)

// loginTimeout is how long a login may take.
const loginTimeout = 5 * time.Minute

// LogIn runs the harness's own login command for an account, connected to streams. The
// command prints what the person must do. If withKey is set, it reads an API key
// instead. It is cancelled when ctx ends.
func (m Manager) LogIn(ctx context.Context, harnessType, name string, withKey bool, streams harness.Streams) error {
	a, err := m.findAccount(harnessType, name, false)
	if err != nil {
		return err
	}
	h := all.Lookup(a.Harness)
	args := h.Accounts.LogIn
	if withKey {
		args = h.Accounts.LogInWithKey
		if args == nil {
			return refusal.Errorf("%s stores no API key\nLog in without one, or give a backend the key with `handoff backends add --key-env`.", h.Title)
		}
	} else if current, _ := query(ctx, m, m.plainBackend(h), a.ID, queryTimeout, h.LoggedIn); current.LostOnNewLogin { // if the query fails, the login command reports the problem
		return fmt.Errorf("account %s is logged in, and would lose that even if the new login failed\nTo replace it, first run `handoff accounts logout %[1]s --harness %s`.", a.ID, a.Harness)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, errors.New("it timed out after five minutes"))
	defer cancel()
	return m.runLoginCommand(ctx, a, "log in", streams, args)
}

// LogOut runs the harness's own logout for an account.
func (m Manager) LogOut(ctx context.Context, harnessType, name string, streams harness.Streams) error {
	a, err := m.findAccount(harnessType, name, false)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("it timed out after a minute"))
	defer cancel()
	return m.runLoginCommand(ctx, a, "log out", streams, all.Lookup(a.Harness).Accounts.LogOut)
}

func (m Manager) runLoginCommand(ctx context.Context, a account.Account, action string, streams harness.Streams, args []string) error {
	launch, err := backend.LaunchOn(m.service, m.plainBackend(all.Lookup(a.Harness)), a.ID, string(m.service.Home))
	if err != nil {
		return err
	}
	return m.changeLogin(a, func() error {
		if err := launch.Run(ctx, streams, args...); err != nil {
			return fmt.Errorf("account %s did not %s: %w", a.ID, action, err)
		}
		return nil
	})
}

// changeLogin runs do if no run is using the account. No run can start on the account
// until do returns.
func (m Manager) changeLogin(a account.Account, do func() error) error {
	return m.service.Accounts().WithLock(a, func() error {
		err := m.checkNotInUse("account "+a.ID, func(r *store.Run) bool {
			if r.Harness != a.Harness || cmp.Or(r.Account, account.Default) != a.ID {
				return false
			}
			b, err := backend.Find(m.service, r.Backend)
			return err != nil || b.UsesLogin() || a.ID != account.Default
		})
		if err != nil {
			return err
		}
		if err := do(); err != nil {
			return err
		}
		return backend.ForgetLimits(m.service, a)
	})
}
