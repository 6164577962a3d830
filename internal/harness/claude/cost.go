package claude

import (
	"bytes"
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// costBefore returns the session's total cost before the turn, to which Claude Code adds
// the turn's cost. Claude Code restores that total from the transcript, the only place
// that includes turns run outside handoff. Some versions do not record it there; then
// handoff's own total is used.
func costBefore(ctx context.Context, turn harness.Turn) float64 {
	cost := turn.PriorUsage.Cost
	if turn.Session == "" {
		return cost
	}
	s, _ := transcripts{}.Find(turn.Getenv, turn.Session) // Claude Code reports an unknown session
	_ = jsonl.WithFile(ctx, s.Path, func(r io.Reader) error {
		for line := range jsonl.Lines(r) {
			if !bytes.HasPrefix(line, []byte(`{"type":"cost-state"`)) {
				continue
			}
			var state struct {
				Total float64 `json:"totalCostUSD"`
			}
			if jsonl.Decode(line, &state) == nil {
				cost = state.Total
			}
		}
		return nil
	})
	return cost
}

// A modelUsage is what a result says that one model has used.
type modelUsage struct {
	Input          int64   `json:"inputTokens"`
	Output         int64   `json:"outputTokens"`
	CacheRead      int64   `json:"cacheReadInputTokens"`
	CacheWrite     int64   `json:"cacheCreationInputTokens"`
	HourCacheWrite int64   `json:"cacheCreationEphemeral1hInputTokens"`
	Reasoning      int64   `json:"thinkingTokens"`
	Cost           float64 `json:"costUSD"`
	CostBasis      string  `json:"costBasis"`
}

func (u modelUsage) tokens() event.Tokens {
	return event.Tokens{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite,
		HourCacheWrite: u.HourCacheWrite, Reasoning: u.Reasoning, Cost: u.Cost}
}

// guessed reports whether Claude Code priced a model that it does not know, which it does
// at a Claude model's rates. Older versions do not say, and know only Claude's models.
func (u modelUsage) guessed(model string) bool {
	if u.CostBasis == "" {
		return !strings.Contains(strings.ToLower(model), "claude")
	}
	return u.CostBasis == "unknown"
}

// A costState is what the stream has shown that affects the turn's price.
type costState struct {
	model        string // the session's own, with any alias resolved
	hadSubagents bool
	subscribed   bool
}

// emitResultUsage emits what a result adds, with an event for each model if it lists them.
func (s *stream) emitResultUsage(r *result) {
	spent := s.usage.addResult(r)
	if len(r.ByModel) == 0 {
		model := s.costState.model
		// Without the list, subagents are in the cost but not in the tokens.
		s.emitUsageOn(spent, event.Basis{Model: model, Unpriced: r.SessionByModel[model].guessed(model), PartialTokens: s.costState.hadSubagents})
		return
	}
	for i, model := range slices.Sorted(maps.Keys(r.ByModel)) {
		u := r.ByModel[model]
		tokens := u.tokens()
		if i == 0 {
			tokens.Turns = spent.Turns
		}
		s.emitUsageOn(tokens, event.Basis{Model: model, Unpriced: u.guessed(model)})
	}
}

func (s *stream) emitUsageOn(tokens event.Tokens, basis event.Basis) {
	if tokens != (event.Tokens{}) {
		s.emit(event.Event{Kind: event.Usage, Usage: &tokens, Basis: basis})
	}
}

// noteSubscription reports, once, that a subscription covers the turn. Only a subscription
// has a usage limit. Overage, the use beyond that limit, is charged.
func (s *stream) noteSubscription(limit rateLimit) {
	if s.costState.subscribed || limit.Status == "" || limit.Overage {
		return
	}
	s.costState.subscribed = true
	s.emit(event.Event{Kind: event.Usage, Basis: event.Basis{Subscription: true}})
}
