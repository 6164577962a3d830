package checkpoint

import (
	"slices"
	"strings"

	"handoff/internal/redact"
)

// FailingLines returns the redacted output of a failed command. A short output is returned
// in full. For a long one, it returns the lines that best explain the failure, followed by
// the end of the output.
func FailingLines(output string, r *redact.Redactor) string {
	const maxShortOutput, tailBytes = 4000, 2000
	if len(output) <= maxShortOutput {
		return sanitize(r, output, maxShortOutput)
	}
	from := len(output) - tailBytes
	from += strings.IndexByte(output[from:len(output)-1], '\n') + 1
	lines := importantLines(output)
	slices.SortFunc(lines, func(a, b scoredLine) int { return a.from - b.from })
	var b strings.Builder
	for _, l := range lines {
		if l.to <= from {
			b.WriteString(strings.TrimRight(sanitize(r, r.Substring(output, l.from, l.to), maxLineLength), "\n") + "\n")
		}
	}
	return b.String() + "[…]\n" + sanitize(r, r.Substring(output, from, len(output)), maxShortOutput)
}
