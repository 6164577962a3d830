package web

import (
	"cmp"
	"os"

	"handoff/internal/access"
	"handoff/internal/account"
	"handoff/internal/backend"
	"handoff/internal/chat"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/home"
)

// A backendChoice is what the page may offer for a backend. It leaves out the
// backend's environment.
type backendChoice struct {
	Name             string                 `json:"name"`
	Description      string                 `json:"description"`
	Harness          string                 `json:"harness"`
	Title            string                 `json:"title"`
	Model            string                 `json:"model"`
	FixedModel       bool                   `json:"fixed_model"`
	Access           access.Level           `json:"access"`
	Levels           []level                `json:"levels"`
	SlashCommands    []harness.SlashCommand `json:"slash_commands"`
	FirstSuggestions []chat.Suggestion      `json:"first_suggestions"` // for the first message of a task
	Suggestions      []chat.Suggestion      `json:"suggestions"`       // for later messages
	ListsModels      bool                   `json:"lists_models"`
	Account          string                 `json:"account"`
	Accounts         []account.Account      `json:"accounts"` // empty unless it works with a stored login
	Problem          string                 `json:"problem"`  // why it cannot work
}

type level struct {
	Name    access.Level `json:"name"`
	Summary string       `json:"summary"`
}

// listChoices starts no program, so that the composer can open at once.
func listChoices(c apiRequest) (any, error) {
	configured, err := backend.List(c.Service)
	if err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	backends := []backendChoice{}
	usable, _ := backend.ListUsable(c.Service) // List has already read the config
	for _, b := range configured {
		shown := newBackendChoice(c, b)
		shown.FirstSuggestions, shown.Suggestions = chat.Suggest(b, usable, false), chat.Suggest(b, usable, true)
		backends = append(backends, shown)
	}
	standard, _ := chat.DefaultBackend(c.Service) // if none is usable, each says why
	hosts := []string{}
	for _, host := range c.Settings().Hosts {
		hosts = append(hosts, host.Name)
	}
	return map[string]any{"backends": backends, "hosts": hosts, "default": standard.Name, "cwd": home.Abbreviate(dir)}, nil
}

func newBackendChoice(c apiRequest, b backend.Backend) backendChoice {
	shown := backendChoice{
		Name: b.Name, Description: b.Description, Harness: b.Harness.Type, Title: b.Harness.Title,
		Model: b.Model, FixedModel: b.Harness.FixedModel, Access: cmp.Or(b.Access, access.Workspace),
		Levels: []level{}, SlashCommands: append([]harness.SlashCommand{}, b.Harness.SlashCommands...),
		ListsModels: b.Harness.Models != nil, Accounts: []account.Account{},
	}
	var accountErr, listErr error
	shown.Account, accountErr = backend.ChooseAccount(c.Service, nil, b, "")
	if b.UsesLogin() {
		shown.Accounts, listErr = c.Accounts().List(b.Type)
	}
	for _, name := range access.Levels {
		if confinement, ok := b.Harness.Access[name]; ok {
			shown.Levels = append(shown.Levels, level{name, confinement.Summary})
		}
	}
	if err := cmp.Or(b.Usable(), accountErr, listErr); err != nil {
		shown.Problem = reword(event.Explain(err))
	}
	return shown
}
