package manage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"handoff/internal/access"
	"handoff/internal/account"
	"handoff/internal/backend"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/refusal"
)

// An Account is what is known of an account. Its JSON is printed by --json.
type Account struct {
	account.Account
	Home string `json:"home"` // the harness's folder
	Login
	harness.Limits
	Problem string `json:"problem"` // why its harness could not be asked
}

// Accounts describes the accounts of a harness, or of all for "". A harness that
// is not installed and has only its default account is left out.
func (m Manager) Accounts(ctx context.Context, harnessType string) ([]Account, error) {
	harnesses, err := withAccounts(harnessType)
	if err != nil {
		return nil, err
	}
	var list []Account
	for _, h := range harnesses {
		accounts, err := m.service.Accounts().List(h.Type)
		if err != nil {
			return nil, err
		}
		if len(accounts) == 1 && harnessType == "" && m.program(h).Usable() != nil {
			continue
		}
		for _, a := range accounts {
			list = append(list, Account{Account: a})
		}
	}
	each(list, func(a *Account) {
		b := m.program(all.Lookup(a.Harness))
		launch, _ := backend.LaunchOn(m.service, b, a.ID, ".") // login meets the same error
		a.Home = b.Harness.Folders(launch.Getenv).Home
		var err error
		if a.Login, err = m.login(ctx, b, a.ID); err == nil && *a.LoggedIn {
			a.Limits, err = ask(ctx, m, b, a.ID, askLimit, b.Harness.Accounts.Usage)
		}
		if err != nil {
			a.Problem = event.Explain(err)
		}
	})
	return list, context.Cause(ctx)
}

// withAccounts returns the harness of a type, or for "" all that keep accounts.
func withAccounts(harnessType string) ([]*harness.Harness, error) {
	keeps := func(h *harness.Harness) bool { return h.Accounts != nil }
	if harnessType == "" {
		return slices.DeleteFunc(slices.Clone(all.Harnesses()), func(h *harness.Harness) bool { return !keeps(h) }), nil
	}
	h, err := lookUp(harnessType)
	if err == nil && !keeps(h) {
		err = refusal.Errorf("handoff keeps no accounts for %s\nUse one of %s.", h.Title, types(keeps))
	}
	return []*harness.Harness{h}, err
}

// program returns a backend that only starts h: by its usual command or, if that
// is not installed, by the command of a backend.
func (m Manager) program(h *harness.Harness) backend.Backend {
	b := backend.Plain(h)
	backends, _ := backend.List(m.service) // launching reports a broken config
	for _, other := range backends {
		if other.Type == h.Type && b.Usable() != nil {
			b.Command = other.Command
		}
	}
	return b
}

// AddAccount makes an account, which is not yet logged in. The harness may be
// left out if only one that keeps accounts is installed.
func (m Manager) AddAccount(harnessType, name string) (account.Account, error) {
	harnesses, err := withAccounts(harnessType)
	if err = cmp.Or(access.PersonOnly("change accounts"), err); err != nil {
		return account.Account{}, err
	}
	if harnessType == "" {
		harnesses = slices.DeleteFunc(harnesses, func(h *harness.Harness) bool { return m.program(h).Usable() != nil })
	}
	if len(harnesses) != 1 {
		return account.Account{}, refusal.Errorf("an account belongs to one harness\nName it with --harness: %s.", types(func(h *harness.Harness) bool { return h.Accounts != nil }))
	}
	return m.service.Accounts().Add(harnesses[0].Type, name)
}

// findAccounts returns the accounts that go by a name, on one harness or on any,
// for a change. With kept, the folder of a removed one counts too.
func (m Manager) findAccounts(harnessType, name string, kept bool) (found []account.Account, err error) {
	harnesses, err := withAccounts(harnessType)
	if err = cmp.Or(access.PersonOnly("change accounts"), err); err != nil {
		return nil, err
	}
	id := account.ID(name)
	for _, h := range harnesses {
		accounts, err := m.service.Accounts().List(h.Type)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(accounts, func(a account.Account) bool { return a.ID == id }); i >= 0 {
			found = append(found, accounts[i])
		} else if kept && slices.Contains(m.service.Accounts().HomeIDs(h.Type), id) {
			found = append(found, account.Account{Harness: h.Type, ID: id})
		}
	}
	if found == nil {
		return nil, fmt.Errorf("there is no account %q\nSee `handoff accounts`.", name)
	}
	return found, nil
}

func (m Manager) findAccount(harnessType, name string, kept bool) (account.Account, error) {
	found, err := m.findAccounts(harnessType, name, kept)
	if err != nil {
		return account.Account{}, err
	}
	// Every harness has a default account, but one that is not installed is not meant.
	meant := slices.DeleteFunc(slices.Clone(found), func(a account.Account) bool {
		return a.ID == account.Default && m.program(all.Lookup(a.Harness)).Usable() != nil
	})
	if len(meant) == 1 {
		return meant[0], nil
	}
	if len(found) > 1 {
		return account.Account{}, refusal.Errorf("%s and %s both have an account %s\nChoose with --harness.", found[0].Harness, found[1].Harness, found[0].ID)
	}
	return found[0], nil
}

// UseAccount gives new tasks the account with a name, on one harness or on each
// that has one, and returns those accounts.
func (m Manager) UseAccount(harnessType, name string) ([]account.Account, error) {
	found, err := m.findAccounts(harnessType, name, false)
	for _, a := range found {
		err = errors.Join(err, m.service.Accounts().Use(a))
	}
	return found, err
}

// RemoveAccount takes an account off the list, and returns its folder. That is
// kept, with its login and sessions, unless purge is set.
func (m Manager) RemoveAccount(harnessType, name string, purge bool) (home string, err error) {
	if account.ID(name) == account.Default {
		return "", refusal.Errorf("the default account is your own login, and cannot be removed\nTo log it out, run `handoff accounts logout default`.")
	}
	a, err := m.findAccount(harnessType, name, purge)
	if err != nil {
		return "", err
	}
	home = m.service.Accounts().Home(a.Harness, a.ID)
	backends, _ := backend.List(m.service) // only for a warning
	return home, m.changeLogin(a, func() error {
		for _, b := range backends {
			if b.Type == a.Harness && account.ID(b.Account) == a.ID {
				m.service.Warn(fmt.Sprintf("backend %s names account %s, and cannot start a task without it", b.Name, a.ID))
			}
		}
		if err := m.service.Accounts().Remove(a); err != nil || !purge {
			return err
		}
		return os.RemoveAll(home)
	})
}
