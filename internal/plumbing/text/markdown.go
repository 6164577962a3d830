package text

import "strings"

// A FenceTracker tracks the fenced code blocks of a Markdown text, line by line.
type FenceTracker struct {
	Open string // the opening fence of the current block; empty outside a block
}

// InCode consumes the next line, and reports whether it is a fence or is inside a code block.
func (f *FenceTracker) InCode(line string) bool {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return f.Open != ""
	}
	rest := strings.TrimLeft(line, line[:1])
	switch {
	case f.Open == "" && line[0] == '`' && strings.Contains(rest, "`"):
		return false // a code span
	case f.Open == "":
		f.Open = line[:len(line)-len(rest)]
	case rest == "" && strings.HasPrefix(line, f.Open):
		f.Open = ""
	}
	return true
}
