package harness

import (
	"slices"
	"strings"
	"unicode"
)

// TrimElements removes the named elements, such as <system-reminder>…</system-reminder>,
// from the start and the end of prompt. One in the middle is probably quoted, and stays.
func TrimElements(prompt string, names ...string) string {
	for {
		prompt = strings.TrimSpace(prompt)
		if !strings.HasPrefix(prompt, "<") && !strings.HasSuffix(prompt, ">") {
			return prompt
		}
		before := len(prompt)
		for _, name := range names {
			prompt = trimElement(prompt, name)
		}
		if len(prompt) == before {
			return prompt
		}
	}
}

func trimElement(prompt, name string) string {
	plain, withAttributes, closing := "<"+name+">", "<"+name+" ", "</"+name+">"
	if strings.HasPrefix(prompt, plain) || strings.HasPrefix(prompt, withAttributes) {
		if _, rest, closed := strings.Cut(prompt, closing); closed {
			return rest
		}
	}
	if strings.HasSuffix(prompt, closing) {
		if start := max(strings.LastIndex(prompt, plain), strings.LastIndex(prompt, withAttributes)); start >= 0 {
			return prompt[:start]
		}
	}
	return prompt
}

// CommandRequest returns a line such as "/goal TEXT" if it is a built-in command that gives
// the agent work. For any other line, "/goal pause" and "/model NAME" included, it returns "".
func CommandRequest(line string) string {
	name, argument := cutWord(line)
	takesRequest := slices.Contains([]string{"/goal", "/plan", "/ultraplan", "/loop", "/fleet"}, strings.ToLower(name))
	controls := []string{"", "cancel", "clear", "copy", "edit", "exit", "none", "off", "on", "open", "pause", "reset", "resume", "set", "share", "show", "status", "stop"}
	if !takesRequest || slices.Contains(controls, strings.ToLower(argument)) {
		return ""
	}
	return name + " " + argument
}

// cutWord splits s after its first word, and trims both parts.
func cutWord(s string) (word, rest string) {
	s = strings.TrimSpace(s)
	if end := strings.IndexFunc(s, unicode.IsSpace); end >= 0 {
		return s[:end], strings.TrimSpace(s[end:])
	}
	return s, ""
}
