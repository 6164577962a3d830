package acp

import "handoff/internal/harness"

type qwenHooks struct{ harness.CommandHooks }

// Decode implements harness.Hooks. Qwen Code does not wait for the hook that follows a
// compaction, so the answer may be lost. The reminder is therefore sent with the next
// prompt.
func (h qwenHooks) Decode(input []byte) (harness.HookReport, error) {
	report, err := h.CommandHooks.Decode(input)
	report.AcceptsContext = report.AcceptsContext && report.Event != harness.Compacted
	return report, err
}
