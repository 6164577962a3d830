package task

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/plumbing/text"
	"handoff/internal/ticket"
)

// How much of a session a ticket repeats. Its brief has the rest.
const (
	draftedLine  = 300
	draftedItems = 20
)

// DraftTicket adds to a draft what a source shows: the goal, the open todos, the
// edited files and the failing checks. Next steps that the draft has stand alone.
func (s *Service) DraftTicket(d *ticket.Draft, source string) error {
	c, err := s.Checkpoint(source, checkpoint.Header{})
	if err != nil {
		return err
	}
	c = c.Shared()
	if c.Empty() {
		return errors.New("nothing has happened in that session\nGive --summary and --next instead.")
	}
	here, _ := os.Stat(".")
	if there, _ := os.Stat(c.Source.Dir); c.Source.Dir != "" && !os.SameFile(here, there) {
		s.warnf("the session worked in %s, and its ticket goes in this folder", c.Source.Dir)
	}
	add := func(kind ticket.Kind, english, chinese string, args ...any) {
		d.Add(kind, ticket.Quoted(fmt.Sprintf(d.Language.Pick(english, chinese), args...)))
	}
	line := func(s string) string { return text.Line(s, draftedLine) }

	requests := slices.DeleteFunc(slices.Clone(c.Conversation), func(e checkpoint.Entry) bool { return e.Role != checkpoint.Person })
	if len(requests) > 0 {
		add(ticket.Summary, "%s Goal: %s", "%s 目标：%s", ticket.Paused, line(requests[0].Text))
	}
	if len(requests) > 1 {
		add(ticket.Summary, "%s Latest request: %s", "%s 最近的要求：%s", ticket.Paused, line(requests[len(requests)-1].Text))
	}
	if i := c.LatestAnswer(); i >= 0 {
		add(ticket.Summary, "%s The agent last said: %s", "%s 智能体最后说：%s", ticket.Paused, line(c.Conversation[i].Text))
	}
	planned := d.Has(ticket.Next)
	for _, todo := range c.Todos {
		switch {
		case ticket.IsPlaceholder(todo.Text):
		case todo.Status == event.Completed:
			add(ticket.Summary, "%s %s", "%s %s", ticket.Done, line(todo.Text))
		case planned:
			add(ticket.Summary, "%s %s", "%s %s", ticket.Paused, line(todo.Text))
		default:
			add(ticket.Next, "- %s", "- %s", line(todo.Text))
		}
	}
	for _, e := range last(failingChecks(c), draftedItems) {
		command := text.Code(line(e.Command))
		add(ticket.Summary, "%s %s fails. %s", "%s %s 未通过。%s", ticket.Blocked, command, line(strings.Join(e.Lines, " / ")))
		if !planned {
			add(ticket.Next, "Make %s pass", "让 %s 通过", command)
		}
	}
	if !d.Has(ticket.Next) {
		add(ticket.Next, "Compare the project with the goal, and finish what is missing", "对照目标检查项目，完成尚未完成的部分")
	}
	if !d.Has(ticket.Summary) {
		add(ticket.Summary, "%s The session stopped without a request on record", "%s 会话已中止，没有留下用户的要求", ticket.Paused)
	}
	for _, f := range last(c.Files, draftedItems) {
		path := f.Path
		if relative, err := filepath.Rel(c.Source.Dir, path); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
		add(ticket.Files, "%s | edited in the session", "%s | 会话中修改过", text.Code(strings.ReplaceAll(line(path), "|", "¦")))
	}
	if id := c.Source.SessionID; id != "" {
		add(ticket.IDs, "%s | the %s session; `handoff brief %[1]s` tells more", "%s | %s 会话，详见 `handoff brief %[1]s`", text.ShellQuote(line(id)), c.Source.Harness)
	}
	return nil
}

func failingChecks(c *checkpoint.Checkpoint) []checkpoint.Evidence {
	return slices.DeleteFunc(slices.Clone(c.Evidence), func(e checkpoint.Evidence) bool {
		return !e.Unresolved || e.Kind != checkpoint.Test && e.Kind != checkpoint.Build
	})
}

func last[T any](items []T, n int) []T { return items[max(len(items)-n, 0):] }
