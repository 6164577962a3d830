package store

import (
	"strings"
	"testing"
	"time"

	"handoff/internal/plumbing/proc"
)

func TestWhatIsLeftOfATask(t *testing.T) {
	// Each run is a word: its name, and then how it ended. A run that a restart stopped (!)
	// or that was cancelled (x) had begun if its name is a capital. b<a is a retry of a, and b+a resends it.
	for runs, want := range map[string]struct{ outcome, stopped, unsent string }{
		"A":             {"A", "", ""},
		"A! b!":         {"A", "A b", "b"},
		"A! b! C<A":     {"b", "b", ""},
		"A! b! C<A D<b": {"D", "", ""},
		"a! b<a!":       {"b", "b", "b"},
		"a! B+a":        {"B", "", ""},
		"a! b+a!":       {"a", "a b", "b"},
		"A bx":          {"A", "", ""},
		"ax":            {"a", "", "a"},
		"A! B":          {"B", "", ""},
		"A! bx":         {"A", "A", ""},
	} {
		var task Task
		now := time.Now()
		for word := range strings.FieldsSeq(runs) {
			r := &Run{ID: word[:1], Task: runs[:1], Status: Success, StartedAt: now.Add(-time.Hour), EndedAt: &now}
			r.State.Supervisor = proc.ID{PID: 1}
			if r.ID < "a" {
				r.State.Began = r.StartedAt
			}
			r.State.Stopped = strings.HasSuffix(word, "!")
			if r.State.Stopped || strings.HasSuffix(word, "x") {
				r.Status = Interrupted
			}
			if strings.Contains(word, "<") {
				r.State.RetryOf = word[2:3]
			} else if strings.Contains(word, "+") {
				r.State.Resends = []string{word[2:3]}
			}
			task = append(task, r)
		}
		names := func(runs []*Run) (s string) {
			for _, r := range runs {
				s += " " + r.ID
			}
			return strings.TrimSpace(s)
		}
		if outcome, stopped, unsent := task.Outcome().ID, names(task.Stopped()), names(task.Unsent()); outcome != want.outcome || stopped != want.stopped || unsent != want.unsent {
			t.Errorf("%s: the outcome is %s, with %q stopped and %q unsent; want %+v", runs, outcome, stopped, unsent, want)
		}
	}
}
