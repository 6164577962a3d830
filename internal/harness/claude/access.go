package claude

import (
	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
)

// applyAccess returns the flags for the turn's access level, and adds the level's rules to
// settings. Claude Code combines the rules from all sources: deny overrides ask, and ask
// overrides allow. So only a deny or an ask rule can override the user's own settings.
func applyAccess(turn harness.Turn, settings object) []string {
	rule := func(kind string, tools ...any) {
		rules, _ := ensureObject(settings, "permissions")[kind].([]any)
		ensureObject(settings, "permissions")[kind] = append(rules, tools...)
	}
	for _, server := range turn.MCP {
		if server.Trusted || turn.Access.Exceeds(access.Ask) {
			rule("allow", "mcp__"+server.Name)
		} else {
			rule("ask", "mcp__"+server.Name)
		}
	}
	switch turn.Access {
	case access.Ask:
		settings["useAutoModeDuringPlan"] = false
		return []string{"--permission-mode", "default"}
	case access.Workspace, access.Full:
		rule("allow", "Bash", "PowerShell", "WebFetch", "WebSearch")
		rule("deny", "EnterPlanMode") // only a user can leave plan mode
		if turn.Access == access.Full {
			ensureObject(settings, "sandbox")["enabled"] = false
		}
		return []string{"--permission-mode", "acceptEdits"}
	default:
		// Every command must be checked by allowedByLevel. Hooks, skills and the sandbox
		// could each run a command without that check.
		rule("ask", "Bash")
		rule("deny", "Edit", "Write", "NotebookEdit")
		settings["disableAllHooks"], settings["disableSkillShellExecution"] = true, true
		ensureObject(settings, "sandbox")["autoAllowBashIfSandboxed"] = false
		return []string{"--tools", "Bash,Read,Grep,Glob,WebFetch,WebSearch,ToolSearch", "--strict-mcp-config", "--permission-mode", "default"}
	}
}

// allowedByLevel reports whether an access level allows a request without asking the user.
// Full access is implemented here because Claude Code rejects its flag for full access
// when it runs as root.
func allowedByLevel(level access.Level, request event.Request) bool {
	switch level {
	case access.Full:
		return request.Kind != event.Question
	case access.ReadOnly:
		return request.Kind == event.RunCommand && harness.IsReadOnlyCommand(request.Text)
	default:
		return false
	}
}
