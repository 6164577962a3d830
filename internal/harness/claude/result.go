package claude

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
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
	cost    float64          // the session's total so far
	replies map[string]usage // what each reply since the last result has reported, by its id
}

func (u usage) tokens(turns int64) event.Tokens {
	return event.Tokens{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, HourCacheWrite: u.Writes.Hour, Turns: turns}
}

// addReply records a reply's usage. A reply reports it several times, with growing counts.
func (m *usageTracker) addReply(id string, raw jsonl.Raw) {
	if m.replies == nil {
		m.replies = map[string]usage{}
	}
	u, old := jsonl.As[usage](raw), m.replies[id]
	m.replies[id] = usage{
		Input: max(u.Input, old.Input), Output: max(u.Output, old.Output),
		CacheRead: max(u.CacheRead, old.CacheRead), CacheWrite: max(u.CacheWrite, old.CacheWrite),
	}
}

// pending returns the tokens that no result has reported.
func (m *usageTracker) pending() (spent event.Tokens) {
	for _, u := range m.replies {
		spent.Add(u.tokens(1))
	}
	return spent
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
	m.cost, m.replies = r.TotalCost, nil
	return spent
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
	f := harness.ProviderError{Status: r.Status, Message: message, Hint: errorCodes[t.code]}.Failure(time.Now())
	if f.Kind == event.Other && t.code == "server_error" { // also the code of a network error
		f.Kind = event.Overloaded
	}
	if r.Reason == "prompt_too_long" {
		f.Kind = event.Context
	}
	if t.limit.Status == "rejected" && (r.Status == http.StatusTooManyRequests || f.Kind == event.Quota) {
		f.Kind = event.Quota
		if t.limit.ResetsAt > 0 {
			f.ResetAt = time.Unix(t.limit.ResetsAt, 0)
		}
	}
	return f
}

// errorCodes holds the meaning of Claude Code's error codes.
var errorCodes = map[string]event.ErrorKind{
	"billing_error": event.Billing, "authentication_failed": event.Auth, "rate_limit": event.Quota, "model_not_found": event.Model,
}
