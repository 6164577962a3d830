package pi

import (
	"path/filepath"

	"handoff/internal/harness"
	"handoff/internal/harness/plugin"
)

func folders(env harness.Env) harness.Folders {
	home := agentDir(env)
	return harness.Folders{
		Home:          home,
		Skills:        []string{env.UserHome(harness.SharedSkills), filepath.Join(home, "skills")},
		ProjectSkills: []string{harness.SharedSkills, ".pi/skills"},
		Files:         []harness.File{plugin.File(plugin.Pi, "pi", filepath.Join(home, "extensions", "handoff.js"))},
	}
}
