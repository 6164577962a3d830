package acp

import (
	"cmp"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

type qwenHooks struct{ harness.CommandHooks }

// Decode implements harness.Hooks. Qwen Code does not wait for the hook that follows a
// compaction, so the answer may be lost. The reminder is therefore sent with the next
// prompt. Qwen Code reports a spent quota as a billing error, and may add to a prompt what
// the person did not type.
func (h qwenHooks) Decode(input []byte) (harness.HookReport, error) {
	report, err := h.CommandHooks.Decode(input)
	report.AcceptsContext = report.AcceptsContext && report.Event != harness.Compacted
	in := jsonl.As[struct {
		Error string `json:"error"`
		Typed string `json:"submitted_prompt"`
	}](input)
	if report.NativeEvent == "StopFailure" && in.Error == "billing_error" {
		report.Event = harness.UsageLimited
	}
	report.Prompt = cmp.Or(in.Typed, report.Prompt)
	return report, err
}
