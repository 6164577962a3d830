package harness

import (
	"cmp"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// CommandHooks implements Hooks for the command hook format that Claude Code defined and
// other harnesses copied.
//
// A compaction sends PreCompact, which includes the trigger. If it succeeds, it then sends
// PostCompact and SessionStart(compact), in either order. Both decode to Compacted, and
// only the first one counts. Only the answer to SessionStart reaches the model.
type CommandHooks struct{}

// Decode implements Hooks.
func (CommandHooks) Decode(input []byte) (HookReport, error) {
	var in struct {
		Event   string        `json:"hook_event_name"`
		Session string        `json:"session_id"`
		Dir     string        `json:"cwd"`
		Agent   string        `json:"agent_id"`
		Source  string        `json:"source"`
		Trigger event.Trigger `json:"trigger"`
		Reply   *string       `json:"last_assistant_message"`
		Active  bool          `json:"stop_hook_active"`
		Error   any           `json:"error"`

		Prompt     string    `json:"prompt"`
		Mode       string    `json:"permission_mode"`
		Model      jsonl.Raw `json:"model"`
		Transcript string    `json:"transcript_path"`
	}
	if err := jsonl.Decode(input, &in); err != nil {
		return HookReport{}, err
	}
	report := HookReport{Session: in.Session, Dir: in.Dir, Origin: MainSession, Trigger: in.Trigger, Reply: in.Reply, Continued: in.Active, NativeEvent: in.Event}
	report.Model, report.Transcript = jsonl.As[string](in.Model), in.Transcript
	if in.Mode != "" {
		report.PlanMode = new(in.Mode == "plan")
	}
	switch in.Event {
	case "SessionStart":
		report.AcceptsContext = true
		switch in.Source {
		case "startup", "new", "resume", "clear":
			report.Event = Started
		case "fork":
			report.Event, report.Origin = Started, ForkedSession
		case "compact":
			report.Event = Compacted
		}
	case "UserPromptSubmit":
		report.Event, report.AcceptsContext, report.Prompt = Prompted, true, in.Prompt
		report.Automatic = in.Source == "loop_wakeup" || in.Source == "schedule_wakeup"
	case "PreCompact":
		report.Event = Compacting
	case "PostCompact":
		report.Event = Compacted
	case "Stop":
		report.Event = Replied
	case "StopFailure":
		if in.Error == "rate_limit" {
			report.Event = UsageLimited
		}
	}
	if in.Agent != "" {
		report.Origin = SubagentSession
	}
	return report, nil
}

// Encode implements Hooks.
func (CommandHooks) Encode(report HookReport, answer HookAnswer) ([]byte, error) {
	out := map[string]any{}
	if answer.Context != "" {
		out["hookSpecificOutput"] = map[string]string{"hookEventName": report.NativeEvent, "additionalContext": answer.Context}
	}
	if reason := cmp.Or(answer.Steer, answer.Block); reason != "" {
		out["decision"], out["reason"] = "block", reason
	}
	if answer.Notice != "" {
		out["systemMessage"] = answer.Notice
	}
	return jsonl.Encode(out)
}
