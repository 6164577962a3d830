package grok

import "handoff/internal/event"

// A turnUsage is the tokens of a whole turn.
type turnUsage struct {
	ByModel map[string]struct {
		Input      int64 `json:"inputTokens"` // the cached ones included
		Output     int64 `json:"outputTokens"`
		CacheRead  int64 `json:"cachedReadTokens"`
		CacheWrite int64 `json:"cacheCreationTokens"`
		Reasoning  int64 `json:"reasoningTokens"`
		Calls      int64 `json:"modelCalls"`
	} `json:"modelUsage"`
}

func (d *decoder) emitResponses(turn turnUsage) {
	for model, u := range turn.ByModel {
		d.EmitResponse("", model, event.Tokens{
			Input: max(u.Input-u.CacheRead-u.CacheWrite, 0), Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Reasoning: u.Reasoning, Turns: u.Calls,
		})
	}
}
