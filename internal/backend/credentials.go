package backend

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"handoff/internal/config"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
)

// endpoint returns the harness's Endpoint, or an empty one.
func (b Backend) endpoint() *harness.Endpoint {
	return cmp.Or(b.Harness.Endpoint, new(harness.Endpoint))
}

// tokenVar is the variable that is always a model's key, whatever the harness.
func tokenVar() string { return all.Harnesses()[0].Endpoint.Key }

// varsEndingIn returns the sorted names in b's env that have one of the suffixes.
func (b Backend) varsEndingIn(suffixes ...string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.Env)), func(name string) bool {
		return !slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
	})
}

// keyVars returns the variables that can hold the key of b's model.
func (b Backend) keyVars() []string {
	switch {
	case b.Harness.Accounts == nil:
		return b.guessKeyVars()
	case b.usesCloud():
		return slices.Concat(b.Harness.Accounts.KeyVars, b.endpoint().CloudKeys)
	}
	return b.Harness.Accounts.KeyVars
}

// guessKeyVars is keyVars for a harness that declares none. The key of X_BASE_URL is
// X_API_KEY or the like, or else any key that the backend has.
func (b Backend) guessKeyVars() []string {
	at := slices.IndexFunc(b.urlVars(), b.Fills)
	if at < 0 {
		return []string{tokenVar()}
	}
	provider, _, _ := strings.Cut(b.urlVars()[at], "_")
	keys := b.varsEndingIn("_API_KEY", "_AUTH_TOKEN")
	if own := slices.DeleteFunc(slices.Clone(keys), func(name string) bool { return !strings.HasPrefix(name, provider+"_") }); len(own) > 0 {
		return own
	}
	return keys
}

// urlVars is keyVars for the address of the model's server.
func (b Backend) urlVars() []string {
	if b.Harness.Endpoint == nil {
		return b.varsEndingIn("_BASE_URL", "_API_BASE")
	}
	return []string{b.Harness.Endpoint.URL}
}

// routingVars returns the variables that decide where requests go, and with which key.
func (b Backend) routingVars() []string {
	return slices.Concat(b.urlVars(), b.keyVars(), b.endpoint().Switches)
}

func (b Backend) usesCloud() bool {
	return slices.ContainsFunc(b.endpoint().Switches, func(name string) bool { return harness.IsOn(b.Env[name]) })
}

func (b Backend) hasOwnEndpoint() bool {
	return b.usesCloud() || slices.ContainsFunc(b.urlVars(), b.Fills)
}

// OtherHost returns the host of b's URL, unless it has none or that of its harness's maker.
func (b Backend) OtherHost() string {
	at := slices.IndexFunc(b.urlVars(), b.Fills)
	if at < 0 {
		return ""
	}
	address := b.Env[b.urlVars()[at]]
	if b.endpoint().IsMakers(address) {
		return ""
	}
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		return u.Host
	}
	return "its " + b.urlVars()[at] // the value may hold a password
}

// namesKey reports whether the config gives b a key, even one that is unset.
func (b Backend) namesKey() bool {
	inArgs := b.endpoint().KeyInArgs
	return slices.ContainsFunc(b.keyVars(), b.Names) || inArgs != nil && len(b.Args) > 0 && inArgs(b.Args)
}

// HasOwnKey reports whether b has a key in place of a login, from the config or by `inherit_env`.
func (b Backend) HasOwnKey() bool {
	return b.namesKey() || slices.ContainsFunc(b.keyVars(), func(name string) bool { return b.Inherited[name] != "" })
}

// KeyIsSet reports whether b has a key of its own, and that key has a value.
func (b Backend) KeyIsSet() bool { return b.HasOwnKey() && b.unsetKey() == "" }

// unsetKey returns the variable that should hold b's key and does not, or "". One key is
// enough, because some providers ask for the other variables to be empty.
func (b Backend) unsetKey() string {
	named := slices.DeleteFunc(slices.Clone(b.keyVars()), func(name string) bool { return !b.Names(name) })
	if at := slices.IndexFunc(named, func(name string) bool { return strings.HasPrefix(b.Env[name], "<") }); at >= 0 {
		return named[at]
	}
	if len(named) == 0 || slices.ContainsFunc(named, b.Fills) {
		return ""
	}
	return named[max(0, slices.IndexFunc(named, func(name string) bool { return b.Source(name) != "" }))]
}

// usesSettings reports whether b leaves its endpoint and key to the user's setup of the harness.
func (b Backend) usesSettings() bool { return !b.namesKey() && !b.hasOwnEndpoint() }

// hasOwnHome reports whether b chooses the folder that holds the harness's login.
func (b Backend) hasOwnHome() bool {
	return b.Harness.Accounts != nil && b.sets(b.Harness.Accounts.HomeVar)
}

// UsesLogin reports whether b works with an account's stored login.
func (b Backend) UsesLogin() bool {
	if b.Harness.Accounts == nil || b.HasOwnKey() || b.hasOwnHome() {
		return false
	}
	return b.Login || !b.hasOwnEndpoint() || b.endpoint().SendsLogin && !b.usesCloud()
}

