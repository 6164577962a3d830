package claude

import (
	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// summarizeLegacyLog reads a line of `claude -p` output. Its token counts are for the
// turn, but its cost is for the whole session.
func summarizeLegacyLog(line []byte, s *event.Summary) {
	var r struct {
		Type    string       `json:"type"`
		Subtype string       `json:"subtype"`
		Session string       `json:"session_id"`
		Model   string       `json:"model"`
		IsError bool         `json:"is_error"`
		Result  string       `json:"result"`
		Turns   int64        `json:"num_turns"`
		Cost    float64      `json:"total_cost_usd"`
		Usage   event.Tokens `json:"usage"`
	}
	if jsonl.Decode(line, &r) != nil {
		return
	}
	switch {
	case r.Type == "system" && r.Subtype == "init":
		s.Harness, s.Session, s.Model = harnessType, r.Session, r.Model
	case r.Type == "result":
		r.Usage.Turns = r.Turns
		s.Usage.Add(r.Usage)
		// A cost below the earlier total cannot be a running total.
		s.Usage.Cost = r.Cost
		if r.Cost >= s.Spent.Cost {
			s.Usage.Cost -= s.Spent.Cost
		}
		s.Harness = harnessType
		if r.IsError {
			s.Error = r.Result
		}
	}
}
