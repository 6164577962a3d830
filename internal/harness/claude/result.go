package claude

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// A result is the stream message that ends one period of the agent's work.
type result struct {
	Subtype string   `json:"subtype"`
	IsError bool     `json:"is_error"`
	Text    string   `json:"result"`
	Errors  []string `json:"errors"`
	Reason  string   `json:"terminal_reason"`
	Status  int      `json:"api_error_status"`
	Origin  struct {
		Kind string `json:"kind"`
	} `json:"origin"`
	Denials []struct {
		Tool  string    `json:"tool_name"`
		ID    string    `json:"tool_use_id"`
		Input jsonl.Raw `json:"tool_input"`
	} `json:"permission_denials"`

	Turns     int64   `json:"num_turns"`
	Usage     usage   `json:"usage"`          // without subagents
	TotalCost float64 `json:"total_cost_usd"` // since the session began

	SessionByModel map[string]modelUsage `json:"modelUsage"`
	ByModel        map[string]modelUsage `json:"model_usage_since_last_result"`
}

// failed checks is_error first, because a failed request has the subtype "success".
func (r *result) failed() bool { return r.IsError || strings.HasPrefix(r.Subtype, "error") }

// A usageTracker computes how much each result adds to a session's usage.
type usageTracker struct {
	cost        float64      // the session's total so far
	pending     event.Tokens // what replies have reported since the last result
	lastReplyID string       // the last reply counted; each block of a reply repeats its usage
}

func (u usage) tokens(turns int64) event.Tokens {
	return event.Tokens{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, HourCacheWrite: u.Writes.Hour, Turns: turns}
}

func (m *usageTracker) addReply(reply *message) {
	if reply.ID != m.lastReplyID {
		m.lastReplyID = reply.ID
		m.pending.Add(jsonl.As[usage](reply.Usage).tokens(1))
	}
}

func (m *usageTracker) addResult(r *result) event.Tokens {
	spent := event.Tokens{Turns: r.Turns}
	for _, u := range r.ByModel {
		spent.Add(u.tokens())
	}
	if r.ByModel == nil { // an older version
		spent = r.Usage.tokens(r.Turns)
		spent.Cost = r.TotalCost
		if r.TotalCost >= m.cost {
			spent.Cost -= m.cost
		}
	}
	m.cost, m.pending = r.TotalCost, event.Tokens{}
	return spent
}

// An apiRetry is a failed request to the model that Claude Code will repeat.
type apiRetry struct {
	Attempt int    `json:"attempt"`
	Max     int    `json:"max_retries"`
	Status  int    `json:"error_status"` // zero if nothing answered
	Code    string `json:"error"`
}

func (r apiRetry) cause() string {
	if r.Status == 0 {
		return "API Error: no connection to the model's endpoint"
	}
	return fmt.Sprintf("API Error: %d %s", r.Status, r.Code)
}

func (r apiRetry) String() string {
	return fmt.Sprintf("%s; retry %d of %d", r.cause(), r.Attempt, r.Max)
}

// giveUpError returns a failure once enough retries have failed, and nil before that. It
// is for a model that has not answered yet. Without it, Claude Code retries for three
// minutes, even with a bad key.
func (r apiRetry) giveUpError() error {
	kind, attempts := classify(r.Status, r.Code, ""), 5 // about 8 seconds
	if r.Status == 0 {
		kind = event.Network
	}
	if kind == event.Auth || kind == event.Billing || kind == event.Network {
		attempts = 3 // an expired login is renewed on the first retry
	}
	if r.Attempt < attempts {
		return nil
	}
	return &event.Failure{Kind: kind, Message: fmt.Sprintf("%s (tried %d times)", r.cause(), r.Attempt)}
}

// A rateLimit is the state of a subscription's usage limit.
type rateLimit struct {
	Status   string `json:"status"`
	ResetsAt int64  `json:"resetsAt"`
	Overage  bool   `json:"isUsingOverage"`
}

// An errorState holds the error details that the stream reported before the result.
type errorState struct {
	code  string
	retry apiRetry
	limit rateLimit
}

func (t errorState) failure(r *result) *event.Failure {
	message := cmp.Or(strings.Join(r.Errors, "\n"), r.Text, "Claude Code failed: "+cmp.Or(r.Reason, r.Subtype))
	f := &event.Failure{Kind: classify(r.Status, cmp.Or(t.code, r.Reason), message), Message: message}
	if r.Reason == "prompt_too_long" {
		f.Kind = event.Context
	}
	if t.limit.Status == "rejected" && (r.Status == http.StatusTooManyRequests || f.Kind == event.Quota) {
		f.Kind = event.Quota
		if t.limit.ResetsAt > 0 {
			f.ResetAt = time.Unix(t.limit.ResetsAt, 0)
		}
	}
	if f.Kind == event.Quota && f.ResetAt.IsZero() {
		f.ResetAt = resetTime(message, time.Now())
	}
	return f
}

// classify returns the kind of an error. It uses the HTTP status if that is unambiguous,
// and otherwise Claude Code's error code and message.
func classify(status int, code, message string) event.ErrorKind {
	message = strings.ToLower(message)
	if _, rest, ok := strings.Cut(message, "api error: "); ok && status == 0 {
		status, _ = strconv.Atoi(rest[:min(3, len(rest))])
	}
	switch {
	case status == http.StatusPaymentRequired, code == "billing_error", containsAny(message, "credit balance", "insufficient balance"):
		return event.Billing
	case status == http.StatusTooManyRequests:
		return event.Quota
	case status >= http.StatusInternalServerError:
		return event.Overloaded
	case status == http.StatusUnauthorized, status == http.StatusForbidden, code == "authentication_failed",
		containsAny(message, "not logged in", "/login", "invalid api key"):
		return event.Auth
	case status == http.StatusRequestEntityTooLarge, containsAny(message, "prompt is too long", "context length", "context window", "context limit"):
		return event.Context
	case code == "rate_limit", containsAny(message, "limit reached", "usage limit", "hit your", "out of extra usage"):
		return event.Quota
	case status == 0 && containsAny(message, "connect", "econn", "enotfound", "socket", "timed out", "certificate", "fetch failed"):
		return event.Network
	case code == "server_error", strings.Contains(message, "overloaded"):
		return event.Overloaded
	default:
		return event.Other
	}
}
