package text

import "strings"

// A Fences follows the fenced code blocks of a Markdown text, line by line.
type Fences struct {
	Open string // the fence of the block that is not yet closed
}

// Code takes the next line, and reports whether it is in a block or fences one.
func (f *Fences) Code(line string) bool {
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
