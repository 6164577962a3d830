package codex

import (
	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// summarizeLegacyLog reads a line of `codex exec --json` output. Its usage is for the
// whole thread, and its input tokens include the cached ones.
func summarizeLegacyLog(line []byte, s *event.Summary) {
	var r struct {
		Type   string `json:"type"`
		Thread string `json:"thread_id"`
		Error  struct {
			Message string `json:"message"`
		} `json:"error"`
		Usage struct {
			event.Tokens
			Cached int64 `json:"cached_input_tokens"`
		} `json:"usage"`
	}
	if jsonl.Decode(line, &r) != nil {
		return
	}
	switch r.Type {
	case "thread.started":
		s.Harness, s.Session = "codex", r.Thread
	case "turn.failed":
		s.Error = r.Error.Message
	case "turn.completed":
		u := event.Tokens{Input: r.Usage.Input - r.Usage.Cached, CacheRead: r.Usage.Cached, Output: r.Usage.Output, Reasoning: r.Usage.Reasoning, Turns: 1}
		// Counts below the earlier totals cannot be running totals.
		if before := s.Spent; u.Input >= before.Input && u.CacheRead >= before.CacheRead && u.Output >= before.Output {
			u.Input, u.CacheRead, u.Output = u.Input-before.Input, u.CacheRead-before.CacheRead, u.Output-before.Output
			u.Reasoning = max(0, u.Reasoning-before.Reasoning)
		}
		s.Usage = u
	}
}
