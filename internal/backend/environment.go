package backend

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"handoff/internal/config"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
)

// shortestSecret is the length from which a variable is removed for holding
// another backend's token. A placeholder token, such as the "x" that a local
// server is given, would otherwise remove unrelated variables.
const shortestSecret = 8

// withheldVarsName is the variable that lists, for an agent, the user's variables for an
// endpoint or a key that the agent did not get. It holds their names only.
const withheldVarsName = "HANDOFF_WITHHELD_VARS"

// environment returns the caller's environment as b's agent may see it on an account.
// It adds b's own variables, and removes other backends' credentials, the caller's
// choice of endpoint, and the variables that identify an outer session.
func environment(s *service.Service, c *config.Config, b Backend, accountID string) []string {
	cleared := slices.Clone(b.Harness.ClearedVars)
	if b.hasOwnEndpoint() {
		cleared = append(cleared, b.endpoint().Switches...)
	}
	if e := b.endpoint(); e.Headers != "" && config.ShellValue(e.URL) != "" && !b.Inherits() {
		cleared = append(cleared, e.Headers) // they are meant for the shell's gateway
	}
	cleared = without(cleared, slices.Collect(maps.Keys(b.Inherited)))
	for _, h := range all.Harnesses() {
		cleared = append(cleared, h.ExportedVars...)
	}
	var othersVars []string
	for _, other := range c.Backends {
		othersVars = append(othersVars, without(other.SecretVars(), b.SecretVars())...)
	}
	othersValues := without(c.Secrets(), b.Secrets())

	var own []string
	for _, name := range slices.Sorted(maps.Keys(b.Env)) {
		own = append(own, name+"="+b.Env[name])
	}
	env := withAccount(s, userEnviron(), b, accountID)
	getenv := harness.Launch{Env: slices.Concat(env, own)}.Getenv
	env = slices.DeleteFunc(env, func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		isOthers := hasName(othersVars, name) || len(value) >= shortestSecret && slices.Contains(othersValues, value)
		return hasName(cleared, name) || isOthers && !b.readsKey(name, getenv)
	})
	env = append(env, own...)
	return append(env, describeChanges(b, env)...)
}

// readsKey reports whether b's harness would read a key from a variable by itself, so
// that removing the variable would break b.
func (b Backend) readsKey(name string, getenv harness.Env) bool {
	keys := b.Harness.OwnKeys
	if b.Inherited[name] != "" || b.usesSettings() && slices.Contains(keys.Vars, name) {
		return true
	}
	if b.Inherits() && slices.Contains(b.keyVars(), name) {
		return true
	}
	if b.Harness.Folders == nil {
		return false
	}
	dir := b.Harness.Folders(getenv).Home
	entries, _ := os.ReadDir(dir) // a harness may have no settings
	for _, entry := range entries {
		isSettings := slices.ContainsFunc(keys.Files, func(pattern string) bool {
			matched, _ := filepath.Match(pattern, entry.Name()) // the patterns are constants
			return matched
		})
		if isSettings && mentions(filepath.Join(dir, entry.Name()), name) {
			return true
		}
	}
	return false
}

// mentions reports whether a settings file has a variable's name outside its comment lines.
func mentions(path, name string) bool {
	settings, _ := text.ReadFile(path, text.MB) // the harness reports a file that it cannot read
	endsName := func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	}
	for line := range strings.Lines(settings) {
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "//") && slices.Contains(strings.FieldsFunc(line, endsName), name) {
			return true
		}
	}
	return false
}

// describeChanges returns the variables that tell a handoff which b's agent starts how
// env differs from the user's shell, in all that chooses an endpoint, a key or a model.
func describeChanges(b Backend, env []string) []string {
	var set []string
	withheld := strings.Fields(os.Getenv(withheldVarsName))
	getenv := harness.Launch{Env: env}.Getenv
	for _, h := range all.Harnesses() {
		if h.Endpoint == nil {
			continue
		}
		routing := Plain(h).routingVars()
		for _, name := range slices.Concat(h.ClearedVars, routing) {
			users := config.ShellValue(name)
			// A harness with its own endpoint or key also sets variables that the backend leaves out.
			isCleared := slices.Contains(h.ClearedVars, name) || slices.Contains(h.Endpoint.Switches, name)
			replaced := isCleared && h == b.Harness && !b.usesSettings() && b.Env[name] == ""
			if replaced || b.Env[name] != "" && b.Env[name] != users {
				set = append(set, name)
			}
			if users != "" && slices.Contains(routing, name) && (replaced || getenv(name) != users) {
				withheld = append(withheld, name)
			}
		}
	}
	var entries []string
	add := func(variable string, names []string) {
		if len(names) > 0 {
			slices.Sort(names)
			entries = append(entries, variable+"="+strings.Join(slices.Compact(names), " "))
		}
	}
	add(config.BackendVarsName, set)
	add(withheldVarsName, withheld)
	return entries
}

// hasName reports whether names has a variable. Windows ignores the case of their names.
func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool {
		return other == name || runtime.GOOS == "windows" && strings.EqualFold(other, name)
	})
}

func without(list, removed []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(s string) bool { return slices.Contains(removed, s) })
}
