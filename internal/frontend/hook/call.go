package hook

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	"handoff/internal/config"
	"handoff/internal/harness"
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
	config  func() *config.Config // read when it is first needed
	states  stateDir
	// switchOnLimit is the config's, known without reading the config if that leaves it out.
	switchOnLimit bool
	// chinese is true if the user wrote in Chinese, whatever the config's language.
	chinese bool
	// slowContext gives the hook more time, and returns the context for work that needs it.
	slowContext func() context.Context
	// dispatched is true if handoff started the agent. Then there is no user to ask
	// about a ticket. The agent must not be steered either: its last reply is the
	// run's result, and a further reply would replace it.
	dispatched bool
}

func newCall(report harness.HookReport, h *harness.Harness, s *service.Service, slowContext func() context.Context) call {
	c := call{HookReport: report, harness: h, service: s, config: sync.OnceValue(s.Settings), slowContext: slowContext, dispatched: os.Getenv("HANDOFF_RUN") != ""}
	// An ordinary prompt needs only these two settings, and parsing would be most of its work.
	settings := new(config.Config)
	if config.MaySet(s.Home.Config(), "reminder", "on_limit") {
		settings = c.config()
	}
	c.states, c.switchOnLimit = findStateDir(s, settings), settings.SwitchOnLimit
	return c
}

// pick returns the text that is in the user's language.
func (c call) pick(english, chinese string) string {
	if c.chinese {
		return chinese
	}
	return c.config().Language.Pick(english, chinese)
}

// answer returns the hook's answer. It may return a partial answer together with an error.
func (c call) answer() (answer harness.HookAnswer, err error) {
	if c.Session != "" {
		answer, err = c.answerSession()
	}
	if c.Event == harness.Started && c.AcceptsContext && c.Origin == harness.MainSession && !c.dispatched {
		answer.Context = strings.TrimSpace(answer.Context + "\n\n" + c.ticketAnnouncement())
	}
	return answer, err
}

func (c call) answerSession() (harness.HookAnswer, error) {
	var moved harness.HookAnswer
	var moveErr error
	if (c.Event == harness.Prompted || c.Event == harness.Typed) && !c.dispatched {
		message, err := c.switchOnRequest()
		if message != "" || err != nil || c.Event == harness.Typed {
			return harness.HookAnswer{Block: message}, err
		}
		moved, moveErr = c.tellOfMove()
		if moved.Block != "" {
			return moved, moveErr
		}
	}
	answer, err := c.states.update(c.harness.Type, c.Session, c.apply)
	if c.Event == harness.UsageLimited && !c.dispatched && c.switchOnLimit {
		moved.Notice, moveErr = c.switchUnasked()
	}
	answer.Context = strings.TrimSpace(answer.Context + "\n\n" + moved.Context)
	answer.Notice = cmp.Or(moved.Notice, answer.Notice)
	return answer, errors.Join(err, moveErr)
}

// apply updates a session's state and returns the answer.
func (c call) apply(s *state) harness.HookAnswer {
	answer := c.remind(&s.State)
	if !c.dispatched {
		answer.Notice = c.trackLimit(s)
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
		if s.Replied(c.Reply, c.config().Reminder.Steer && !c.Continued && !c.dispatched) {
			answer.Steer = reminder.RetryText(s.RemindedCount, c.config().Language)
		}
	}
	if c.AcceptsContext && s.TakeReminder() {
		answer.Context = reminder.Text(s.RemindedCount, c.config().Language)
	}
	return answer
}

func (c call) ticketAnnouncement() string {
	dir := cmp.Or(c.Dir, ".")
	if workspace.TaskAt(c.service.Home.Worktree(""), dir) != "" {
		return "" // the session has its task, and the tickets here are only copies
	}
	tickets, _ := ticket.Find(dir, false) // `ticket list` reports what cannot be read
	return ticket.Announce(tickets, dir, c.config().Language, redact.New(c.config().Secrets()).String, time.Now())
}
