package harness

import (
	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// CommandHooks is the Hooks of the command hooks that Claude Code defined and
// other harnesses copied.
//
// A compaction is PreCompact, which tells its trigger, and then, only if it
// succeeded, PostCompact and SessionStart(compact) in either order. Both decode to
// Compacted, and the first one counts. Only the SessionStart is heard.
type CommandHooks struct{}

// Decode implements Hooks.
func (CommandHooks) Decode(input []byte) (Fact, error) {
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
	}
	if err := jsonl.Decode(input, &in); err != nil {
		return Fact{}, err
	}
	fact := Fact{Session: in.Session, Dir: in.Dir, Origin: MainSession, Trigger: in.Trigger, Reply: in.Reply, Continued: in.Active, Native: in.Event}
	switch in.Event {
	case "SessionStart":
		fact.Heard = true
		switch in.Source {
		case "startup", "new", "resume", "clear":
			fact.Event = Started
		case "fork":
			fact.Event, fact.Origin = Started, ForkedSession
		case "compact":
			fact.Event = Compacted
		}
	case "UserPromptSubmit":
		fact.Event, fact.Heard = Prompted, true
	case "PreCompact":
		fact.Event = Compacting
	case "PostCompact":
		fact.Event = Compacted
	case "Stop":
		fact.Event = Replied
	case "StopFailure":
		if in.Error == "rate_limit" {
			fact.Event = Limited
		}
	}
	if in.Agent != "" {
		fact.Origin = SubagentSession
	}
	return fact, nil
}

// Encode implements Hooks.
func (CommandHooks) Encode(fact Fact, answer HookAnswer) ([]byte, error) {
	out := map[string]any{}
	if answer.Context != "" {
		out["hookSpecificOutput"] = map[string]string{"hookEventName": fact.Native, "additionalContext": answer.Context}
	}
	if answer.Steer != "" {
		out["decision"], out["reason"] = "block", answer.Steer
	}
	if answer.Notice != "" {
		out["systemMessage"] = answer.Notice
	}
	return jsonl.Encode(out)
}
