package manage

import (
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

// An Account describes an account and its current state. Its JSON is printed by --json.
type Account struct {
	account.Account
	Home string `json:"home"` // the harness's folder
	Login
	harness.Limits
	Problem string `json:"problem"` // why its harness could not be queried
}

// Accounts describes the accounts of a harness, or of all harnesses if harnessType is
// empty. In that case it skips a harness that is not installed and has only its default
// account.
func (m Manager) Accounts(ctx context.Context, harnessType string) ([]Account, error) {
	harnesses, err := harnessesWithAccounts(harnessType)
	if err != nil {
		return nil, err
	}
	var list []Account
	for _, h := range harnesses {
		accounts, err := m.service.Accounts().List(h.Type)
		if err != nil {
			return nil, err
		}
		if len(accounts) == 1 && harnessType == "" && m.plainBackend(h).Usable() != nil {
			continue
		}
		for _, a := range accounts {
			list = append(list, Account{Account: a})
		}
	}
	forEachParallel(ctx, list, func(a *Account) {
		if err := m.describeAccount(ctx, a); err != nil {
			a.Problem = event.Explain(err)
		}
	})
	return list, context.Cause(ctx)
}

// describeAccount fills in the account's folder, login and limits.
func (m Manager) describeAccount(ctx context.Context, a *Account) (err error) {
	b := m.plainBackend(all.Lookup(a.Harness))
	launch, _ := backend.LaunchOn(m.service, b, a.ID, ".") // the login query reports the same error
	a.Home = b.Harness.Folders(launch.Getenv).Home
	a.Login, err = m.queryLogin(ctx, b, a.ID)
	if err != nil || !*a.LoggedIn {
		return err
	}
	a.Limits, err = query(ctx, m, b, a.ID, queryTimeout, b.Harness.Accounts.Usage)
	return err
}

// harnessesWithAccounts returns the harness of a type. If harnessType is empty, it
// returns all harnesses that support accounts.
func harnessesWithAccounts(harnessType string) ([]*harness.Harness, error) {
	hasAccounts := func(h *harness.Harness) bool { return h.Accounts != nil }
	if harnessType == "" {
		return slices.DeleteFunc(slices.Clone(all.Harnesses()), func(h *harness.Harness) bool { return !hasAccounts(h) }), nil
	}
	h, err := findHarness(harnessType)
	if err != nil {
		return nil, err
	}
	if !hasAccounts(h) {
		return nil, refusal.Errorf("handoff keeps no accounts for %s\nUse one of %s.", h.Title, harnessTypes(hasAccounts))
	}
	return []*harness.Harness{h}, nil
}

// plainBackend returns a backend that starts h with no other settings. It uses h's usual
// command. If that is not installed, it uses the command of a configured backend.
func (m Manager) plainBackend(h *harness.Harness) backend.Backend {
	b := backend.Plain(h)
	backends, _ := backend.List(m.service) // launching reports a broken config
	for _, other := range backends {
		if other.Type == h.Type && b.Usable() != nil {
			b.Command = other.Command
		}
	}
	return b
}

// AddAccount creates an account, which is not logged in yet. harnessType may be empty if
// only one installed harness supports accounts.
func (m Manager) AddAccount(harnessType, name string) (account.Account, error) {
	if err := access.PersonOnly("change accounts"); err != nil {
		return account.Account{}, err
	}
	harnesses, err := harnessesWithAccounts(harnessType)
	if err != nil {
		return account.Account{}, err
	}
	if harnessType == "" {
		harnesses = slices.DeleteFunc(harnesses, func(h *harness.Harness) bool { return m.plainBackend(h).Usable() != nil })
	}
	if len(harnesses) != 1 {
		return account.Account{}, refusal.Errorf("an account belongs to one harness\nName it with --harness: %s.", harnessTypes(func(h *harness.Harness) bool { return h.Accounts != nil }))
	}
	return m.service.Accounts().Add(harnesses[0].Type, name)
}

// findAccounts returns the accounts with a name, of one harness or of all. It is called
// before a change, so it refuses a dispatched agent. If includeRemoved is set, it also
// finds a removed account whose folder still exists.
func (m Manager) findAccounts(harnessType, name string, includeRemoved bool) (found []account.Account, err error) {
	if err := access.PersonOnly("change accounts"); err != nil {
		return nil, err
	}
	harnesses, err := harnessesWithAccounts(harnessType)
	if err != nil {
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
		} else if includeRemoved && slices.Contains(m.service.Accounts().HomeIDs(h.Type), id) {
			found = append(found, account.Account{Harness: h.Type, ID: id})
		}
	}
	if found == nil {
		return nil, fmt.Errorf("there is no account %q\nSee `handoff accounts`.", name)
	}
	return found, nil
}

func (m Manager) findAccount(harnessType, name string, includeRemoved bool) (account.Account, error) {
	found, err := m.findAccounts(harnessType, name, includeRemoved)
	if err != nil {
		return account.Account{}, err
	}
	// Every harness has a default account. Ignore those of harnesses that are not installed.
	candidates := slices.DeleteFunc(slices.Clone(found), func(a account.Account) bool {
		return a.ID == account.Default && m.plainBackend(all.Lookup(a.Harness)).Usable() != nil
	})
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	if len(found) > 1 {
		return account.Account{}, refusal.Errorf("%s and %s both have an account %s\nChoose with --harness.", found[0].Harness, found[1].Harness, found[0].ID)
	}
	return found[0], nil
}

// UseAccount makes new tasks use the account with a name, and returns the accounts that
// it selected. If harnessType is empty, it does so for each harness that has such an
// account.
func (m Manager) UseAccount(harnessType, name string) ([]account.Account, error) {
	found, err := m.findAccounts(harnessType, name, false)
	if err != nil {
		return nil, err
	}
	for _, a := range found {
		err = errors.Join(err, m.service.Accounts().Use(a))
	}
	return found, err
}

// RemoveAccount removes an account from the list, and returns its folder. The folder,
// with its login and sessions, is kept unless purge is set.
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
		if warning, _ := m.RemovalWarning(a.Harness, a.ID); warning != "" { // changeLogin has just read the history
			m.service.Warn(warning)
		}
		if err := m.service.Accounts().Remove(a); err != nil || !purge {
			return err
		}
		return os.RemoveAll(home)
	})
}
