// Package plugin holds the plugins that `handoff init` installs in harnesses
// that have no command hooks.
//
// A plugin only forwards facts to `handoff hook` and injects the answer, as
// harness.PluginHooks describes. The plugins share hook.js, and each is installed
// as one file with that module in the place of its import.
package plugin

import (
	_ "embed"
	"strings"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// A Source is the code of one plugin.
type Source = string

// The plugins.
var (
	//go:embed dsh.js
	DSH Source
	//go:embed pi.js
	Pi Source // also for Oh My Pi
	//go:embed opencode.js
	OpenCode Source
)

//go:embed hook.js
var hook string

// File returns a plugin as the file at path, for a harness of a type.
func File(source Source, harnessType, path string) harness.File {
	return harness.File{Path: path, What: "plugin", Text: func(program string) string {
		installed, _ := jsonl.Encode(map[string]string{"program": program, "harness": harnessType}) // strings always encode
		// OpenCode takes every export for a plugin.
		shared := strings.NewReplacer("\nexport ", "\n", "{ program: 'handoff', harness: '' }", strings.TrimSpace(string(installed))).Replace(hook)
		_, own, _ := strings.Cut(source, " from './hook.js'")
		return "// Written by `handoff init`, and removed by `handoff uninstall`.\n" + shared + own
	}}
}
