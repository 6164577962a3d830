package acp

import "handoff/internal/harness"

type qwenHooks struct{ harness.CommandHooks }

// Decode implements harness.Hooks. Qwen Code does not wait for the hook that
// follows a compaction, so its answer may be lost: a reminder waits for a prompt.
func (h qwenHooks) Decode(input []byte) (harness.Fact, error) {
	fact, err := h.CommandHooks.Decode(input)
	fact.Heard = fact.Heard && fact.Event != harness.Compacted
	return fact, err
}
