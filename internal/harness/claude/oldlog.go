package claude

import (
	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// summarizeOld reads what `claude -p` printed, where tokens are the turn's and
// cost is the whole session's.
func summarizeOld(line []byte, s *event.Summary) {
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
		s.Harness, s.Session, s.Model = name, r.Session, r.Model
	case r.Type == "result":
		r.Usage.Turns = r.Turns
		s.Usage.Add(r.Usage)
		// A total that went down was not a running one.
		s.Usage.Cost = r.Cost
		if r.Cost >= s.Spent.Cost {
			s.Usage.Cost -= s.Spent.Cost
		}
		s.Harness = name
		if r.IsError {
			s.Error = r.Result
		}
	}
}
