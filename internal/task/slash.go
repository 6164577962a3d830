package task

import (
	"strings"

	"handoff/internal/plumbing/refusal"
)

// validateSlashCommand refuses a harness's own command where the model would get
// it as ordinary text. Otherwise it spells the command as the harness expects.
func (p *pendingRun) validateSlashCommand() error {
	command, argument, ok := p.backend.Harness.SlashCommand(p.Prompt)
	if !ok {
		return nil
	}
	target, err := p.target()
	switch {
	case err != nil:
		return err
	case p.history != nil || len(p.Reference.Messages) > 0:
		return refusal.Errorf("/%s cannot go with a brief or a reference\nSend it as a follow-up of its own.", command.Name)
	case argument != "" && command.Argument == "":
		return refusal.Errorf("%s's /%s takes nothing after it\nSend it alone.", p.backend.Harness.Title, command.Name)
	case p.task.CheckIdle() == nil && !target.UpToDate(p.task):
		return refusal.Errorf("the session on %s has missed some of the task, which /%s cannot tell it\nSend an ordinary follow-up first.", p.backend.Name, command.Name)
	case command.Maintenance && p.task == nil && target.Session == "":
		return refusal.Errorf("/%s needs a session, and a new task has none\nSend it as a follow-up.", command.Name)
	}
	p.Prompt = strings.TrimSpace("/" + command.Name + " " + argument)
	if command.Maintenance {
		p.Fallback = []string{} // the command concerns this backend's session only
	}
	return nil
}
