package codex

import (
	"slices"
	"strings"

	"handoff/internal/plumbing/text"
)

// shellLine returns the line that argv runs, without the shell around it.
func shellLine(argv []string) string {
	if script, ok := shellScript(argv); ok {
		return script
	}
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = text.ShellQuote(word)
	}
	return strings.Join(words, " ")
}

// unwrapShell is like shellLine, for an argument list that has been quoted into one
// string.
func unwrapShell(command string) string {
	if script, ok := shellScript(splitWords(command)); ok {
		return script
	}
	return command
}

func shellScript(argv []string) (string, bool) {
	if len(argv) < 3 {
		return "", false
	}
	program := strings.TrimSuffix(strings.ToLower(argv[0][strings.LastIndexAny(argv[0], `/\`)+1:]), ".exe")
	flag := strings.ToLower(argv[len(argv)-2])
	isShell := slices.Contains([]string{"sh", "bash", "zsh", "dash", "fish", "pwsh", "powershell", "cmd"}, program)
	return argv[len(argv)-1], isShell && slices.Contains([]string{"-c", "-lc", "-command", "/c"}, flag)
}

// splitWords undoes POSIX quoting. It returns nil if a quote is left open.
func splitWords(line string) []string {
	var words []string
	var word []byte
	var quote byte
	begun := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == ' ' && quote == 0:
			if begun {
				words = append(words, string(word))
			}
			word, begun = word[:0], false
			continue
		case c == quote && quote != 0:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == '\\' && i+1 < len(line) && (quote == 0 || quote == '"' && strings.IndexByte("$`\"\\", line[i+1]) >= 0):
			i++
			word = append(word, line[i])
		default:
			word = append(word, c)
		}
		begun = true
	}
	if quote != 0 {
		return nil
	}
	if begun {
		words = append(words, string(word))
	}
	return words
}
