package checkpoint

import (
	"slices"

	"handoff/internal/event"
)

// maxFailures is how many unresolved failures are tracked. Over the limit, the oldest
// command that is not a test or build is dropped first.
const maxFailures = 200

// failures holds a value for each command whose latest attempt failed.
type failures[T any] struct {
	list []*failure[T] // oldest first
	// mayHaveLookups is false if no failure in the list is of a command that only reads.
	mayHaveLookups bool
}

type failure[T any] struct {
	attempt
	value T
}

func (f *failures[T]) add(a attempt, value T) {
	if !a.failed && !a.passed {
		return
	}
	// Most commands only read, and those can supersede only their own kind.
	if !a.onlyReads || f.mayHaveLookups {
		f.list = slices.DeleteFunc(f.list, func(old *failure[T]) bool { return a.supersedes(&old.attempt) })
	}
	if a.onlyReads {
		f.mayHaveLookups = a.failed || f.mayHaveLookups && a.foundNothing
	}
	if a.failed {
		f.list = append(f.list, &failure[T]{a, value})
	}
	if len(f.list) > maxFailures {
		i := max(slices.IndexFunc(f.list[:maxFailures/2], func(old *failure[T]) bool { return len(old.checks) == 0 }), 0)
		f.list = slices.Delete(f.list, i, i+1)
	}
}

// supersedes reports whether an old failure no longer counts after a. It removes from old the
// checks that a ran again, so that several lines together can resolve it.
func (a *attempt) supersedes(old *attempt) bool {
	switch {
	case old.onlyReads && a.passed && !a.foundNothing:
		return true // the agent looked for something in the wrong place, and went on
	case !a.sameDir(&old.shellLine):
		return false
	case a.key == old.key:
		return true
	case len(old.checks) == 0:
		return a.passed && len(old.commands) > 0 && a.repeats(old.actions)
	case len(a.checks) == 0 || a.mistyped:
		return false
	case old.mistyped && a.kind == old.kind:
		return true
	}
	ranAgain := func(check simpleCommand) bool {
		return anyCovers(a.passedChecks, check) || anyCovers(a.failedChecks, check)
	}
	if slices.ContainsFunc(old.failedChecks, ranAgain) {
		old.failedChecks = slices.DeleteFunc(slices.Clone(old.failedChecks), ranAgain)
	}
	return len(old.failedChecks) == 0
}

// sameDir reports whether two lines may have run in the same folder.
func (l *shellLine) sameDir(other *shellLine) bool {
	return l.dir == other.dir || l.dir == "" || other.dir == ""
}

// repeats reports whether the line has each of the actions.
func (l *shellLine) repeats(actions []simpleCommand) bool {
	for _, old := range actions {
		if !slices.ContainsFunc(l.actions, old.sameAction) {
			return false
		}
	}
	return true
}

func anyCovers(checks []simpleCommand, other simpleCommand) bool {
	return slices.ContainsFunc(checks, func(check simpleCommand) bool { return check.covers(other) })
}

// A FailureTracker records which commands failed on their last attempt. A failure is resolved
// when the same command, or a larger set of the same tests, passes within any later line.
// A mistyped check is forgotten when another check of its kind runs. Unlike a checkpoint, it
// keeps a failed look-up such as `cat missing`. The zero value is ready to use.
type FailureTracker struct {
	failures failures[event.Event]
}

// Add records a command event. It ignores partial events and other kinds.
func (t *FailureTracker) Add(e event.Event) {
	if e.Kind == event.Command && !e.Partial {
		a := newAttempt(e)
		if a.onlyReads {
			a.onlyReads, a.actions = false, a.commands
		}
		e.Output = ""
		t.failures.add(a, e)
	}
}

// Failed returns the last attempt of each unresolved command, oldest first, without its
// output. The events are not redacted.
func (t *FailureTracker) Failed() (events []event.Event) {
	for _, f := range t.failures.list {
		events = append(events, f.value)
	}
	return events
}
