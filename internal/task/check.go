package task

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
)

// check runs the policy's check in the current run's folder. The check runs code
// that the agent edited, so it gets no backend's credentials.
func (v *supervision) check(ctx context.Context) error {
	r := v.supervisor.Run()
	launch, err := v.launch(Backend{Harness: new(harness.Harness)}, &r)
	if err != nil {
		return err
	}
	tooSlow := fmt.Errorf("did not end within %v", v.CheckTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, v.CheckTimeout, tooSlow)
	defer cancel()
	e, err := harness.RunShell(ctx, launch, event.Event{Text: v.Check, Tool: run.CheckTool}, v.supervisor)
	switch {
	case err == nil && e.Outcome == event.OK:
		return nil
	case err == nil:
		err = fmt.Errorf("failed with exit %d", *e.ExitCode)
	case !errors.Is(err, tooSlow):
		return err
	}
	message := fmt.Sprintf("the check %s %v", text.Code(text.Line(v.Check, 300)), err)
	if lines := checkpoint.FailingLines(e.Output, v.redactor()); strings.TrimSpace(lines) != "" {
		message += "\n\n" + text.Fence(lines)
	}
	return &event.Failure{Kind: event.Check, Message: message}
}
