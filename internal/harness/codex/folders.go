package codex

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"handoff/internal/harness"
	"handoff/internal/plumbing/text"
)

func folders(env harness.Env) harness.Folders {
	home := codexHome(env)
	return harness.Folders{
		Home:          home,
		Skills:        []string{env.UserHome(harness.SharedSkills), filepath.Join(home, "skills")},
		ProjectSkills: []string{harness.SharedSkills, ".codex/skills"},
		Hooks: &harness.HookSettings{
			Path:   filepath.Join(home, "hooks.json"),
			Events: []string{"SessionStart", "UserPromptSubmit", "PreCompact", "PostCompact", "Stop"},
			Shell:  harness.PowerShell,
			Trust:  hookTrust{}, TrustPath: filepath.Join(home, "config.toml"),
		},
		Files: []harness.File{{Path: filepath.Join(home, "agents", "handoff-ds.toml"), Label: "subagent", Text: subagentConfig, Backend: "deepseek"}},
		Sandbox: &harness.Sandbox{
			MarkerVars: []string{"CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"},
			AllowRule:  &harness.File{Path: filepath.Join(home, "rules", "handoff.rules"), Label: "rule", Text: launchRule},
		},
	}
}

// launchRule returns the rule that lets `handoff launch` run outside the sandbox. It uses
// the absolute path, so that PATH cannot select another program. Codex matches a rule only
// against a plain command: one with a redirect, a substitution or a variable assignment
// stays in the sandbox.
func launchRule(program string) string {
	return fmt.Sprintf("# %s\nprefix_rule(pattern=[%q, \"launch\"], decision=\"allow\")\n", harness.InstallNotice, filepath.ToSlash(program))
}

//go:embed subagent.toml
var subagentTemplate string

func subagentConfig(program string) string {
	quoted := strconv.Quote(text.ShellQuote(filepath.ToSlash(program))) // Go's escapes are valid in a TOML string
	return strings.NewReplacer("{signature}", harness.InstallNotice, "{handoff}", quoted[1:len(quoted)-1], "\r\n", "\n").Replace(subagentTemplate)
}
