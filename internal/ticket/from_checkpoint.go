package ticket

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/plumbing/text"
	"handoff/internal/transfer"
)

// How much of a session a ticket repeats. Its brief has the rest.
const (
	draftedLine  = 300
	draftedItems = 20
)

// AddCheckpoint adds to a draft what a checkpoint shows: the goal, the open todos,
// the edited files and the failing checks. If the draft already has next steps, it
// adds none.
func (d *Draft) AddCheckpoint(c *checkpoint.Checkpoint, warn func(string)) error {
	c = c.ForTarget()
	if c.Empty() {
		return errors.New("nothing has happened in that session\nGive --summary and --next instead.")
	}
	here, _ := os.Stat(".")
	if there, _ := os.Stat(c.Source.Dir); c.Source.Dir != "" && !os.SameFile(here, there) {
		warn("the session worked in " + c.Source.Dir + ", and its ticket goes in this folder")
	}
	add := func(kind Kind, english, chinese string, args ...any) {
		d.Add(kind, EscapeTemplateVariables(fmt.Sprintf(d.Language.Pick(english, chinese), args...)))
	}
	relative := transfer.Relocator([]string{c.Source.Dir}, ".")
	line := func(s string) string { return text.Line(relative(s), draftedLine) }

	requests := slices.DeleteFunc(slices.Clone(c.Conversation), func(e checkpoint.Entry) bool { return e.Role != checkpoint.Person })
	if len(requests) > 0 {
		add(Summary, "%s Goal: %s", "%s 目标：%s", Paused, line(requests[0].Text))
	}
	if len(requests) > 1 {
		add(Summary, "%s Latest request: %s", "%s 最近的要求：%s", Paused, line(requests[len(requests)-1].Text))
	}
	if i := c.LatestAnswer(); i >= 0 {
		add(Summary, "%s The agent last said: %s", "%s 智能体最后说：%s", Paused, line(c.Conversation[i].Text))
	}
	planned := d.Has(Next)
	for _, todo := range c.Todos {
		switch {
		case IsPlaceholder(todo.Text):
		case todo.Status == event.Completed:
			add(Summary, "%s %s", "%s %s", Done, line(todo.Text))
		case planned:
			add(Summary, "%s %s", "%s %s", Paused, line(todo.Text))
		default:
			add(Next, "- %s", "- %s", line(todo.Text))
		}
	}
	for _, e := range lastItems(failingChecks(c), draftedItems) {
		command := text.Code(line(e.Command))
		add(Summary, "%s %s fails. %s", "%s %s 未通过。%s", Blocked, command, line(strings.Join(e.Lines, " / ")))
		if !planned {
			add(Next, "Make %s pass", "让 %s 通过", command)
		}
	}
	if !d.Has(Next) {
		add(Next, "Compare the project with the goal, and finish what is missing", "对照目标检查项目，完成尚未完成的部分")
	}
	if !d.Has(Summary) {
		add(Summary, "%s The session stopped without a request on record", "%s 会话已中止，没有留下用户的要求", Paused)
	}
	for _, f := range lastItems(c.Files, draftedItems) {
		path := relativeInside(c.Source.Dir, f.Path)
		add(Files, "%s | edited in the session", "%s | 会话中修改过", text.Code(strings.ReplaceAll(line(path), "|", "¦")))
	}
	if id := c.Source.SessionID; id != "" {
		add(IDs, "%s | the %s session that this ticket was drafted from", "%s | 本交接单所依据的 %s 会话", text.ShellQuote(line(id)), c.Source.Harness)
	}
	return nil
}

func failingChecks(c *checkpoint.Checkpoint) []checkpoint.Evidence {
	return slices.DeleteFunc(slices.Clone(c.Evidence), func(e checkpoint.Evidence) bool {
		return !e.Unresolved || e.Kind != checkpoint.Test && e.Kind != checkpoint.Build
	})
}

func lastItems[T any](items []T, n int) []T { return items[max(len(items)-n, 0):] }
