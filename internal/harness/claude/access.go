package claude

import (
	"regexp"
	"slices"
	"strings"
	"sync"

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
		return request.Kind == event.RunCommand && onlyReads(request.Text)
	default:
		return false
	}
}

// shellToken matches a separator, or a word in which the shell expands nothing.
var shellToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^ *(\|\|?|&&|;|2>&1|2>/dev/null|(?:[\pL\pN_./:=@%+,^-][\pL\pN_./:=@%+,^~-]*|'[^']*'|"[^"$\\!` + "`" + `]*")+)`)
})

// onlyReads reports whether a shell line is certain to change nothing. It knows
// a few programs and the plainest syntax, and says no to everything else.
func onlyReads(line string) bool {
	var words []string
	for line = strings.TrimSpace(line); line != ""; {
		token := shellToken().FindStringSubmatch(line)
		if token == nil {
			return false
		}
		line = line[len(token[0]):]
		switch token[1] {
		case "2>&1", "2>/dev/null":
			if line != "" && !strings.ContainsAny(line[:1], " |;") {
				return false
			}
		case "|", "||", "&&", ";":
			if !reads(words) {
				return false
			}
			words = nil
		default:
			words = append(words, strings.NewReplacer(`'`, "", `"`, "").Replace(token[1]))
		}
	}
	return reads(words)
}

func reads(words []string) bool {
	if len(words) == 0 {
		return false
	}
	without := func(options ...string) bool {
		return !slices.ContainsFunc(words[1:], func(word string) bool { return hasPrefix(word, options...) })
	}
	switch words[0] {
	case "cat", "cut", "diff", "echo", "head", "ls", "nl", "pwd", "stat", "tail", "wc":
		return true
	case "grep": // Claude Code may run ugrep in its place
		return without("--filter", "--pager", "--view", "--save", "--config", "---", "--query", "-Q")
	case "rg":
		return without("--pre", "--hostname-bin")
	case "find":
		return without("-delete", "-exec", "-fls", "-fprint", "-ok", "-rm")
	case "git":
		subcommands := []string{"blame", "diff", "log", "ls-files", "ls-tree", "merge-base", "rev-parse", "show", "status"}
		return len(words) > 1 && slices.Contains(subcommands, words[1]) && without("--ou", "--ext-diff", "--help")
	default:
		return false
	}
}
