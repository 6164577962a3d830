package harness

import (
	"net/http"
	"slices"
	"strings"

	"handoff/internal/event"
)

// Classify names the kind of a model's error, for a harness that passes on what
// any provider said. It goes by the HTTP status, which may be zero, and by words
// where that leaves it open.
func Classify(status int, message string) event.ErrorKind {
	message = strings.ToLower(message)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
	}
	switch {
	case status == http.StatusPaymentRequired, says("insufficient_quota", "insufficient balance", "credit balance", "plan and billing"):
		return event.Billing
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return event.Auth
	case status == http.StatusTooManyRequests:
		return event.Quota
	case status >= http.StatusInternalServerError:
		return event.Overloaded
	case status == http.StatusRequestEntityTooLarge, says("context length", "context_length", "context window", "prompt is too long"):
		return event.Context
	case says("api key", "api_key", "unauthorized", "not logged in", "/login"):
		return event.Auth
	case says("rate limit", "usage limit", "quota"):
		return event.Quota
	case says("overloaded"):
		return event.Overloaded
	case status == 0 && says("connection error", "econn", "enotfound", "fetch failed", "socket", "timed out", "terminated"):
		return event.Network
	}
	return event.Other
}
