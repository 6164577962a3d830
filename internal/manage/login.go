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

// LoginLimit is how long a login may take.
const LoginLimit = 5 * time.Minute

// LogIn runs the harness's own login for an account, on streams: it prints what
// the person must do, or with withKey reads an API key. Ending ctx cancels it.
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
	} else if now, _ := ask(ctx, m, m.program(h), a.ID, askLimit, h.LoggedIn); now.LostOnNewLogin { // the login itself explains a harness that cannot be asked
		return fmt.Errorf("account %s is logged in, and would lose that even if the new login failed\nTo replace it, first run `handoff accounts logout %[1]s --harness %s`.", a.ID, a.Harness)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, LoginLimit, errors.New("it timed out after five minutes"))
	defer cancel()
	return m.command(ctx, a, "log in", streams, args)
}

// LogOut runs the harness's own logout for an account.
func (m Manager) LogOut(ctx context.Context, harnessType, name string, streams harness.Streams) error {
	a, err := m.findAccount(harnessType, name, false)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("it timed out after a minute"))
	defer cancel()
	return m.command(ctx, a, "log out", streams, all.Lookup(a.Harness).Accounts.LogOut)
}

func (m Manager) command(ctx context.Context, a account.Account, action string, streams harness.Streams, args []string) error {
	launch, err := backend.LaunchOn(m.service, m.program(all.Lookup(a.Harness)), a.ID, string(m.service.Home))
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

// changeLogin runs do while no run uses an account, and none can begin to.
func (m Manager) changeLogin(a account.Account, do func() error) error {
	return m.service.Accounts().WithLock(a, func() error {
		err := m.idle("account "+a.ID, func(r *store.Run) bool {
			if r.Harness != a.Harness || cmp.Or(r.Account, account.Default) != a.ID {
				return false
			}
			b, err := backend.Find(m.service, r.Backend)
			return err != nil || b.UsesLogin() || a.ID != account.Default
		})
		if err == nil {
			err = do()
		}
		if err != nil {
			return err
		}
		return backend.ForgetLimits(m.service, a)
	})
}
