package dsh

import (
	"fmt"
	"path/filepath"

	"handoff/internal/harness"
	"handoff/internal/harness/plugin"
)

// folders keeps the plugin in DSH's own home, because DSH does not start while a
// patch names a file that is missing.
func folders(env harness.Env) harness.Folders {
	home := homeDir(env)
	file := plugin.File(plugin.DSH, "dsh", filepath.Join(home, "plugins", "handoff.mjs"))
	file.Entry = &harness.Entry{
		Path: filepath.Join(home, "cordis.patch.yml"),
		Item: fmt.Sprintf("{insert: [{id: handoff, name: %q}]}", fileURL(file.Path)),
	}
	return harness.Folders{
		Home:          home,
		Skills:        []string{env.UserHome(harness.SharedSkills), filepath.Join(home, "skills")},
		ProjectSkills: []string{harness.SharedSkills, ".dsh/skills"},
		Files:         []harness.File{file},
	}
}
