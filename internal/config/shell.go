package config

import (
	"os"
	"slices"
	"strings"
)

// BackendVarsName is the variable in which handoff lists, for an agent, the variables
// of its endpoint, key and models that come from its backend and not from the user.
const BackendVarsName = "HANDOFF_BACKEND_VARS"

// SetForCaller reports whether handoff set a variable for the agent that started this process.
func SetForCaller(name string) bool {
	return slices.Contains(strings.Fields(os.Getenv(BackendVarsName)), name)
}

// ShellValue returns the value that the user gave a variable. It is "" for one that
// handoff set for a calling agent.
func ShellValue(name string) string {
	if SetForCaller(name) {
		return ""
	}
	return os.Getenv(name)
}

// Inherits reports whether the backend says `inherit_env: true`.
func (b Backend) Inherits() bool { return b.InheritEnv != nil && *b.InheritEnv }

func (b *Backend) inherit(names []string) {
	if !b.Inherits() {
		return
	}
	b.Inherited = map[string]string{}
	for _, name := range names {
		if value := ShellValue(name); value != "" && !b.Names(name) {
			b.Inherited[name] = value
		}
	}
}
