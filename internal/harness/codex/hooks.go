package codex

import (
	"context"

	"handoff/internal/harness"
)

type hooks struct{ harness.CommandHooks }

// Decode implements harness.Hooks. Codex runs no hook when a turn fails, and reports the
// same permission mode in plan mode as outside it.
func (h hooks) Decode(input []byte) (harness.HookReport, error) {
	report, err := h.CommandHooks.Decode(input)
	report.HidesLimits = true
	if report.PlanMode != nil && !*report.PlanMode {
		report.PlanMode = nil
	}
	return report, err
}

// InPlanMode implements harness.PlanModeReader.
func (hooks) InPlanMode(ctx context.Context, transcript string) *bool {
	return harness.LastSetting(ctx, transcript, []string{`"collaboration_mode_kind":"plan"`}, []string{`"collaboration_mode_kind":"`})
}
