package claude

import (
	"context"
	"strings"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

type hooks struct{ harness.CommandHooks }

// Decode implements harness.Hooks. The prompt with which Claude Code continues after a limit
// has several wordings, and nothing else in the input marks it.
func (h hooks) Decode(input []byte) (harness.HookReport, error) {
	report, err := h.CommandHooks.Decode(input)
	if len(report.Prompt) < 1000 && strings.Contains(report.Prompt, ". Continue the task you were working on when the ") {
		report.Automatic = true
	}
	return report, err
}

// Encode implements harness.Hooks.
func (h hooks) Encode(report harness.HookReport, answer harness.HookAnswer) ([]byte, error) {
	switch {
	case report.Event == harness.UsageLimited:
		// Claude Code shows no message from the hook of a failed turn, but it does pass on an
		// escape sequence. This one shows a desktop notification.
		return jsonl.Encode(object{"terminalSequence": "\x1b]9;" + answer.Notice + "\a"})
	case answer.Block != "":
		// A blocked prompt returns to the input line. One that "continue": false stops does
		// not, but it stays in the history, where the model would later read it.
		return jsonl.Encode(object{"decision": "block", "reason": answer.Block,
			"hookSpecificOutput": object{"hookEventName": report.NativeEvent, "suppressOriginalPrompt": true}})
	}
	return h.CommandHooks.Encode(report, answer)
}

// InPlanMode implements harness.PlanModeReader. A prompt records the mode, and an attachment
// records a change in the middle of a turn.
func (hooks) InPlanMode(ctx context.Context, transcript string) *bool {
	return harness.LastSetting(ctx, transcript,
		[]string{`"permissionMode":"plan"`, `"attachment":{"type":"plan_mode"`},
		[]string{`"permissionMode":"`, `"attachment":{"type":"plan_mode_exit"`})
}
