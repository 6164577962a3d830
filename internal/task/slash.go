package task

import (
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness/all"
	"handoff/internal/store"
)

// vetSlash refuses a harness's own command where it would reach the model as mere
// text, and spells it as the harness expects.
func (s *Service) vetSlash(d *draft) error {
	command, argument, ok := d.backend.Harness.SlashCommand(d.Prompt)
	if !ok {
		return nil
	}
	at := s.seatOfDraft(d)
	switch {
	case d.from != nil || len(d.Reference.Messages) > 0:
		return Refuse("/%s cannot go with a brief or a reference\nSend it as a follow-up of its own.", command.Name)
	case argument != "" && command.Argument == "":
		return Refuse("%s's /%s takes nothing after it\nSend it alone.", d.backend.Harness.Title, command.Name)
	case d.task.idle() == nil && !at.upToDate(d.task):
		return Refuse("the session on %s has missed some of the task, which /%s cannot tell it\nSend an ordinary follow-up first.", d.backend.Name, command.Name)
	case command.Upkeep && d.task == nil && at.session == "":
		return Refuse("/%s needs a session, and a new task has none\nSend it as a follow-up.", command.Name)
	}
	d.Prompt = strings.TrimSpace("/" + command.Name + " " + argument)
	if command.Upkeep {
		d.Fallback = []string{} // no other backend can tend this session
	}
	return nil
}

// withoutUpkeep keeps a command such as /compact from counting as r's request.
func withoutUpkeep(r *store.Run, emit func(event.Event)) func(event.Event) {
	h := all.Lookup(r.Harness)
	return func(e event.Event) {
		if e.Kind == event.Prompt && h != nil {
			if command, _, _ := h.SlashCommand(e.Text); command.Upkeep {
				return
			}
		}
		emit(e)
	}
}
