package hook

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"handoff/internal/backend"
	"handoff/internal/config"
	"handoff/internal/harness"
	"handoff/internal/plumbing/text"
	"handoff/internal/redact"
	"handoff/internal/reminder"
	"handoff/internal/service"
	"handoff/internal/ticket"
	"handoff/internal/workspace"
)

// A call is one report from a harness's hook, with what is needed to answer it.
type call struct {
	harness.HookReport
	harness *harness.Harness
	service *service.Service
	config  *config.Config
	// dispatched is true if handoff started the agent. Then there is no user to ask
	// about a ticket. The agent must not be steered either: its last reply is the
	// run's result, and a further reply would replace it.
	dispatched bool
}

// answer returns the hook's answer. It may return a partial answer together with an error.
func (c call) answer() (answer harness.HookAnswer, err error) {
	if c.Session != "" {
		answer, err = findStateDir(c.service, c.config).update(c.harness.Type, c.Session, c.apply)
	}
	if c.Event == harness.Started && c.AcceptsContext && c.Origin == harness.MainSession && !c.dispatched {
		answer.Context = strings.TrimSpace(answer.Context + "\n\n" + c.ticketAnnouncement())
	}
	return answer, err
}

// apply updates a session's state and returns the answer. The hint about a usage
// limit is repeated at the next prompt, because a harness may hide a hook's output
// for a failed turn.
func (c call) apply(s *state) harness.HookAnswer {
	answer := c.remind(&s.State)
	if !c.dispatched && (c.Event == harness.UsageLimited || c.Event == harness.Prompted && s.Limited) {
		answer.Notice, s.Limited = c.switchHint(), c.Event == harness.UsageLimited
	}
	return answer
}

// remind passes the report to the reminder's rules.
func (c call) remind(s *reminder.State) (answer harness.HookAnswer) {
	s.Fork = s.Fork || c.Origin == harness.ForkedSession
	switch c.Event {
	case harness.Compacting:
		s.Compacting(c.Trigger)
	case harness.Compacted:
		s.Compacted(c.Trigger, c.CompactionID)
	case harness.Replied:
		if s.Replied(c.Reply, c.config.Reminder.Steer && !c.Continued && !c.dispatched) {
			answer.Steer = reminder.RetryText(s.RemindedCount, c.config.Language)
		}
	}
	if c.AcceptsContext && s.TakeReminder() {
		answer.Context = reminder.Text(s.RemindedCount, c.config.Language)
	}
	return answer
}

func (c call) ticketAnnouncement() string {
	dir := cmp.Or(c.Dir, ".")
	if workspace.TaskAt(c.service.Home.Worktree(""), dir) != "" {
		return "" // the session has its task, and the tickets here are only copies
	}
	tickets, _ := ticket.Find(dir, false) // `ticket list` reports what cannot be read
	return ticket.Announce(tickets, dir, c.config.Language, redact.New(c.config.Secrets()).String, time.Now())
}

// switchHint returns a notice with the command that continues the session on
// another login, or "" if there is no other.
func (c call) switchHint() string {
	other, ok := backend.Alternative(c.service, c.harness)
	if !ok {
		return ""
	}
	command := fmt.Sprintf("handoff switch %s --from %s", text.ShellQuote(other.Name), text.ShellQuote(c.Session))
	return text.Line(c.config.Language.Pick("This session hit a usage limit. To continue it elsewhere: ", "本会话触及了用量上限。要在别处继续，请运行：")+command, 1000)
}
