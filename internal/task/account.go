package task

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"handoff/internal/account"
	"handoff/internal/harness/all"
	"handoff/internal/store"
)

// userPrefix marks the user's own value of a variable that an account has
// replaced, so that the default account is the same for the account's agent.
const userPrefix = "HANDOFF_USER_"

// Accounts returns the list of accounts.
func (s *Service) Accounts() account.Registry { return account.Registry(s.Home.Join("accounts")) }

// HasOwnKey reports whether the config gives the backend a key in place of a login.
func (b Backend) HasOwnKey() bool {
	return b.HasToken() || b.Harness.Accounts != nil && slices.ContainsFunc(b.Harness.Accounts.Keys, b.sets)
}

func (b Backend) sets(variable string) bool {
	_, set := b.Env[variable]
	return set
}

// UsesLogin reports whether the backend works with an account's stored login.
func (b Backend) UsesLogin() bool {
	return b.Harness.Accounts != nil && !b.HasOwnKey() && !b.sets(b.Harness.Accounts.Home)
}

// AccountOf returns the id of the account that a new task on b gets, or "" if
// its harness has no accounts.
func (s *Service) AccountOf(b Backend) (string, error) { return s.account(new(store.Run), b, "") }

// account returns the id of the account for r, a run on b. A session lives in
// its account's folder, so a task keeps its account on a backend. On another
// backend of that harness it keeps it too, unless that names one.
func (s *Service) account(r *store.Run, b Backend, asked string) (string, error) {
	if b.Harness.Accounts == nil {
		if name := cmp.Or(asked, b.Account); name != "" && account.ID(name) != account.Default {
			return "", Refuse("handoff keeps no accounts for %s\nLeave --account, and the backend's `account:`, out.", b.Harness.Title)
		}
		return "", nil
	}
	bound, nearby, err := s.accountsOfTask(r, b)
	if err != nil {
		return "", err
	}
	if bound != "" && asked != "" && account.ID(asked) != bound {
		return "", Refuse("the task is on account %s, where its session is\nTo go on with %s, start a new task with `handoff run --from`.", bound, asked)
	}
	if !b.UsesLogin() {
		nearby = account.Default
	}
	name := cmp.Or(bound, asked, b.Account, nearby)
	if name == account.Default {
		return name, nil
	}
	a, err := s.Accounts().Find(b.Type, name)
	switch home := b.Harness.Accounts.Home; {
	case err != nil:
		return "", Refusal{err}
	case a.ID != account.Default && b.sets(home):
		return "", Refuse("backend %s sets %s itself, so it cannot use account %s\nTake out one or the other.", b.Name, home, a.ID)
	}
	return a.ID, nil
}

// accountsOfTask returns the account that r's task has on b, and its latest on
// b's harness. Either may be "".
func (s *Service) accountsOfTask(r *store.Run, b Backend) (bound, nearby string, err error) {
	var t history
	if id := cmp.Or(r.State.ForkOf, r.Task); id != "" {
		t, err = s.taskOf(id, "")
	}
	for _, earlier := range t {
		if earlier.Backend == b.Name {
			bound = cmp.Or(earlier.Account, account.Default)
		}
		if other, err := s.Backend(earlier.Backend); err == nil && other.Harness == b.Harness && other.UsesLogin() {
			nearby = cmp.Or(earlier.Account, account.Default)
		}
	}
	if origin, ok := append(t, r).originOn(b.Name); ok {
		bound = cmp.Or(origin.Account, bound)
	}
	return bound, nearby, err
}

// settleAccount gives r, a run on b, its account.
func (s *Service) settleAccount(r *store.Run, b Backend, asked string) (err error) {
	if r.Account, err = s.account(r, b, asked); err != nil || r.Account == "" {
		return err
	}
	if !b.HasOwnKey() {
		return s.Accounts().Steady(account.Account{Harness: b.Type, ID: r.Account})
	}
	if r.Account != account.Default {
		s.warnf("%s has a key of its own, which it uses in place of account %s's login", b.Name, r.Account)
	}
	return nil
}

// LoginAdvice returns the next step for an account whose login b's harness lacks or refuses.
func (b Backend) LoginAdvice(id string) string {
	if id == "" || id == account.Default {
		return b.Harness.Login
	}
	return fmt.Sprintf("Run `handoff accounts login %s --harness %s`.", id, b.Type)
}

// inAccount moves b's harness, in env, to the folder of an account.
func (s *Service) inAccount(env []string, b Backend, id string) []string {
	accounts := b.Harness.Accounts
	if accounts == nil || id == "" || id == account.Default {
		return env
	}
	env = slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(accounts.Overrides, name) && !b.sets(name)
	})
	return append(env, userPrefix+accounts.Home+"="+userGetenv(accounts.Home), accounts.Home+"="+s.Accounts().Home(b.Type, id))
}

// userGetenv returns a variable as it is outside any account.
func userGetenv(name string) string {
	if value, moved := os.LookupEnv(userPrefix + name); moved {
		return value
	}
	return os.Getenv(name)
}

// userEnviron returns the environment as it is outside any account.
func userEnviron() []string {
	env := os.Environ()
	for _, h := range all.Harnesses() {
		if h.Accounts == nil {
			continue
		}
		name := h.Accounts.Home
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(strings.TrimPrefix(entry, userPrefix), name+"=") })
		if value := userGetenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
