package claude

import (
	"bytes"
	"context"
	"io"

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
