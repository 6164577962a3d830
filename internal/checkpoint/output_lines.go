package checkpoint

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"handoff/internal/plumbing/text"
	"handoff/internal/redact"
)

const (
	maxLines      = 12
	maxLineLength = 400
)

// A scoredLine is the byte range of one line of output, with its importance.
type scoredLine struct{ from, to, score int }

// importantLines returns the lines of output that best explain a failure, the most
// important first. The last line is always included, because it is usually the summary.
func importantLines(output string) []scoredLine {
	var best []scoredLine
	var last scoredLine
	offset, bonus := 0, 0
	for s := range strings.Lines(output) {
		from := offset
		offset += len(s)
		s = strings.TrimSpace(s)
		if len(s) < 3 || strings.Trim(s, "=-_~^*─⎯ ") == "" {
			continue
		}
		// The line after a heading such as "--- FAIL" often gives the reason, so it gets a bonus
		// whatever it says.
		score := scoreLine(text.Head(s, maxLineLength))
		if isRoutine(s) {
			bonus = 0
		}
		last, bonus = scoredLine{from, offset, score + bonus}, 0
		if score == scoreHeading || score > 0 && strings.HasSuffix(s, ":") {
			bonus = 3
		}
		if last.score <= 0 || len(best) == maxLines && last.score <= best[maxLines-1].score {
			continue
		}
		if !slices.ContainsFunc(best, func(l scoredLine) bool { return equalIgnoringNumbers(strings.TrimSpace(output[l.from:l.to]), s) }) {
			i := 0
			for i < len(best) && best[i].score >= last.score {
				i++
			}
			best = slices.Insert(best, i, last)[:min(len(best)+1, maxLines)]
		}
	}
	if last.to > 0 && !slices.Contains(best, last) {
		best = append(best[:min(len(best), maxLines-1)], last)
	}
	return best
}

// equalIgnoringNumbers reports whether two lines differ in nothing but their numbers.
func equalIgnoringNumbers(a, b string) bool {
	for {
		a, b = strings.TrimLeft(a, "0123456789"), strings.TrimLeft(b, "0123456789")
		if a == "" || b == "" || a[0] != b[0] {
			return a == b
		}
		a, b = a[1:], b[1:]
	}
}

// The base scores of a line.
const (
	scoreMention = 1 // it contains a word such as "error" or "fail"
	scoreHeading = 3 // it names what failed
	scoreReason  = 5 // it says why
)

var filePosition = lazyRegexp(`^\S+\.\w+[:(]\d+[\d:,)]*:? +\S`)

// isRoutine reports whether a line is a test runner's report on something that did not fail.
func isRoutine(s string) bool {
	return hasAnyPrefix(s, "ok ", "ok\t", "? ", "?\t", "PASS", "--- PASS", "=== RUN", "✓", "✔")
}

func scoreLine(s string) int {
	lower := strings.ToLower(s)
	if hasAnyPrefix(lower, "ok ", "ok\t", "pass", "--- pass", "=== run", "✓", "✔", "at ", "file \"", "warning", "npm warn", "info", "[info", "debug", "[debug", "exit code") ||
		containsAny(s, " PASSED", "... ok", "warning:", "Warning:") {
		return 0
	}
	score := 0
	switch {
	case hasAnyPrefix(s, "E  ", "panic:", "fatal:", "error[", "error ", "ERROR", "[ERROR", "FATAL") ||
		containsAny(lower, "error:", "exception:", "error ts", "panicked at", "caused by", "错误"):
		score = scoreReason
	case hasAnyPrefix(s, "--- FAIL", "FAIL", "●", "✗", "✕", "×", "not ok"):
		score = scoreHeading
	case containsAny(lower, "error", "fail", "err!", "失败"):
		score = scoreMention
	}
	if containsAny(lower, "expected", "assert", "want ", "received", "undefined", "not found", "no such", "cannot ", "can't ", "could not", "unable to",
		"denied", "refused", "timed out", "mismatch", "missing", "invalid", "already ", "exceeded", "deadlock", "segmentation", "not defined", "unknown ") {
		score += 4
	}
	if first, _, _ := strings.Cut(s, " "); strings.HasSuffix(first, ":") && filePosition().MatchString(s) {
		score += 2
	}
	return score
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(p string) bool { return strings.Contains(s, p) })
}

var (
	ansiEscape = lazyRegexp(`\x1b(?:\[[0-9;?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))`)
	callID     = lazyRegexp(`\b(?:(?:srv)?toolu_\w{6,}|call_(?:\d\d_)?[A-Za-z0-9]{20,})`)
)

// stripEscapes removes terminal escape sequences, such as colours. An escape between a
// name and its secret value would hide the secret from the redactor.
func stripEscapes(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return ansiEscape().ReplaceAllString(s, "")
}

// stripCallIDs removes the ids of tool calls, which harnesses also quote in text.
func stripCallIDs(s string) string {
	if !containsAny(s, "toolu_", "call_") {
		return s
	}
	return callID().ReplaceAllStringFunc(s, func(id string) string {
		if redact.IsName(id) { // a function such as call_handleIncomingConnection
			return id
		}
		return "[id]"
	})
}

func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
