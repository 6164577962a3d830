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
)

// A call is one fact, with what is needed to answer it.
type call struct {
	harness.HookReport
	harness *harness.Harness
	service *service.Service
	config  *config.Config
	// dispatched says that handoff started the agent. Nobody is there to be asked
	// about a ticket, and its last reply is a run's result, which a steer would replace.
	dispatched bool
}

// answer may return an error together with what could be answered all the same.
func (c call) answer() (answer harness.HookAnswer, err error) {
	if c.Session != "" {
		answer, err = stateFolder(c.service, c.config).update(c.harness.Type, c.Session, c.apply)
	}
	if c.Event == harness.Started && c.AcceptsContext && c.Origin == harness.MainSession && !c.dispatched {
		answer.Context = strings.TrimSpace(answer.Context + "\n\n" + c.announcement())
	}
	return answer, err
}

// apply changes a session's state, and says what follows from that. The way out
// of a limit is given again at the next prompt, since a harness may show nothing
// that a hook says about a failed turn.
func (c call) apply(s *state) harness.HookAnswer {
	answer := c.remind(&s.State)
	if !c.dispatched && (c.Event == harness.UsageLimited || c.Event == harness.Prompted && s.Limited) {
		answer.Notice, s.Limited = c.wayOut(), c.Event == harness.UsageLimited
	}
	return answer
}

// remind feeds the fact to the reminder's rules.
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

func (c call) announcement() string {
	dir := cmp.Or(c.Dir, ".")
	tickets, _ := ticket.Find(dir, false) // `ticket list` reports what cannot be read
	return ticket.Announce(tickets, dir, c.config.Language, redact.New(c.config.Secrets()).String, time.Now())
}

// wayOut gives the command that continues the session on another login.
func (c call) wayOut() string {
	other, ok := backend.Alternative(c.service, c.harness)
	if !ok {
		return ""
	}
	command := fmt.Sprintf("handoff switch %s --from %s", text.ShellQuote(other.Name), text.ShellQuote(c.Session))
	return text.Line(c.config.Language.Pick("This session hit a usage limit. To continue it elsewhere: ", "本会话触及了用量上限。要在别处继续，请运行：")+command, 1000)
}
