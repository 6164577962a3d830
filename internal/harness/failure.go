package harness

import (
	"net/http"
	"slices"
	"strings"

	"handoff/internal/event"
)

// ClassifyError returns the kind of a model's error, for a harness that passes on the errors of
// any provider. It uses the HTTP status, which may be zero, and the message text when the
// status is not enough.
func ClassifyError(status int, message string) event.ErrorKind {
	message = strings.ToLower(message)
	contains := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
	}
	switch {
	case status == http.StatusPaymentRequired, contains("insufficient_quota", "insufficient balance", "credit balance", "plan and billing"):
		return event.Billing
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return event.Auth
	case status == http.StatusTooManyRequests:
		return event.Quota
	case status >= http.StatusInternalServerError:
		return event.Overloaded
	case status == http.StatusRequestEntityTooLarge, contains("context length", "context_length", "context window", "prompt is too long"):
		return event.Context
	case contains("api key", "api_key", "unauthorized", "not logged in", "/login"):
		return event.Auth
	case contains("rate limit", "usage limit", "quota"):
		return event.Quota
	case contains("overloaded"):
		return event.Overloaded
	case status == 0 && contains("connection error", "econn", "enotfound", "fetch failed", "socket", "timed out", "terminated"):
		return event.Network
	}
	return event.Other
}
