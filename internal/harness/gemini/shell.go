package gemini

import (
	"strconv"
	"strings"

	"handoff/internal/event"
)

// A shellResult is a command's result, parsed from the text that the model received.
type shellResult struct {
	outcome event.Outcome
	code    *int
	output  string
}

// parseShell parses the labelled lines, such as "Exit Code: 2", around a command's
// output. The text has the exit code nowhere else. Old versions write every label, and
// current versions omit the empty ones. The labels are read from the end, because the
// output may contain similar lines.
func parseShell(s string) shellResult {
	switch {
	case strings.HasPrefix(s, "Command was cancelled"):
		return shellResult{outcome: event.NotRun, output: s}
	case strings.HasPrefix(s, "Command was automatically cancelled"), strings.HasPrefix(s, "Command timed out"):
		return shellResult{outcome: event.Failed, output: s}
	}
	r := shellResult{outcome: event.Unknown}
	if i := strings.LastIndex(s, "\nProcess Group PGID: "); i >= 0 {
		s, r.outcome = s[:i], event.OK
	}
	last := func(label string) string {
		i := strings.LastIndexByte(s, '\n')
		value, ok := strings.CutPrefix(s[i+1:], label)
		if i < 0 || !ok {
			return ""
		}
		s = s[:i]
		return strings.TrimPrefix(value, "(none)")
	}
	last("Background PIDs: ")
	signal := last("Signal: ")
	code, err := strconv.Atoi(last("Exit Code: "))
	s = strings.TrimSuffix(s, "\nError: (none)")
	if _, rest, ok := strings.Cut(s, "\nDirectory: "); ok && strings.HasPrefix(s, "Command: ") {
		_, s, _ = strings.Cut(rest, "\n")
	}
	output, labelled := strings.CutPrefix(s, "Output: ")
	switch {
	case signal != "" && signal != "0" && code == 0:
		r.outcome = event.Failed
	case err == nil:
		r.code = &code
	case labelled:
		r.outcome = event.OK
	}
	if output != "(empty)" {
		r.output = output
	}
	return r
}
