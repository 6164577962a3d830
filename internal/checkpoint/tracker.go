package checkpoint

import (
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/text"
)

// maxFailures is how many unresolved failures are tracked. Over the limit, the oldest
// command that is not a test or build is dropped first.
const maxFailures = 200

// An attempt is one execution of a shell line, with what is needed to compare it to other
// executions.
type attempt struct {
	kind      EvidenceKind
	key       string          // the same for lines that do the same thing
	dir       string          // the argument of its last cd, if any
	checks    []simpleCommand // its tests and builds
	printsEnv bool            // it prints environment variables, so its output is not stored

	failed, passed bool
}

func newAttempt(e event.Event) attempt {
	a := attempt{kind: Command}
	commands := parseShellLine(e.Text)
	var key []string
	statusHidden := e.Outcome == event.Unknown // whether a check's exit status is lost
	for i, cmd := range commands {
		a.printsEnv = a.printsEnv || cmd.printsEnvironment()
		switch {
		case cmd.kind != Command:
			a.checks = append(a.checks, cmd)
			statusHidden = statusHidden || i < len(commands)-1
			if a.kind != Test {
				a.kind = cmd.kind
			}
		case cmd.words[0] == "cd":
			a.dir = strings.Join(cmd.words[1:], " ")
			continue
		case cmd.piped && oneOf(cmd.words[0], "head", "tail", "tee", "cat", "grep"):
			continue
		}
		key = append(key, cmd.words...)
	}
	a.key = strings.Join(key, " ")

	a.failed, a.passed = e.Outcome == event.Failed, e.Outcome == event.OK
	if a.failed && len(commands) > 0 && commands[len(commands)-1].exitOneMeansNo() {
		// If the line also has a test or build, the status may come from that command. Only empty
		// output shows that it came from a command such as grep.
		noOutput := strings.TrimSpace(e.Output) == ""
		meansNo := e.ExitCode == nil && noOutput || e.ExitCode != nil && *e.ExitCode == 1 && (noOutput || a.kind == Command)
		a.failed, a.passed = !meansNo, meansNo && a.kind == Command
	}
	if statusHidden && a.kind != Command && e.Outcome != event.NotRun && reportsFailure(e.Output) {
		a.failed, a.passed = true, false
	}
	return a
}

// supersedes reports whether a replaces an old failure: it is the same command, or it
// passed and covers all of the old checks.
func (a *attempt) supersedes(old *attempt) bool {
	return (a.key == old.key || a.passed && len(a.checks) > 0 && a.coversAll(old.checks)) && (a.dir == old.dir || a.dir == "" || old.dir == "")
}

func (a *attempt) coversAll(checks []simpleCommand) bool {
	for _, failed := range checks {
		if !slices.ContainsFunc(a.checks, func(cmd simpleCommand) bool { return cmd.covers(failed) }) {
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

// A FailureTracker records which commands failed on their last attempt. A failure is resolved
// when the same command passes, even if its output is piped differently, or when a larger
// set of the same tests passes. The zero value is ready to use.
type FailureTracker struct {
	failures failures[event.Event]
}

// Add records a command event. It ignores partial events and other kinds.
func (t *FailureTracker) Add(e event.Event) {
	if e.Kind == event.Command && !e.Partial {
		a := newAttempt(e)
		e.Output = ""
		t.failures.add(a, e)
	}
}

// Failed returns the last attempt of each unresolved command, oldest first, without its
// output. The events are not redacted.
func (t *FailureTracker) Failed() (events []event.Event) {
	for _, f := range t.failures {
		events = append(events, f.value)
	}
	return events
}

var failureSummary = lazyRegexp(`(?m)^(?:--- )?FAIL\b|^FAILED\b|\b[1-9]\d* (?:failed|failing)\b|^npm (?:ERR!|error)|^make.*\*\*\*|^error(?:\[E\d+\])?: |\berror TS\d+|BUILD FAIL|Found [1-9]\d* errors?`)

// reportsFailure reports whether a check's own summary says that it failed.
func reportsFailure(output string) bool {
	for line := range strings.Lines(stripEscapes(text.Tail(output, 2000))) {
		if containsAny(line, "FAIL", "fail", "ERR!", "error", "***") && failureSummary().MatchString(line) {
			return true
		}
	}
	return false
}
