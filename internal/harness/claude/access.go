package claude

import (
	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
)

// confine returns the flags of the turn's access level, and adds its rules to
// settings. Rules from all sources add up, and deny beats ask beats allow, so
// only a deny or an ask rule holds against the user's own settings.
func confine(turn harness.Turn, settings object) []string {
	rule := func(kind string, tools ...any) {
		rules, _ := section(settings, "permissions")[kind].([]any)
		section(settings, "permissions")[kind] = append(rules, tools...)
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
		rule("deny", "EnterPlanMode") // it takes a person to leave it
		if turn.Access == access.Full {
			section(settings, "sandbox")["enabled"] = false
		}
		return []string{"--permission-mode", "acceptEdits"}
	default:
		// Every command must come to granted, past the hooks, skills and sandbox
		// that could each let it run.
		rule("ask", "Bash")
		rule("deny", "Edit", "Write", "NotebookEdit")
		settings["disableAllHooks"], settings["disableSkillShellExecution"] = true, true
		section(settings, "sandbox")["autoAllowBashIfSandboxed"] = false
		return []string{"--tools", "Bash,Read,Grep,Glob,WebFetch,WebSearch,ToolSearch", "--strict-mcp-config", "--permission-mode", "default"}
	}
}

// granted reports whether an access level itself allows a request. Full access is
// given this way because Claude Code refuses root its flag for it.
func granted(level access.Level, request event.Request) bool {
	switch level {
	case access.Full:
		return request.Kind != event.Question
	case access.ReadOnly:
		return request.Kind == event.RunCommand && harness.OnlyReads(request.Text)
	default:
		return false
	}
}
