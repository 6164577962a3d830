package backend

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"handoff/internal/account"
	"handoff/internal/config"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
	"handoff/internal/store"
)

// userPrefix marks the user's own value of a variable that an account replaced.
// An agent on one account can then still start runs on the default account.
const userPrefix = "HANDOFF_USER_"

func (b Backend) sets(variable string) bool {
	_, set := b.Env[variable]
	return set
}

// LoginAdvice returns the next step when an account's login is missing or refused.
func (b Backend) LoginAdvice(id string) string {
	if id == "" || id == account.Default {
		return b.Harness.LoginHint
	}
	return fmt.Sprintf("Run `handoff accounts login %s --harness %s`.", id, b.Type)
}

// ChooseAccount returns the id of the account for the next run of task t on b, or
// "" if b's harness has no accounts. For a new task, t is nil.
//
// A session lives in its account's folder, so a task keeps its account on a
// backend. It also keeps it on another backend of the same harness, unless that
// backend names one.
func ChooseAccount(s *service.Service, t store.Task, b Backend, requested string) (string, error) {
	if b.Harness.Accounts == nil {
		if name := cmp.Or(requested, b.Account); name != "" && account.ID(name) != account.Default {
			return "", refusal.Errorf("handoff keeps no accounts for %s\nLeave --account, and the backend's `account:`, out.", b.Harness.Title)
		}
		return "", nil
	}
	onBackend, onHarness := accountsOfTask(s, t, b)
	if onBackend != "" && requested != "" && account.ID(requested) != onBackend {
		return "", refusal.Errorf("the task is on account %s, where its session is\nTo go on with %s, start a new task with `handoff run --from`.", onBackend, requested)
	}
	if !b.UsesLogin() {
		onHarness = account.Default
	}
	name := cmp.Or(onBackend, requested, b.Account, onHarness)
	if name == account.Default {
		return name, nil
	}
	a, err := s.Accounts().Find(b.Type, name)
	if err != nil {
		return "", refusal.Error{Err: err}
	}
	if variable := b.Harness.Accounts.HomeVar; a.ID != account.Default && b.sets(variable) {
		return "", refusal.Errorf("backend %s sets %s itself, so it cannot use account %s\nTake out one or the other.", b.Name, variable, a.ID)
	}
	return a.ID, nil
}

// accountsOfTask returns the account that t has on b, and the latest that it had
// on any backend of b's harness. Either may be "".
func accountsOfTask(s *service.Service, t store.Task, b Backend) (onBackend, onHarness string) {
	for _, r := range t {
		if r.Backend == b.Name {
			onBackend = cmp.Or(r.Account, account.Default)
		}
		if r.Backend == "" { // not dispatched yet: it only tells of the sessions that it takes over
			continue
		}
		if other, err := Find(s, r.Backend); err == nil && other.Harness == b.Harness && other.UsesLogin() {
			onHarness = cmp.Or(r.Account, account.Default)
		}
	}
	if origin, ok := t.OriginOn(b.Name); ok {
		onBackend = cmp.Or(origin.Account, onBackend)
	}
	return onBackend, onHarness
}

// ReadyAccount is ChooseAccount for a run that is about to start. It also refuses
// an account whose login is being changed.
func ReadyAccount(s *service.Service, t store.Task, b Backend, requested string) (string, error) {
	id, err := ChooseAccount(s, t, b, requested)
	if err != nil || id == "" {
		return "", err
	}
	if !b.HasOwnKey() {
		return id, s.Accounts().CheckUnlocked(account.Account{Harness: b.Type, ID: id})
	}
	if id != account.Default {
		s.Warnf("%s has a key of its own, which it uses in place of account %s's login", b.Name, id)
	}
	return id, nil
}

// withAccount returns env with b's harness pointed at the folder of an account.
func withAccount(s *service.Service, env []string, b Backend, id string) []string {
	accounts := b.Harness.Accounts
	if accounts == nil || id == "" || id == account.Default {
		return env
	}
	env = slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(accounts.OverrideVars, name) && !b.sets(name)
	})
	return append(env, userPrefix+accounts.HomeVar+"="+UserGetenv(accounts.HomeVar), accounts.HomeVar+"="+s.Accounts().Home(b.Type, id))
}

// UserGetenv returns the user's own value of a variable, even inside an agent that
// runs on another account.
func UserGetenv(name string) string {
	if value, replaced := os.LookupEnv(userPrefix + name); replaced {
		return value
	}
	return os.Getenv(name)
}

// userEnviron is os.Environ with the values that UserGetenv gives, and without the
// endpoint, key and models that handoff set for a calling agent.
func userEnviron() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return config.SetForCaller(name) || name == config.BackendVarsName || name == withheldVarsName
	})
	for _, h := range all.Harnesses() {
		if h.Accounts == nil {
			continue
		}
		name := h.Accounts.HomeVar
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(strings.TrimPrefix(entry, userPrefix), name+"=") })
		if value := UserGetenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
