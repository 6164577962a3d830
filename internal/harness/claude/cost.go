package claude

import (
	"bytes"
	"io"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// costBefore returns the total from which Claude Code will count a turn's cost.
// It restores that from the transcript, which alone knows what was spent outside
// handoff. Versions that record none there leave only our own reckoning.
func costBefore(turn harness.Turn) float64 {
	cost := turn.Spent.Cost
	if turn.Session == "" {
		return cost
	}
	s, _ := transcripts{}.Find(turn.Getenv, turn.Session) // Claude Code reports an unknown session
	_ = jsonl.WithFile(s.Path, func(r io.Reader) error {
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
