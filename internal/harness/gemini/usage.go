package gemini

import "handoff/internal/event"

// A Usage is the tokens of one response, as Gemini's API counts them.
type Usage struct {
	Input    int64 `json:"promptTokenCount"` // the cached ones included
	Output   int64 `json:"candidatesTokenCount"`
	Cached   int64 `json:"cachedContentTokenCount"`
	Thoughts int64 `json:"thoughtsTokenCount"`
	Total    int64 `json:"totalTokenCount"`
}

// storedUsage is Usage as Gemini CLI's transcripts spell it.
type storedUsage struct {
	Input    int64 `json:"input"`
	Output   int64 `json:"output"`
	Cached   int64 `json:"cached"`
	Thoughts int64 `json:"thoughts"`
	Total    int64 `json:"total"`
}

// Tokens converts u. Only the total shows whether a provider's output includes the thoughts.
func (u Usage) Tokens() event.Tokens {
	t := event.Tokens{Input: max(u.Input-u.Cached, 0), CacheRead: u.Cached, Output: u.Output, Reasoning: u.Thoughts, Turns: 1}
	if u.Total != u.Input+u.Output {
		t.Output += u.Thoughts
	}
	return t
}
