package checkpoint

import (
	"strings"

	"handoff/internal/plumbing/text"
	"handoff/internal/redact"
)

// Clean returns s as a checkpoint would keep it: redacted, without terminal escapes, and
// at most limit bytes long.
func Clean(r *redact.Redactor, s string, limit int) string { return sanitize(r, s, limit) }

// CutBrief splits a prompt around the first brief in it. If it has none, all is before.
func CutBrief(prompt string) (before, brief, after string) {
	before, _, brief, after, _ = cutBrief(prompt)
	return before, brief, after
}

// ErrorLines returns the redacted lines that best explain the output of a call that
// failed. If none does, it returns the last line.
func ErrorLines(r *redact.Redactor, output string) (lines []string) {
	output = stripEscapes(output)
	for i, l := range importantLines(output) {
		if l.score > 0 || i == 0 {
			lines = append(lines, strings.TrimSpace(r.Substring(output, l.from, l.from+len(text.Head(output[l.from:l.to], maxLineLength)))))
		}
	}
	return lines
}
