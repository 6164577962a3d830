package codex

import (
	"fmt"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// A turnError is Codex's account of a failed request.
type turnError struct {
	Message string `json:"message"`
	Details string `json:"additionalDetails"`
	// Info is a name, or an object from a name to an HTTP status.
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

// kind goes by Codex's code and the HTTP status, and by words only where those
// leave it open.
func (e turnError) kind() event.ErrorKind {
	status, code, words := e.status(), string(e.Info), e.String()
	switch {
	case status == 402, mentions(code, "spendlimit"), mentions(words, "plan and billing", "insufficient balance", "insufficient_quota"):
		return event.Billing
	case status == 401, status == 403, mentions(code, "unauthorized"):
		return event.Auth
	case status == 429, mentions(code, "usagelimit", "ratelimit", "sessionbudget"):
		return event.Quota
	case status == 413, mentions(code, "contextwindow"), mentions(words, "context_length_exceeded", "maximum context length"):
		return event.Context
	case status >= 500, mentions(code, "overloaded", "internalservererror", "unavailable"), mentions(words, "high demand"):
		return event.Overloaded
	case status >= 400:
		return event.Other
	case mentions(words, "missing environment variable", "sign in again", "not logged in"):
		return event.Auth
	case mentions(code, "connectionfailed", "disconnected"), mentions(words, "stream disconnected", "error sending request", "timed out"):
		return event.Network
	}
	return event.Other
}

// failure classifies the error. resetAt is what the rate limits last said.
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

// resetTime reads "try again at 4:37 AM", which is today by the local clock, or
// "try again at Dec 28th, 2026 4:37 AM". It returns zero if there is neither.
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
