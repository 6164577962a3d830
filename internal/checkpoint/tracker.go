package checkpoint

import (
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/text"
)

// maxFailures is how many unresolved failures are followed. The oldest plain
// command gives way first.
const maxFailures = 200

// An attempt is one run of a shell line, as far as it bears on other runs.
type attempt struct {
	kind    EvidenceKind
	key     string // the same for lines that do the same thing
	dir     string // where it changed to, if it did
	checks  []step // its tests and builds
	private bool   // its output is the environment

	failed, passed bool
}

func judge(e event.Event) attempt {
	a := attempt{kind: Command}
	list := steps(e.Text)
	var key []string
	hidden := e.Outcome == event.Unknown // whether a check's exit status is lost
	for i, s := range list {
		a.private = a.private || s.printsEnvironment()
		switch {
		case s.kind != Command:
			a.checks = append(a.checks, s)
			hidden = hidden || i < len(list)-1
			if a.kind != Test {
				a.kind = s.kind
			}
		case s.words[0] == "cd":
			a.dir = strings.Join(s.words[1:], " ")
			continue
		case s.piped && oneOf(s.words[0], "head", "tail", "tee", "cat", "grep"):
			continue
		}
		key = append(key, s.words...)
	}
	a.key = strings.Join(key, " ")

	a.failed, a.passed = e.Outcome == event.Failed, e.Outcome == event.OK
	if a.failed && len(list) > 0 && list[len(list)-1].asks() {
		// With a check on the line, only silence shows that the status is grep's.
		silent := strings.TrimSpace(e.Output) == ""
		answered := e.ExitCode == nil && silent || e.ExitCode != nil && *e.ExitCode == 1 && (silent || a.kind == Command)
		a.failed, a.passed = !answered, answered && a.kind == Command
	}
	if hidden && a.kind != Command && e.Outcome != event.NotRun && reportsFailure(e.Output) {
		a.failed, a.passed = true, false
	}
	return a
}

// supersedes reports whether a says more about the present than an old failure.
func (a *attempt) supersedes(old *attempt) bool {
	return (a.key == old.key || a.passed && len(a.checks) > 0 && a.coversAll(old.checks)) && (a.dir == old.dir || a.dir == "" || old.dir == "")
}

func (a *attempt) coversAll(checks []step) bool {
	for _, failed := range checks {
		if !slices.ContainsFunc(a.checks, func(s step) bool { return s.covers(failed) }) {
			return false
		}
	}
	return len(checks) > 0
}

// failures holds a value for each command whose latest attempt failed.
type failures[T any] []failure[T]

type failure[T any] struct {
	attempt
	value T
}

func (f *failures[T]) add(a attempt, value T) {
	if !a.failed && !a.passed {
		return
	}
	for i := len(*f) - 1; i >= 0; i-- {
		if a.supersedes(&(*f)[i].attempt) {
			*f = slices.Delete(*f, i, i+1)
		}
	}
	if a.failed {
		*f = append(*f, failure[T]{a, value})
	}
	if len(*f) > maxFailures {
		i := max(slices.IndexFunc((*f)[:maxFailures/2], func(old failure[T]) bool { return len(old.checks) == 0 }), 0)
		*f = slices.Delete(*f, i, i+1)
	}
}

// A Tracker follows which commands failed when they were last tried. A failure
// is resolved by a pass of the same command, however its output is piped, or of
// a wider run of the same tests. The zero value is ready to use.
type Tracker struct {
	failures failures[event.Event]
}

// Add takes note of an event. All but whole commands are ignored.
func (t *Tracker) Add(e event.Event) {
	if e.Kind == event.Command && !e.Partial {
		a := judge(e)
		e.Output = ""
		t.failures.add(a, e)
	}
}

// Failed returns the last attempt of each such command, oldest first, without
// its output. They are not redacted.
func (t *Tracker) Failed() (list []event.Event) {
	for _, f := range t.failures {
		list = append(list, f.value)
	}
	return list
}

var failureReport = lazy(`(?m)^(?:--- )?FAIL\b|^FAILED\b|\b[1-9]\d* (?:failed|failing)\b|^npm (?:ERR!|error)|^make.*\*\*\*|^error(?:\[E\d+\])?: |\berror TS\d+|BUILD FAIL|Found [1-9]\d* errors?`)

// reportsFailure reports whether a check's own summary says that it failed.
func reportsFailure(output string) bool {
	for line := range strings.Lines(stripEscapes(text.Tail(output, 2000))) {
		if containsAny(line, "FAIL", "fail", "ERR!", "error", "***") && failureReport().MatchString(line) {
			return true
		}
	}
	return false
}
