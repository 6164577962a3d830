package copilot

import "handoff/internal/event"

// A usage is the tokens of one response.
type usage struct {
	ID         string `json:"apiCallId"`
	Model      string `json:"model"`
	Input      int64  `json:"inputTokens"` // the cached ones included
	Output     int64  `json:"outputTokens"`
	CacheRead  int64  `json:"cacheReadTokens"`
	CacheWrite int64  `json:"cacheWriteTokens"`
	Reasoning  int64  `json:"reasoningTokens"`
}

func (d *decoder) emitResponse(u usage) {
	d.EmitResponse(u.ID, u.Model, event.Tokens{
		Input: max(u.Input-u.CacheRead-u.CacheWrite, 0), Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Reasoning: u.Reasoning, Turns: 1,
	})
}
