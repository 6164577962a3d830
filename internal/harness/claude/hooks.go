package claude

import (
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

type hooks struct{ harness.CommandHooks }

// Encode implements harness.Hooks. Claude Code shows no message from the hook of a failed
// turn, but it does pass on an escape sequence. This one shows a desktop notification.
func (h hooks) Encode(report harness.HookReport, answer harness.HookAnswer) ([]byte, error) {
	if report.Event == harness.UsageLimited {
		return jsonl.Encode(object{"terminalSequence": "\x1b]9;" + answer.Notice + "\a"})
	}
	return h.CommandHooks.Encode(report, answer)
}
