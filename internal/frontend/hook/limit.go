package hook

import (
	"fmt"
	"time"

	"handoff/internal/backend"
	"handoff/internal/event"
	"handoff/internal/handover"
	"handoff/internal/harness"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/text"
	"handoff/internal/session"
	"handoff/internal/store"
)

const (
	// transcriptDelay is how long a harness may take to write a failed turn to its transcript.
	transcriptDelay = 1500 * time.Millisecond
	// paneDelay is how long a switch in a new pane may take to store its run.
	paneDelay = 15 * time.Second
	// returnDelay is how long after a task has left a backend no limit sends it back there.
	// Without it, two spent backends would pass the task back and forth.
	returnDelay = time.Hour
)

// A limitState is what is stored about a session from a usage limit until its next reply.
type limitState struct {
	// HintDue is true until the hint has been shown at a prompt.
	HintDue bool `json:"limited,omitzero"`
	AtLimit bool `json:"at_limit,omitzero"`
	// SwitchedAt is when the hook started a switch.
	SwitchedAt time.Time `json:"switched_at,omitzero"`
}

// trackLimit updates s, and returns the hint for the user if one is due. The hint is repeated
// at the next prompt, because a harness may hide a hook's output for a failed turn.
func (c call) trackLimit(s *state) (hint string) {
	switch c.Event {
	case harness.Replied:
		s.limitState = limitState{}
		return ""
	case harness.UsageLimited:
		s.AtLimit, s.HintDue = true, true
	case harness.Prompted:
		if c.switchOnLimit && c.PlanMode != nil {
			s.PlanMode = *c.PlanMode
		}
		if !s.HintDue {
			return ""
		}
		s.HintDue = false
	default:
		return ""
	}
	if !s.SwitchedAt.IsZero() {
		return ""
	}
	return c.switchHint()
}

// switchHint returns a notice that says how to continue the session on another login, or ""
// if there is no other.
func (c call) switchHint() string {
	other, ok := backend.Alternative(c.service, c.harness)
	if !ok {
		return ""
	}
	command := fmt.Sprintf("handoff switch %s --from %s", text.ShellQuote(other.Name), text.ShellQuote(c.Session))
	return text.Line(fmt.Sprintf(c.pick(
		"This session hit a usage limit. To continue it elsewhere: %s (or type \"switch to %s\" here)",
		"本会话触及了用量上限。要在别处继续，请运行：%s （或在这里输入“切换到 %s”）"), command, other.Name), 1000)
}

// switchOnRequest starts the switch that the prompt asks for, if the session is at its limit.
// It returns what the user is told in place of a reply, or "" if the prompt is for the model.
func (c call) switchOnRequest() (string, error) {
	request, ok := parseSwitchRequest(c.Prompt)
	if !ok {
		return "", nil
	}
	target, unknown := backend.Find(c.service, request.backend)
	if unknown != nil && !request.command {
		return "", nil
	}
	s, err := c.states.load(c.harness.Type, c.Session)
	if err != nil || !c.isAtLimit(s) {
		return "", err
	}
	c.chinese = request.chinese
	if unknown != nil {
		return c.notSwitched(unknown), nil
	}
	if c.isSwitchStarting(s) {
		return c.pick("handoff: this session is already being moved.", "handoff: 本会话正在转交中。"), nil
	}
	move, _ := handover.FindMove(c.service, c.Session) // the switch itself reports what cannot be read
	switch {
	case move == nil:
	case move.Working != nil:
		return "handoff: " + c.describeWorking(move.Working), nil
	case move.Task.Last().Backend == target.Name && move.Task.Last().Status == store.Success && !s.SwitchedAt.IsZero():
		// A harness may put a blocked prompt back in its input line, where Enter sends it again.
		return fmt.Sprintf(c.pick("handoff: this session's work is already with %s. Go on there with `handoff open %s`.",
			"handoff: 本会话的工作已交给 %s。用 `handoff open %s` 在那里继续。"), target.Name, move.Task.Last().ID), nil
	}
	return c.switchTo(target, s)
}

