package web

import (
	"slices"

	"handoff/internal/config"
	"handoff/internal/harness/all"
	"handoff/internal/manage"
	"handoff/internal/setup/skills"
)

// A harnessView says which of the settings' forms may offer a harness.
type harnessView struct {
	Type       string `json:"type"`
	Title      string `json:"title"`
	FixedModel bool   `json:"fixed_model"`
	Endpoint   bool   `json:"endpoint"`
	Accounts   bool   `json:"accounts"`
	MCP        bool   `json:"mcp"`
	Skills     bool   `json:"skills"`
}

// listHarnesses leaves out the harnesses that need a hand-written config.
func listHarnesses(apiRequest) (any, error) {
	var shown []harnessView
	for _, h := range all.Harnesses() {
		if len(h.Command) > 0 && !h.Internal {
			shown = append(shown, harnessView{
				Type: h.Type, Title: h.Title, FixedModel: h.FixedModel, Endpoint: h.Endpoint != nil,
				Accounts: h.Accounts != nil, MCP: h.MCP, Skills: slices.Contains(skills.Harnesses(), h.Type),
			})
		}
	}
	return shown, nil
}

// listBackends asks every harness for its version and login, which takes seconds. With
// quick=true it leaves those out.
func listBackends(c apiRequest) (any, error) {
	list := c.manager().BackendsUnqueried
	if c.query("quick") != "true" {
		list = func() ([]manage.Backend, error) { return c.manager().Backends(c.request.Context()) }
	}
	backends, err := list()
	for i := range backends {
		backends[i].Problem = reword(backends[i].Problem)
	}
	return jsonList(backends, err)
}

type backendForm struct {
	Name, Harness string
	manage.BackendSettings
}

func addBackend(c apiRequest, f backendForm) (any, error) {
	b := config.Backend{Name: f.Name, Type: f.Harness, Description: f.Description, Model: f.Model, Login: f.Login, InheritEnv: f.InheritEnv, Price: f.Price}
	return nil, c.manager().AddBackend(manage.NewBackend{Backend: b, URL: f.URL, KeyVariable: f.KeyVariable})
}

func showBackend(c apiRequest) (any, error) { return c.manager().BackendSettings(c.path("name")) }

func editBackend(c apiRequest, settings manage.BackendSettings) (any, error) {
	return nil, c.manager().EditBackend(c.path("name"), settings)
}

func makeDefault(c apiRequest) (any, error) { return nil, c.manager().MakeDefault(c.path("name")) }

func removeBackend(c apiRequest) (any, error) { return nil, c.manager().RemoveBackend(c.path("name")) }

func listModels(c apiRequest) (any, error) {
	return jsonList(c.manager().Models(c.request.Context(), c.path("name"), ""))
}

func useModel(c apiRequest, body struct{ Model string }) (any, error) {
	return nil, c.manager().UseModel(c.path("name"), body.Model)
}
