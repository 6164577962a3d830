package claude

import (
	"path/filepath"

	"handoff/internal/harness"
	"handoff/internal/plumbing/text"
)

// sandbox describes the sandbox of Claude Code's shell. An exempt command still needs the
// user's permission, as any other command outside the sandbox does.
func sandbox(home string) *harness.Sandbox {
	return &harness.Sandbox{
		MarkerVars: []string{"SANDBOX_RUNTIME"},
		Exemption: &harness.Exemption{
			Object: "sandbox", List: "excludedCommands",
			Pattern: func(program string) string { return text.ShellQuote(filepath.ToSlash(program)) + " launch *" },
			Needed:  func() bool { return sandboxIsOn(home) },
		},
	}
}

// sandboxIsOn reports whether the user's settings, or those of the current folder, turn the
// sandbox on.
func sandboxIsOn(home string) bool {
	for _, path := range []string{".claude/settings.local.json", ".claude/settings.json", filepath.Join(home, "settings.json")} {
		settings, _ := readSettings(".", path)
		sandbox, _ := settings["sandbox"].(object)
		if enabled, set := sandbox["enabled"].(bool); set {
			return enabled
		}
	}
	return false
}
