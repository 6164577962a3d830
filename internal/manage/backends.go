package manage

import (
	"cmp"
	"context"
	"slices"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
)

// A Backend describes a backend and its current state. Its JSON is printed by --json.
type Backend struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Harness     string `json:"harness"`
	Title       string `json:"title"`
	Model       string `json:"model"`
	ProModel    string `json:"pro_model"`
	Account     string `json:"account"` // the account that new tasks use
	Default     bool   `json:"default"`
	Configured  bool   `json:"configured"` // false for an installed harness that is not in the config
	Untested    bool   `json:"untested"`

	Installed bool   `json:"installed"`
	Version   string `json:"version"` // empty if unknown
	Login
	Problem string `json:"problem"` // why it cannot work or could not be queried

	Capabilities []string                     `json:"capabilities"`
	Access       map[access.Level]Confinement `json:"access"` // the levels that it can enforce

	backend    backend.Backend
	hasAccount bool // false if Account could not be chosen
}

// A Login says whether a harness has credentials. It does not say whether they work.
type Login struct {
	LoggedIn *bool  `json:"logged_in"` // nil if unknown
	Method   string `json:"login_method"`
}

// A Confinement says what an access level really prevents.
type Confinement struct {
	Sandboxed bool   `json:"sandboxed"`
	Summary   string `json:"summary"`
}

// Backends describes the backends in the config, followed by the installed harnesses
// that are not in the config.
func (m Manager) Backends(ctx context.Context) ([]Backend, error) {
	list, err := m.BackendsUnqueried()
	if err != nil {
		return nil, err
	}
	forEachParallel(ctx, list, func(b *Backend) { m.queryBackend(ctx, b) })
	return list, context.Cause(ctx)
}

// BackendsUnqueried is like Backends, but starts no program. So it answers at once, and
// the versions and logins are unknown.
func (m Manager) BackendsUnqueried() ([]Backend, error) {
	configured, err := backend.List(m.service)
	if err != nil {
		return nil, err
	}
	first, _ := backend.Find(m.service, "") // none may be usable
	var list []Backend
	for _, b := range configured {
		list = append(list, Backend{Configured: true, Default: b.Name == first.Name, backend: b})
	}
	for _, h := range all.Harnesses() {
		covers := func(b backend.Backend) bool { return b.Name == h.Type || b.Type == h.Type && b.IsUsersOwn() }
		if !h.Internal && !slices.ContainsFunc(configured, covers) && backend.Plain(h).Usable() == nil {
			list = append(list, Backend{backend: backend.Plain(h)})
		}
	}
	for i := range list {
		m.describeBackend(&list[i])
	}
	return list, nil
}

func (m Manager) describeBackend(d *Backend) {
	b, h := d.backend, d.backend.Harness
	d.Name, d.Description, d.Model, d.ProModel = b.Name, b.Description, b.Model, b.ProModel
	d.Harness, d.Title, d.Untested, d.Capabilities = h.Type, h.Title, h.Untested, capabilities(h)
	d.Access = map[access.Level]Confinement{}
	for level, confinement := range h.Access {
		d.Access[level] = Confinement(confinement)
	}
	account, accountErr := backend.ChooseAccount(m.service, nil, b, "")
	_, launchErr := backend.Launch(m.service, b, ".")
	d.Account, d.Installed, d.hasAccount = account, launchErr == nil, accountErr == nil
	if b.HasOwnKey() {
		d.Login = Login{new(b.KeyIsSet()), "its own key"}
	}
	if err := cmp.Or(launchErr, b.CheckCredentials(), accountErr); err != nil {
		d.Problem = event.Explain(err)
	}
}

// queryBackend asks a backend's program for its version and its login.
func (m Manager) queryBackend(ctx context.Context, d *Backend) {
	b := d.backend
	launch, err := backend.Launch(m.service, b, ".")
	if err == nil && !b.Harness.Internal {
		d.Version, err = launch.Version(ctx)
	}
	if err == nil && d.hasAccount && !b.HasOwnKey() {
		d.Login, err = m.queryLogin(ctx, b, d.Account)
	}
	if err != nil {
		d.Problem = cmp.Or(d.Problem, event.Explain(err))
	}
}

// MissingLogin returns advice on how to log in if a backend's harness reports that it
// has no credentials. Otherwise it returns "".
func (m Manager) MissingLogin(ctx context.Context, b backend.Backend) string {
	account, err := backend.ChooseAccount(m.service, nil, b, "")
	if err != nil || b.HasOwnKey() || b.OtherHost() != "" && !b.UsesLogin() {
		return ""
	}
	if login, _ := m.queryLogin(ctx, b, account); login.LoggedIn == nil || *login.LoggedIn {
		return ""
	}
	return b.LoginAdvice(account)
}

func (m Manager) queryLogin(ctx context.Context, b backend.Backend, account string) (Login, error) {
	if b.Harness.LoggedIn == nil {
		return Login{}, nil
	}
	login, err := query(ctx, m, b, account, queryTimeout, b.Harness.LoggedIn)
	switch {
	case err != nil:
		return Login{}, err
	case !login.LoggedIn:
		return Login{LoggedIn: new(false)}, nil
	}
	return Login{new(true), login.Method}, nil
}

func capabilities(h *harness.Harness) []string {
	names := []string{}
	for _, c := range []struct {
		name string
		has  bool
	}{
		{"run", h.Driver != nil}, {"open", h.Opener != nil}, {"fork", h.Forks}, {"models", h.Models != nil}, {"effort", h.Effort},
		{"mcp", h.MCP}, {"transcripts", h.Transcripts != nil}, {"hooks", h.Hooks != nil}, {"accounts", h.Accounts != nil},
	} {
		if c.has {
			names = append(names, c.name)
		}
	}
	return names
}
