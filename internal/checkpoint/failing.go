package checkpoint

import (
	"slices"
	"strings"

	"handoff/internal/redact"
)

// FailingLines returns, redacted, what a failed command printed: all of a short
// output, and of a long one the lines that say most about why, and then its end.
func FailingLines(output string, r *redact.Redactor) string {
	const whole, end = 4000, 2000
	if len(output) <= whole {
		return clean(r, output, whole)
	}
	from := len(output) - end
	from += strings.IndexByte(output[from:len(output)-1], '\n') + 1
	lines := telling(output)
	slices.SortFunc(lines, func(a, b line) int { return a.from - b.from })
	var b strings.Builder
	for _, l := range lines {
		if l.to <= from {
			b.WriteString(strings.TrimRight(clean(r, r.Part(output, l.from, l.to), maxLineLength), "\n") + "\n")
		}
	}
	return b.String() + "[…]\n" + clean(r, r.Part(output, from, len(output)), whole)
}
