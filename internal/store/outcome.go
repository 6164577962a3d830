package store

import (
	"cmp"
	"slices"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/plumbing/proc"
	"handoff/internal/workspace"
)

// A CheckResult is how a run's check ended.
type CheckResult string

// The results of a check.
const (
	CheckPassed CheckResult = "passed"
	CheckFailed CheckResult = "failed"
)

// A Verdict is how a review ended.
type Verdict string

// The verdicts.
const (
	Approved  Verdict = "approved"
	Changes   Verdict = "changes"
	NoVerdict Verdict = "missing"
)

// NeverBegan reports whether the run ended before its agent was started. A run that
// handoff-cli made has no supervisor, and no record of its beginning.
func (r *Run) NeverBegan() bool {
	return r.Ended() && r.State.Began.IsZero() && r.SessionID == "" && r.State.Supervisor != (proc.ID{})
}

// Withdrawn reports whether the run is a follow-up that was cancelled before it began.
func (r *Run) Withdrawn() bool {
	return r.NeverBegan() && r.Status == Interrupted && !r.State.Stopped && r.ID != r.Task && r.Lead == "" && r.State.RetryOf == ""
}

// Live returns the earliest run that has not ended, or nil.
func (t Task) Live() *Run {
	if i := slices.IndexFunc(t, func(r *Run) bool { return !r.Ended() }); i >= 0 {
		return t[i]
	}
	return nil
}

// Stopped returns the last attempts of the jobs that a restart or a crash stopped,
// unless they have been retried or the person has gone on with the task in another way.
func (t Task) Stopped() (stopped []*Run) {
	for i, r := range t {
		if r.State.Stopped && !slices.ContainsFunc(t[i+1:], func(later *Run) bool {
			isFollowUp := later.Lead == "" && later.State.RetryOf == "" && !later.Withdrawn()
			return later.State.RetryOf == r.ID || isFollowUp && (!later.State.Began.IsZero() || later.StartedAt.After(*r.EndedAt))
		}) {
			stopped = append(stopped, r)
		}
	}
	return stopped
}

// Outcome returns the run whose status is the task's: the one in progress, or one that was
// stopped, or else the latest that counts.
func (t Task) Outcome() *Run {
	if live := t.Live(); live != nil {
		return live
	}
	if stopped := t.Stopped(); stopped != nil {
		return stopped[0]
	}
	return t.Newest(func(r *Run) bool { return !r.Withdrawn() })
}

// Unsent returns the runs at the end of the task whose prompts no agent has got.
func (t Task) Unsent() (unsent []*Run) {
	for i, r := range slices.Backward(t) {
		if !r.NeverBegan() {
			break
		}
		if !r.Withdrawn() && !slices.ContainsFunc(t[i+1:], func(later *Run) bool {
			return later.State.RetryOf == r.ID || slices.Contains(later.State.Resends, r.ID)
		}) {
			unsent = slices.Insert(unsent, 0, r)
		}
	}
	return unsent
}

// Check returns the result of the latest check, or "" if a run has changed files since.
func (t Task) Check() CheckResult {
	r := t.Newest(func(r *Run) bool { return r.Check != "" || r.ErrorKind == event.Check || len(r.ChangedFiles) > 0 })
	switch {
	case r == nil:
		return ""
	case r.ErrorKind == event.Check: // also at landing, and in runs of a release that did not set Check
		return CheckFailed
	}
	return r.Check
}

// Review returns the latest verdict, or "" if a run has changed files since.
func (t Task) Review() Verdict {
	if r := t.Newest(func(r *Run) bool { return r.Review != "" || len(r.ChangedFiles) > 0 }); r != nil {
		return r.Review
	}
	return ""
}

// Author returns the latest run that is not a switch for a review.
func (t Task) Author() *Run {
	return cmp.Or(t.Newest(func(r *Run) bool { return r.Mode != checkpoint.Review }), t.Last())
}

// Blocker returns the run that keeps other tasks from building on t, or nil. It may
// still be in progress. A task that the person has landed is good enough, however it ended.
func (t Task) Blocker() *Run {
	outcome := t.Outcome()
	if !outcome.Ended() {
		return outcome
	}
	if w := t.LastWorktree(); w != nil && w.ClosedBy() == workspace.Landed {
		return nil
	} else if outcome.Status == Success && t.Worktree() != nil {
		return nil
	}
	return outcome
}

// Folder returns the user's folder that the task is about: the one that its worktree came from,
// or else the one that it works in.
func (t Task) Folder() string {
	if w := t.LastWorktree(); w != nil && t.Last().Worktree != "" {
		return w.Origin
	}
	return t.Last().Cwd
}
