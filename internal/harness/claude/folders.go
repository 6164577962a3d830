package claude

import (
	"path/filepath"

	"handoff/internal/harness"
)

func folders(env harness.Env) harness.Folders {
	home := configDir(env)
	return harness.Folders{
		Home:          home,
		Skills:        []string{filepath.Join(home, "skills")},
		ProjectSkills: []string{".claude/skills"},
		Hooks: &harness.HookSettings{
			Path:   filepath.Join(home, "settings.json"),
			Events: []string{"SessionStart", "UserPromptSubmit", "PreCompact", "PostCompact", "Stop", "StopFailure"},
		},
		Sandbox: sandbox(home),
	}
}
