package codex

import (
	"fmt"
	"strings"
	"time"

	"handoff/internal/event"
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

// status returns the HTTP status of the failed request, or zero.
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
	status := 0
	if _, rest, ok := strings.Cut(e.String(), "unexpected status "); ok {
		_, _ = fmt.Sscan(rest, &status)
	}
	return status
}

// kind classifies the error by Codex's code and the HTTP status. It uses the message text
// only when those are not enough.
func (e turnError) kind() event.ErrorKind {
	status, code, words := e.status(), string(e.Info), e.String()
	switch {
	case status == 402, containsAnyFold(code, "spendlimit"), containsAnyFold(words, "plan and billing", "insufficient balance", "insufficient_quota"):
		return event.Billing
	case status == 401, status == 403, containsAnyFold(code, "unauthorized"):
		return event.Auth
	case status == 429, containsAnyFold(code, "usagelimit", "ratelimit", "sessionbudget"):
		return event.Quota
	case status == 413, containsAnyFold(code, "contextwindow"), containsAnyFold(words, "context_length_exceeded", "maximum context length"):
		return event.Context
	case status >= 500, containsAnyFold(code, "overloaded", "internalservererror", "unavailable"), containsAnyFold(words, "high demand"):
		return event.Overloaded
	case status >= 400:
		return event.Other
	case containsAnyFold(words, "missing environment variable", "sign in again", "not logged in"):
		return event.Auth
	case containsAnyFold(code, "connectionfailed", "disconnected"), containsAnyFold(words, "stream disconnected", "error sending request", "timed out"):
		return event.Network
	}
	return event.Other
}

// failure classifies the error. resetAt is the reset time from the latest rate limit
// update.
func (e turnError) failure(resetAt, now time.Time) *event.Failure {
	failure := &event.Failure{Kind: e.kind(), Message: e.String()}
	if failure.Kind == event.Quota {
		failure.ResetAt = resetAt
		if !resetAt.After(now) {
			failure.ResetAt = resetTime(e.Message, now)
		}
	}
	return failure
}

// resetTime parses "try again at 4:37 AM", which means today in local time, or "try again
// at Dec 28th, 2026 4:37 AM". It returns zero if message has neither.
func resetTime(message string, now time.Time) time.Time {
	_, when, _ := strings.Cut(message, "ry again at ")
	when, _, _ = strings.Cut(when, ".")
	when = strings.NewReplacer("st,", ",", "nd,", ",", "rd,", ",", "th,", ",").Replace(when)
	if !strings.Contains(when, ",") {
		when = now.Format("Jan 2, 2006 ") + when
	}
	reset, _ := time.ParseInLocation("Jan 2, 2006 3:04 PM", when, now.Location())
	return reset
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
