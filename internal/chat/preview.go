package chat

import (
	"cmp"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/harness"
	"handoff/internal/service"
	"handoff/internal/store"
)

// A Preview is what a front end shows while the person writes a message.
type Preview struct {
	// Route is what sending would do. It is empty if the message would be refused.
	Route
	// Options are what a run on the selected backend gets unless the person chooses
	// others. They are nil for a new task, which gets the backend's own.
	Options *store.Options `json:"options"`
	// AccountLocked says why the account cannot be changed. It is empty if it can.
	AccountLocked string `json:"account_locked"`
}

// A Suggestion is a word that a message can start with.
type Suggestion struct {
	Word     string `json:"word"`
	Argument string `json:"argument,omitempty"`
	Summary  string `json:"summary"`
}

// PreviewMessage returns what Send would do with a message, and changes nothing.
func PreviewMessage(s *service.Service, selector, selected, message string) (Preview, error) {
	d, err := findDestination(s, selector)
	if err != nil {
		return Preview{}, err
	}
	state := d.state(selected, "")
	var p Preview
	p.Route, _ = route(message, state, finder(s)) // Send reports the refusal
	if d.task == nil {
		return p, nil
	}
	b, unknown := backend.Find(s, cmp.Or(selected, state.current))
	if own := d.task.LastOn(cmp.Or(b.Name, selected, state.current)); own != nil {
		p.Options, p.AccountLocked = new(d.task.NextOptions(own.Backend)), "A task stays on the account that has its session"
		p.Options.Access = cmp.Or(p.Options.Access, b.Access, access.Workspace)
	} else if unknown == nil && !state.onHost {
		account, _ := backend.ChooseAccount(s, nil, b, "") // Send reports a bad account
		p.Options = &store.Options{Model: b.Model, Account: account, Access: cmp.Or(d.task.WorkingAccess(), b.Access, access.Workspace)}
	}
	return p, nil
}

// Commands returns /switch and the commands of a backend's harness. The zero Backend
// has only /switch.
func Commands(b backend.Backend) []harness.SlashCommand {
	commands := []harness.SlashCommand{{Name: "switch", Summary: "Move this task to another backend", Argument: SwitchArguments}}
	if b.Harness == nil {
		return commands
	}
	return append(commands, b.Harness.SlashCommands...)
}

// Suggest returns the commands of the selected backend, then an @name for each usable
// backend. It leaves out commands that need earlier work if there is none.
func Suggest(selected backend.Backend, usable []backend.Backend, hasHistory bool) []Suggestion {
	suggestions := []Suggestion{}
	for _, command := range Commands(selected) {
		word := "/" + command.Name
		if hasHistory || !command.Maintenance && !IsSwitch(word) {
			suggestions = append(suggestions, Suggestion{word, command.Argument, command.Summary})
		}
	}
	action := "Start on "
	if hasHistory {
		action = "A side task for "
	}
	for _, b := range usable {
		suggestions = append(suggestions, Suggestion{Word: "@" + b.Name, Summary: action + b.Harness.Title})
	}
	return suggestions
}
