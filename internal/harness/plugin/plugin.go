// Package plugin holds the plugins that `handoff init` installs in harnesses
// that have no command hooks.
//
// A plugin only sends events to `handoff hook` and adds the answer to the
// conversation, as harness.PluginHooks describes. All plugins import hook.js. Each is
// installed as a single file, in which the import is replaced by the code of hook.js.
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

// File returns the file that installs a plugin at path, for the given harness type.
func File(source Source, harnessType, path string) harness.File {
	return harness.File{Path: path, Label: "plugin", Text: func(program string) string {
		installed, _ := jsonl.Encode(map[string]string{"program": program, "harness": harnessType}) // strings always encode
		// Remove the exports of hook.js, because OpenCode treats every export as a plugin.
		shared := strings.NewReplacer("\nexport ", "\n", "{ program: 'handoff', harness: '' }", strings.TrimSpace(string(installed))).Replace(hook)
		_, own, _ := strings.Cut(source, " from './hook.js'")
		return "// Written by `handoff init`, and removed by `handoff uninstall`.\n" + shared + own
	}}
}
