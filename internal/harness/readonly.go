package harness

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// shellToken matches a separator, or a word in which the shell expands nothing.
var shellToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^ *(\|\|?|&&|;|2>&1|2>/dev/null|(?:[\pL\pN_./:=@%+,^-][\pL\pN_./:=@%+,^~-]*|'[^']*'|"[^"$\\!` + "`" + `]*")+)`)
})

// IsReadOnlyCommand reports whether a shell line is certain to change nothing. It knows only a few
// programs and the simplest syntax, and returns false for everything else.
func IsReadOnlyCommand(line string) bool {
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
			if !isReadOnlyArgv(words) {
				return false
			}
			words = nil
		default:
			words = append(words, strings.NewReplacer(`'`, "", `"`, "").Replace(token[1]))
		}
	}
	return isReadOnlyArgv(words)
}

func isReadOnlyArgv(words []string) bool {
	if len(words) == 0 {
		return false
	}
	without := func(options ...string) bool {
		return !slices.ContainsFunc(words[1:], func(word string) bool {
			return slices.ContainsFunc(options, func(option string) bool { return strings.HasPrefix(word, option) })
		})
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
