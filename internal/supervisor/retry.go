package supervisor

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"handoff/internal/backend"
	"handoff/internal/event"
	"handoff/internal/store"
)

// With no known reset time, --wait-for-reset doubles its pause from firstPause up
// to longestPause. With or without one, it gives up after maxWaits.
const (
	firstPause   = time.Minute
	longestPause = 30 * time.Minute
	maxWaits     = 20
)

// transient lists the failures that say nothing about the task, so that another
// backend, or the same one later, may succeed.
var transient = []event.ErrorKind{event.Quota, event.Billing, event.Overloaded, event.Network}

// A retry is the attempt that follows a failed one.
type retry struct {
	backend string
	reason  string // for the person

}

// nextAttempt returns the attempt that follows a failure on the backend current, or
// false if the policy allows none. It records the failure in state. rejected says that the
// agent can mend it.
func nextAttempt(policy store.Policy, state *store.RetryState, current string, failure event.Failure, rejected bool, resetTime backend.ResetTime, now time.Time) (retry, bool) {
	state.NotBefore = time.Time{}
	switch {
	case rejected:
		return retryRejected(policy, state, current, failure.Kind)
	case slices.Contains(transient, failure.Kind):
		return failOver(policy, state, current, failure, resetTime, now)
	}
	return retry{}, false
}

// hasFallback reports whether another backend would take over at once from current.
func hasFallback(state store.RetryState, current string, resetTime backend.ResetTime, now time.Time) bool {
	state.Unavailable = maps.Clone(state.Unavailable) // failOver writes to it
	_, ok := failOver(store.Policy{}, &state, current, event.Failure{Kind: event.Overloaded}, resetTime, now)
	return ok
}

func retryRejected(policy store.Policy, state *store.RetryState, current string, kind event.ErrorKind) (retry, bool) {
	mend, what := "fix the failed check", "the failed check"
	switch kind {
	case event.Review:
		mend, what = "make the changes that the review asks for", "the review"
	case event.Conflict:
		mend, what = "resolve the conflict", "the conflict"
	}
	state.FailedChecks++
	if state.FailedChecks < policy.Attempts {
		return retry{current, mend}, true
	}
	if policy.Escalate == "" || policy.Escalate == current || state.Escalated {
		return retry{}, false
	}
	state.Backends = slices.Concat([]string{policy.Escalate}, state.Backends[1:])
	state.Escalated, state.FailedChecks = true, 0
	return retry{policy.Escalate, "escalate after " + what}, true
}

func failOver(policy store.Policy, state *store.RetryState, current string, failure event.Failure, resetTime backend.ResetTime, now time.Time) (retry, bool) {
	if state.Unavailable == nil {
		state.Unavailable = map[string]time.Time{}
	}
	state.Unavailable[current] = failure.ResetAt
	if !failure.ResetAt.After(now) {
		state.Unavailable[current] = now.Add(min(firstPause<<state.Waits, longestPause))
	}
	if failure.Kind == event.Billing {
		state.OutOfCredit = append(state.OutOfCredit, current)
	}
	candidates := slices.DeleteFunc(slices.Clone(state.Backends), func(name string) bool { return slices.Contains(state.OutOfCredit, name) })
	next, at, err := backend.NextAvailable(candidates, func(name string) (time.Time, error) {
		if at, failed := state.Unavailable[name]; failed {
			return at, nil
		}
		return resetTime(name)
	})
	if err != nil || next == "" {
		return retry{}, false
	}
	if !at.IsZero() {
		if !policy.WaitForReset || state.Waits == maxWaits {
			return retry{}, false
		}
		state.Waits++
		state.NotBefore = at
	}
	return retry{next, fmt.Sprintf("go on after %s failed (%s)", current, failure.Kind)}, true
}

// NextPrompt returns what the agent is sent after the job's last attempt failed for a
// reason, such as "quota".
func NextPrompt(job store.Job, reason string) string {
	if job.Feedback != nil {
		return job.WithRequest(job.Feedback.Text)
	}
	return job.WithRequest(fmt.Sprintf("The last turn was cut short (%s), and its work may be half done. Look at the files, and finish it.", reason))
}