// IsUsersOwn reports whether b works as the harness does when the user starts it: with
// the login, on a server that the user chose for it, or with the endpoint and key of the
// user's shell.
func (b Backend) IsUsersOwn() bool {
	differsFromShell := func(name string) bool { return b.Env[name] != config.ShellValue(name) }
	repeatsShell := b.unsetKey() == "" && !slices.ContainsFunc(b.routingVars(), differsFromShell)
	return !b.hasOwnHome() && (b.usesSettings() || b.Login && b.UsesLogin() || repeatsShell)
}

// CheckCredentials returns an error if a run on b would use another credential or
// endpoint than the user meant.
func (b Backend) CheckCredentials() error {
	if name := b.unsetKey(); name != "" && (b.hasOwnEndpoint() || b.Names(tokenVar())) {
		return b.missing("token", name)
	}
	for _, name := range b.urlVars() {
		// A variable that is only passed on may be unset.
		isUnset := !b.Fills(name) && (b.Env[name] != "" || b.Source(name) != "" && b.Source(name) != name)
		if isUnset && b.KeyIsSet() {
			return b.missing("URL for its key", name)
		}
	}
	if !b.Inherits() {
		return nil
	}
	if !b.usesSettings() {
		return fmt.Errorf("backend %q has both `inherit_env` and an endpoint or key of its own\nTake one of them out of %s.", b.Name, b.File())
	}
	if name := firstWithheld(b.routingVars()); name != "" {
		return fmt.Errorf("backend %q inherits %s from your shell, and the calling agent was not given it\nStart this run from your shell, or choose another backend.", b.Name, name)
	}
	return nil
}

// firstWithheld returns the first of names that the user's shell has and the calling
// agent did not get, or "".
func firstWithheld(names []string) string {
	for name := range strings.FieldsSeq(os.Getenv(withheldVarsName)) {
		if slices.Contains(names, name) {
			return name
		}
	}
	return ""
}

func (b Backend) missing(what, variable string) error {
	if source := b.Source(variable); source != "" {
		return fmt.Errorf("backend %q has no %s\nSet %s, or edit %s.", b.Name, what, source, b.File())
	}
	return fmt.Errorf("backend %q has no %s\nFill in its %s in %s.", b.Name, what, variable, b.File())
}

// ExposesLogin reports whether b sends the user's login to another maker's server
// without saying `login: true`.
func (b Backend) ExposesLogin() bool {
	return b.endpoint().SendsLogin && b.OtherHost() != "" && !b.usesCloud() && !b.namesKey() && !b.Login
}

// ShellVars returns the variables with which the user's shell chooses an endpoint or a
// key for b's harness. It is empty for a backend that chooses its own.
func (b Backend) ShellVars() []string {
	if !b.usesSettings() {
		return nil
	}
	return slices.DeleteFunc(b.routingVars(), func(name string) bool {
		if slices.Contains(b.endpoint().Switches, name) {
			return !harness.IsOn(config.ShellValue(name))
		}
		return config.ShellValue(name) == "" || !slices.Contains(b.Harness.ClearedVars, name)
	})
}

// ignoredVars returns the variables of such a shell that b goes without. It leaves out
// those that a backend of c names, since the user has said what they are for.
func (b Backend) ignoredVars(c *config.Config) []string {
	chosen := b.ShellVars()
	for _, other := range c.Backends {
		chosen = without(chosen, other.SecretVars())
	}
	if b.InheritEnv != nil || len(chosen) == 0 {
		return nil
	}
	ignored := slices.DeleteFunc(slices.Clone(b.Harness.ClearedVars), func(name string) bool { return config.ShellValue(name) == "" || b.Names(name) })
	slices.Sort(ignored)
	return ignored
}

// Warnings returns what the user should know of b's credentials before a run. Each has
// its next step on a second line.
func (b Backend) Warnings(c *config.Config) (warnings []error) {
	if b.ExposesLogin() {
		warnings = append(warnings, fmt.Errorf("backend %q has no key, so your %s login will be sent to %s\nGive it %s in %s, or say `login: true` there if you mean that.",
			b.Name, b.Harness.Title, b.OtherHost(), b.endpoint().Key, b.File()))
	}
	if ignored := b.ignoredVars(c); len(ignored) > 0 {
		warnings = append(warnings, fmt.Errorf("backend %q ignores your shell's %s\nTo follow your shell, give it `inherit_env: true` in %s; `inherit_env: false` ends this warning.",
			b.Name, strings.Join(ignored, ", "), b.File()))
	}
	if name := firstWithheld(b.endpoint().Switches); name != "" && b.InheritEnv == nil && b.usesSettings() {
		warnings = append(warnings, fmt.Errorf("backend %q goes without your shell's %s, which the calling agent was not given\nTo refuse such a run, give it `inherit_env: true` in %s.",
			b.Name, name, b.File()))
	}
	return warnings
}
