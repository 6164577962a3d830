package harness

import (
	"bytes"
	"context"
	"io"
	"slices"

	"handoff/internal/plumbing/jsonl"
)

// A PlanModeReader is a Hooks that can tell from a transcript whether its session is in plan
// mode. It is asked about a report that does not say so itself.
type PlanModeReader interface {
	// InPlanMode returns nil if the transcript does not tell.
	InPlanMode(ctx context.Context, transcript string) *bool
}

// LastSetting finds the last line of a transcript that holds one of the texts in on or off,
// and reports whether it holds one of on. It returns nil if there is no such line.
func LastSetting(ctx context.Context, transcript string, on, off []string) (setting *bool) {
	_ = jsonl.WithFile(ctx, transcript, func(r io.Reader) error { // what cannot be read does not tell
		for line := range jsonl.Lines(r) {
			holds := func(text string) bool { return bytes.Contains(line, []byte(text)) }
			if isOn := slices.ContainsFunc(on, holds); isOn || slices.ContainsFunc(off, holds) {
				setting = &isOn
			}
		}
		return nil
	})
	return setting
}
