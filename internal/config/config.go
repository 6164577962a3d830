// Package config reads and edits the user's config.yaml.
//
// Each file is parsed into a tree whose nodes remember their file and line and
// whose scalars are the text as written. Includes are merged as trees, and only
// the merged tree is given meaning, so a mistake is reported where it was made.
//
// A backend's strings are filled in twice: ${VAR} at Load, and placeholders such
// as {model} at Expand. Both work from the text as written, so what one of them
// inserts is never read as a variable or a placeholder.
//
// An edit splices a file's text, so that all else in it stays as it was typed,
// and is saved only if loading the result shows that change and no other.
package config

import (
	"slices"
	"strings"

	"handoff/internal/access"
	"handoff/internal/plumbing/text"
)

// A Config is the user's settings, with includes merged and ${VAR} expanded.
type Config struct {
	Path     string    // the main file, which need not exist
	BuiltIn  bool      // whether Backends are the built-in ones, for want of the user's
	Backends []Backend // in order; the first is the default
	// SystemPrompt replaces the built-in one; nil if the user set none.
	SystemPrompt *string
	Language     text.Language // of tickets and reminders; the locale's unless set
	Reminder     Reminder
	Warnings     []string // each names its file and line

	root *node // what it was made from
}

// A Backend is a named harness with a model and an environment.
type Backend struct {
	Name        string
	Type        string
	Description string
	Model       string
	ProModel    string
	Account     string       // of its new tasks; empty for the one in use
	Access      access.Level // empty if not set
	Command     []string     // empty for the harness's own
	Args        []string
	Env         map[string]string
	// SystemPrompt replaces the config's; nil if the user set none.
	SystemPrompt *string
	Fallback     []string // the backends that take over when this one is spent
	MaxParallel  int      // zero for no limit

	file      string             // where the user can edit it
	templates map[place]template // how Command, Args and Env were written
	expanded  bool
}

// Backend returns the backend with a name. Letter case matters only between
// backends that differ in nothing else.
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
