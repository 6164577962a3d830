package claude

import (
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

type hooks struct{ harness.CommandHooks }

// Encode implements harness.Hooks. Claude Code shows no message from a failed
// turn's hook, but passes on an escape sequence: this one raises a notification.
func (h hooks) Encode(fact harness.Fact, answer harness.HookAnswer) ([]byte, error) {
	if fact.Event == harness.Limited {
		return jsonl.Encode(object{"terminalSequence": "\x1b]9;" + answer.Notice + "\a"})
	}
	return h.CommandHooks.Encode(fact, answer)
}
