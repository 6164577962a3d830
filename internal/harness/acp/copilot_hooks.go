package acp

import (
	"fmt"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// copilotHooks reads Claude Code's hook format. The output differs: Copilot accepts
// context only at the top level of an answer.
type copilotHooks struct{ harness.CommandHooks }

// Encode implements harness.Hooks.
func (copilotHooks) Encode(_ harness.HookReport, answer harness.HookAnswer) ([]byte, error) {
	return jsonl.Encode(map[string]string{"additionalContext": answer.Context})
}

// copilotHookFile registers only the SessionStart hook. Copilot has no hook that reports a
// successful compaction, so handoff cannot give it a reminder.
func copilotHookFile(program string) string {
	command, _ := jsonl.Encode(map[string]string{"type": "command", "command": harness.HookCommand(program, "copilot", harness.PowerShell)}) // strings always encode
	return fmt.Sprintf(`{"version": 1, "hooks": {"SessionStart": [{"hooks": [%s]}]}}`+"\n", command[:len(command)-1])
}
