package supervisor

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"handoff/internal/event"
	"handoff/internal/store"
)

func TestNextAttempt(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	check, quota, billing := event.Failure{Kind: event.Check}, event.Failure{Kind: event.Quota}, event.Failure{Kind: event.Billing}
	quotaFor := func(d time.Duration) event.Failure { return event.Failure{Kind: event.Quota, ResetAt: now.Add(d)} }
	type failures = []event.Failure
	for name, c := range map[string]struct {
		backends string
		policy   store.Policy
		spent    map[string]time.Duration // as other jobs have recorded
		failures failures
		want     string // each next backend, with how long it waits; "end" if there is none
	}{
		"one attempt":                   {"a b", store.Policy{Attempts: 1}, nil, failures{check}, "end"},
		"attempts stay on one backend":  {"a b", store.Policy{Attempts: 3}, nil, failures{check, check, check}, "a a end"},
		"escalation has its own count":  {"a", store.Policy{Attempts: 2, Escalate: "z"}, nil, failures{check, check, check, check}, "a z z end"},
		"no escalation to itself":       {"a", store.Policy{Attempts: 1, Escalate: "a"}, nil, failures{check}, "end"},
		"escalation happens once":       {"a b", store.Policy{Attempts: 1, Escalate: "z"}, nil, failures{check, quota, check}, "z b end"},
		"a failover is no attempt":      {"a b", store.Policy{Attempts: 2}, nil, failures{quota, check, check}, "b b end"},
		"fallbacks go in order":         {"a b c", store.Policy{}, nil, failures{quota, {Kind: event.Network}, {Kind: event.Overloaded}}, "b c end"},
		"a spent fallback is skipped":   {"a b c", store.Policy{}, map[string]time.Duration{"b": time.Hour}, failures{quota}, "c"},
		"a login is never retried":      {"a b", store.Policy{WaitForReset: true}, nil, failures{{Kind: event.Auth}}, "end"},
		"nor is a timeout":              {"a b", store.Policy{Attempts: 5}, nil, failures{{Kind: event.Timeout}}, "end"},
		"it waits for the first reset":  {"a b", store.Policy{WaitForReset: true}, nil, failures{quotaFor(3 * time.Hour), quotaFor(time.Hour)}, "b b+1h0m0s"},
		"an unknown reset backs off":    {"a", store.Policy{WaitForReset: true}, nil, failures{quota, quota, quota}, "a+1m0s a+2m0s a+4m0s"},
		"a past reset is unknown":       {"a", store.Policy{WaitForReset: true}, nil, failures{quotaFor(-time.Hour)}, "a+1m0s"},
		"a check follows without delay": {"a", store.Policy{WaitForReset: true, Attempts: 2}, nil, failures{quota, check}, "a+1m0s a"},
		"credit is not waited for":      {"a b", store.Policy{WaitForReset: true}, nil, failures{billing, quotaFor(time.Hour), billing}, "b b+1h0m0s end"},
	} {
		t.Run(name, func(t *testing.T) {
			state := store.RetryState{Backends: strings.Fields(c.backends)}
			resetTime := func(name string) (time.Time, error) {
				if d, spent := c.spent[name]; spent {
					return now.Add(d), nil
				}
				return time.Time{}, nil
			}
			var got []string
			current := "a"
			for _, failure := range c.failures {
				next, ok := nextAttempt(c.policy, &state, current, failure, failure.Kind == event.Check, resetTime, now)
				current = next.backend
				switch {
				case !ok:
					got = append(got, "end")
				case state.NotBefore.IsZero():
					got = append(got, current)
				default:
					got = append(got, fmt.Sprintf("%s+%v", current, state.NotBefore.Sub(now)))
				}
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %v, want %s", got, c.want)
			}
		})
	}
}

func TestWaitingForAResetGivesUp(t *testing.T) {
	state, now := store.RetryState{Backends: []string{"a"}}, time.Now()
	for waits := 0; ; waits++ {
		_, ok := nextAttempt(store.Policy{WaitForReset: true}, &state, "a", event.Failure{Kind: event.Quota}, false, nil, now)
		if ok != (waits < maxWaits) || state.NotBefore.Sub(now) > longestPause {
			t.Fatalf("after %d waits: retry %v at %v", waits, ok, state.NotBefore)
		}
		if !ok {
			return
		}
	}
}
