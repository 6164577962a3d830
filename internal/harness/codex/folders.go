package codex

import (
	"path/filepath"

	"handoff/internal/harness"
)

func folders(env harness.Env) harness.Folders {
	home := homeOf(env)
	return harness.Folders{
		Home:          home,
		Skills:        []string{env.UserHome(harness.SharedSkills), filepath.Join(home, "skills")},
		ProjectSkills: []string{harness.SharedSkills, ".codex/skills"},
		Hooks: &harness.HookSettings{
			Path:   filepath.Join(home, "hooks.json"),
			Events: []string{"SessionStart", "UserPromptSubmit", "PreCompact", "PostCompact", "Stop"},
		},
	}
}
