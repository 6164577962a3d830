package checkpoint

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"handoff/internal/plumbing/text"
)

const (
	maxLines      = 12
	maxLineLength = 400
)

// A line is a range of a command's output, with how much it tells.
type line struct{ from, to, score int }

// telling returns the lines of an output that say most about why it failed,
// the most telling first. The last line, usually the verdict, is among them.
func telling(output string) []line {
	var best []line
	var last line
	at, lead := 0, 0
	for s := range strings.Lines(output) {
		from := at
		at += len(s)
		s = strings.TrimSpace(s)
		if len(s) < 3 || strings.Trim(s, "=-_~^*─⎯ ") == "" {
			continue
		}
		// What follows a heading such as "--- FAIL" is often the reason, in any words.
		score := scoreLine(text.Head(s, maxLineLength))
		last, lead = line{from, at, score + lead}, 0
		if score == heading || score > 0 && strings.HasSuffix(s, ":") {
			lead = 3
		}
		if last.score <= 0 || len(best) == maxLines && last.score <= best[maxLines-1].score {
			continue
		}
		if !slices.ContainsFunc(best, func(l line) bool { return alike(strings.TrimSpace(output[l.from:l.to]), s) }) {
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

// alike reports whether two lines differ in nothing but their numbers.
func alike(a, b string) bool {
	for {
		a, b = strings.TrimLeft(a, "0123456789"), strings.TrimLeft(b, "0123456789")
		if a == "" || b == "" || a[0] != b[0] {
			return a == b
		}
		a, b = a[1:], b[1:]
	}
}

// How much a line tells.
const (
	mention = 1 // it has a word of failure in it
	heading = 3 // it names what failed
	reason  = 5 // it says why
)

var position = lazy(`^\S+\.\w+[:(]\d+[\d:,)]*:? +\S`)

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
		score = reason
	case hasAnyPrefix(s, "--- FAIL", "FAIL", "●", "✗", "✕", "×", "not ok"):
		score = heading
	case containsAny(lower, "error", "fail", "err!", "失败"):
		score = mention
	}
	if containsAny(lower, "expected", "assert", "want ", "received", "undefined", "not found", "no such", "cannot ", "can't ", "could not", "unable to",
		"denied", "refused", "timed out", "mismatch", "missing", "invalid", "already ", "exceeded", "deadlock", "segmentation", "not defined", "unknown ") {
		score += 4
	}
	if first, _, _ := strings.Cut(s, " "); strings.HasSuffix(first, ":") && position().MatchString(s) {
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
	escape = lazy(`\x1b(?:\[[0-9;?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))`)
	callID = lazy(`\b(?:(?:srv)?toolu_\w{6,}|call_(?:\d\d_)?[A-Za-z0-9]{20,})`)
)

// stripEscapes removes colours and the like, which can stand between a secret
// and the name that gives it away.
func stripEscapes(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return escape().ReplaceAllString(s, "")
}

// stripCallIDs removes the ids of tool calls, which harnesses also quote in text.
func stripCallIDs(s string) string {
	if !containsAny(s, "toolu_", "call_") {
		return s
	}
	return callID().ReplaceAllString(s, "[id]")
}

func lazy(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