func (c call) isAtLimit(s state) bool {
	return s.AtLimit || s.HintDue || c.HidesLimits && c.transcriptEndsAtLimit()
}

// isSwitchStarting reports whether the hook has started a switch that has yet to store its run.
func (c call) isSwitchStarting(s state) bool {
	if time.Since(s.SwitchedAt) >= paneDelay {
		return false
	}
	t, _ := c.task() // a database that cannot be read has no run
	return t == nil || t.Last().StartedAt.Before(s.SwitchedAt)
}

// switchUnasked moves a session that has just hit its limit to its backend's fallback, once.
// It returns a notice for the user, or "" if it does not try.
func (c call) switchUnasked() (string, error) {
	s, err := c.states.load(c.harness.Type, c.Session)
	if err != nil || !s.SwitchedAt.IsZero() {
		return "", err
	}
	if handover.MayHaveMoved(c.service.Home, c.Session) {
		return "", nil // the work is elsewhere, or the last prompt would have cleared that
	}
	t, err := c.task()
	if err != nil {
		return "", err
	}
	for _, target := range backend.FallbacksFor(c.service, c.harness, c.Model) {
		if recentlyLeft(t, target.Name) {
			continue
		}
		// Until the failure is in the transcript, the last prompt may be missing there too.
		for deadline := time.Now().Add(transcriptDelay); !c.transcriptEndsAtLimit() && time.Now().Before(deadline); {
			time.Sleep(transcriptDelay / 15)
		}
		return c.switchTo(target, s)
	}
	return "", nil
}

// recentlyLeft reports whether a task moved away from a backend within returnDelay.
func recentlyLeft(t store.Task, name string) bool {
	for i, r := range t {
		left := r.State.Origin.Backend == name || i > 0 && t[i-1].Backend == name
		if left && r.Backend != name && time.Since(r.StartedAt) < returnDelay {
			return true
		}
	}
	return false
}

// switchTo starts a switch, and returns what the user is told of it.
func (c call) switchTo(target backend.Backend, s state) (string, error) {
	began := time.Now()
	message, err := c.startSwitch(target, c.inPlanMode(s))
	if err != nil {
		return c.notSwitched(err), nil
	}
	_, err = c.states.update(c.harness.Type, c.Session, func(s *state) harness.HookAnswer {
		s.limitState = limitState{AtLimit: s.AtLimit || s.HintDue, SwitchedAt: began}
		return harness.HookAnswer{}
	})
	return message, err
}

func (c call) notSwitched(cause error) string {
	return c.pick("handoff: this session was not moved: ", "handoff: 本会话未能转交：") + text.Line(event.Explain(cause), 1000)
}

// inPlanMode asks the report, then the transcript, and then the state of the last prompt.
func (c call) inPlanMode(s state) bool {
	plan := c.PlanMode
	if reader, ok := c.harness.Hooks.(harness.PlanModeReader); ok && plan == nil {
		plan = reader.InPlanMode(c.slowContext(), c.Transcript)
	}
	if plan == nil {
		return s.PlanMode
	}
	return *plan
}

// task returns the session's task, or nil.
func (c call) task() (store.Task, error) {
	c.slowContext()
	return c.service.Runs().TaskOfSession(c.Session)
}

// source returns the name by which a command finds the session.
func (c call) source() string {
	if _, ok := session.Find(c.service, c.harness.Type, c.Session); !ok && atomicfile.Exists(c.Transcript) {
		return c.Transcript
	}
	return c.Session
}

func (c call) transcriptEndsAtLimit() bool {
	ctx := c.slowContext()
	src, err := handover.FindSource(ctx, c.service, c.source())
	if err != nil || src.Session == nil {
		return false
	}
	limited, _ := session.EndsAtLimit(ctx, *src.Session) // what cannot be read shows no limit
	return limited
}
