package codex

import (
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// A turnError is Codex's description of a failed request.
type turnError struct {
	Message string `json:"message"`
	Details string `json:"additionalDetails"`
	// Info is an error name, or an object that maps the name to an HTTP status.
	Info jsonl.Raw `json:"codexErrorInfo"`
}

func (e turnError) String() string {
	if e.Details == "" {
		return e.Message
	}
	return e.Message + ": " + e.Details
}

// status returns the HTTP status that comes with the error's code, or zero.
func (e turnError) status() int {
	var info map[string]struct {
		Status int `json:"httpStatusCode"`
	}
	jsonl.DecodeLoosely(e.Info, &info)
	for _, detail := range info {
		if detail.Status != 0 {
			return detail.Status
		}
	}
	return 0
}

// hint returns the meaning of Codex's error code, or "".
func (e turnError) hint() event.ErrorKind {
	switch code := string(e.Info); {
	case containsAnyFold(code, "spendlimit"):
		return event.Billing
	case containsAnyFold(code, "unauthorized"):
		return event.Auth
	case containsAnyFold(code, "usagelimit", "ratelimit", "sessionbudget"):
		return event.Quota
	case containsAnyFold(code, "contextwindow"):
		return event.Context
	case containsAnyFold(code, "overloaded", "internalservererror", "unavailable"):
		return event.Overloaded
	}
	return ""
}

// isBareServerError reports whether the server answered with status 500. Codex discards the
// body of that answer, and always gives these words instead.
func (e turnError) isBareServerError() bool {
	return strings.Contains(e.String(), "currently experiencing high demand")
}

func (e turnError) providerError() harness.ProviderError {
	return harness.ProviderError{Status: e.status(), Message: e.String(), Hint: e.hint()}
}

// failure classifies the error. resetAt is the reset time from the latest rate limit
// update.
func (e turnError) failure(resetAt, now time.Time) *event.Failure {
	problem := e.providerError()
	failure := problem.Failure(now)
	switch {
	case problem.Hint == event.Billing: // its message speaks of a limit
		failure.Kind, failure.ResetAt = event.Billing, time.Time{}
	case failure.Kind == event.Quota && resetAt.After(now):
		failure.ResetAt = resetAt
	case failure.Kind == event.Other && problem.StatusCode() == 0 && containsAnyFold(string(e.Info), "connectionfailed", "disconnected"):
		failure.Kind = event.Network
	}
	return failure
}

type rateLimits struct {
	Primary   rateWindow `json:"primary"`
	Secondary rateWindow `json:"secondary"`
}

type rateWindow struct {
	UsedPercent float64 `json:"usedPercent"`
	Minutes     int64   `json:"windowDurationMins"`
	ResetsAt    int64   `json:"resetsAt"`
}

// resetAt returns when the last exhausted window resets, or zero.
func (l rateLimits) resetAt() time.Time {
	var last time.Time
	for _, w := range []rateWindow{l.Primary, l.Secondary} {
		if at := time.Unix(w.ResetsAt, 0); w.UsedPercent >= 100 && at.After(last) {
			last = at
		}
	}
	return last
}
