package web

import (
	"handoff/internal/plumbing/home"
	"handoff/internal/setup"
)

func listAccounts(c apiRequest) (any, error) {
	accounts, err := c.manager().Accounts(c.request.Context(), "")
	for i := range accounts {
		accounts[i].Home = home.Abbreviate(accounts[i].Home)
	}
	return jsonList(accounts, err)
}

func addAccount(c apiRequest, body struct{ Harness, Name string }) (any, error) {
	added, hints, err := setup.AddAccount(c.request.Context(), c.Service, body.Harness, body.Name)
	for _, hint := range hints {
		c.Warn(hint)
	}
	return added, err
}

func useAccount(c apiRequest) (any, error) {
	return c.manager().UseAccount(c.path("harness"), c.path("name"))
}

func warnOfRemoval(c apiRequest) (any, error) {
	return c.manager().RemovalWarning(c.path("harness"), c.path("name"))
}

// removeAccount keeps the account's folder, with its login and sessions.
func removeAccount(c apiRequest) (any, error) {
	kept, err := setup.RemoveAccount(c.request.Context(), c.Service, c.path("harness"), c.path("name"), false)
	return home.Abbreviate(kept), err
}
