// Package config reads the user's config.yaml.
package config

import "handoff/internal/access"

// A Config is the user's settings, with includes merged and ${VAR} expanded.
type Config struct {
	Path     string    // the main file, which need not exist
	BuiltIn  bool      // whether Backends are the built-in ones, for want of a file
	Backends []Backend // in order; the first is the default
	// SystemPrompt replaces the built-in one; nil if the user set none.
	SystemPrompt *string
	Warnings     []string // each names its file and line
}

// A Backend is a named harness with a model and an environment.
type Backend struct {
	Name        string
	Type        string
	Description string
	Model       string
	ProModel    string
	Access      access.Level // empty if not set
	Command     []string     // empty for the harness's own
	Args        []string
	Env         map[string]string
	// SystemPrompt replaces the config's; nil if the user set none.
	SystemPrompt *string
}
