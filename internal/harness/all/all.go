// Package all lists the harnesses, and the default backends for a user with no config.
package all

import (
	_ "embed"
	"slices"
	"sync"

	"handoff/internal/config"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/acp"
	"handoff/internal/harness/claude"
	"handoff/internal/harness/codex"
	"handoff/internal/harness/dsh"
	"handoff/internal/harness/grok"
	"handoff/internal/harness/pi"
	"handoff/internal/harness/scripted"
)

// Harnesses returns every harness. The first is the default for a backend that has no
// type.
var Harnesses = sync.OnceValue(func() []*harness.Harness {
	return slices.Concat([]*harness.Harness{
		claude.Harness(),
		codex.Harness(),
		pi.Harness(),
		dsh.Harness(),
		acp.OpenCode(),
		acp.OhMyPi(),
		grok.Harness(),
		acp.Gemini(),
		acp.Qwen(),
		acp.Copilot(),
		acp.OpenClaw(),
	}, acp.Untested(), []*harness.Harness{acp.Generic(), scripted.Harness()})
})

// Lookup returns the harness of a type, or nil.
func Lookup(harnessType string) *harness.Harness {
	for _, h := range Harnesses() {
		if h.Type == harnessType {
			return h
		}
	}
	return nil
}

//go:embed config.yaml
var builtIn []byte

// Defaults returns the default values for the config.
func Defaults() config.Defaults {
	defaults := config.Defaults{YAML: builtIn, Type: Harnesses()[0].Type, Inheritable: map[string][]string{}}
	for _, h := range Harnesses() {
		defaults.Types = append(defaults.Types, h.Type)
		defaults.Inheritable[h.Type] = h.ClearedVars
	}
	return defaults
}

// LegacyLogs returns the readers of the logs that handoff-cli kept.
func LegacyLogs() []event.Summarizer {
	var readers []event.Summarizer
	for _, h := range Harnesses() {
		if h.LegacyLog != nil {
			readers = append(readers, h.LegacyLog)
		}
	}
	return readers
}
