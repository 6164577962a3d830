// Package config reads and edits the user's config.yaml.
//
// Each file is parsed into a tree. Every node records its file and line, and scalars
// keep their original text. Included files are merged as trees, and only the merged
// tree is decoded into a Config. An error can therefore name the file and line that
// caused it.
//
// A backend's strings are expanded in two steps: Load expands ${VAR}, and Expand
// expands placeholders such as {model}. Both steps look only at the original text, so
// an inserted value is never treated as another variable or placeholder.
//
// An edit replaces only the affected part of a file's text, so comments and formatting
// are kept. It is saved only if loading the new text gives exactly the intended change.
package config

import (
	"slices"
	"strings"

	"handoff/internal/access"
	"handoff/internal/plumbing/text"
	"handoff/internal/price"
)

// A Config is the user's settings, with includes merged and ${VAR} expanded.
type Config struct {
	Path     string    // the main file, which need not exist
	BuiltIn  bool      // true if the user defined no backends, so Backends are the built-in ones
	Backends []Backend // in order; the first is the default
	// SystemPrompt replaces the built-in system prompt. It is nil if not set.
	SystemPrompt *string
	Language     text.Language // for tickets and reminders; defaults to the locale's language
	Reminder     Reminder
	// SwitchOnLimit moves a person's session to its backend's fallback when it hits a usage limit.
	SwitchOnLimit bool
	Projects      []Project
	Hosts         []Host
	Notify        string   // a shell line or "desktop"; empty for no notices
	Warnings      []string // each names its file and line

	root *node // the merged tree that this Config was decoded from
}

// A Backend is a named harness with a model and an environment.
type Backend struct {
	Name        string
	Type        string
	Description string
	Model       string
	ProModel    string
	Account     string       // the account for new tasks; empty for the harness's current account
	Access      access.Level // empty if not set
	Command     []string     // empty for the harness's default command
	Args        []string
	Env         map[string]string
	// SystemPrompt overrides Config.SystemPrompt. It is nil if not set.
	SystemPrompt *string
	Fallback     []string     // the backends to try when this one is unavailable or over its limit
	MaxParallel  int          // zero for no limit
	Price        *price.Rates // nil if not set
	// Login allows the user's login to be sent to the backend's own endpoint.
	Login bool
	// InheritEnv says whether the user's shell chooses the endpoint, key and models. It is
	// nil if not set.
	InheritEnv *bool
	// Inherited holds the variables that InheritEnv takes from the shell.
	Inherited map[string]string

	file      string                // the config file that defines it
	templates map[fieldKey]template // the original form of Command, Args and Env
	expanded  bool
}

// Backend finds a backend by name. It prefers an exact match, and otherwise ignores
// letter case.
func (c *Config) Backend(name string) (Backend, bool) {
	i := slices.IndexFunc(c.Backends, func(b Backend) bool { return b.Name == name })
	if i < 0 {
		i = slices.IndexFunc(c.Backends, func(b Backend) bool { return strings.EqualFold(b.Name, name) })
	}
	if i < 0 {
		return Backend{}, false
	}
	return c.Backends[i], true
}
