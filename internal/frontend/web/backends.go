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

func listBackends(c apiRequest) (any, error) {
	return jsonList(c.manager().Backends(c.request.Context()))
}

type backendForm struct {
	Name, Harness, Model, URL string
	KeyVariable               string `json:"key_variable"`
}

func addBackend(c apiRequest, f backendForm) (any, error) {
	return nil, c.manager().AddBackend(manage.NewBackend{
		Backend: config.Backend{Name: f.Name, Type: f.Harness, Model: f.Model}, URL: f.URL, KeyVariable: f.KeyVariable,
	})
}

func removeBackend(c apiRequest) (any, error) { return nil, c.manager().RemoveBackend(c.path("name")) }

func listModels(c apiRequest) (any, error) {
	return jsonList(c.manager().Models(c.request.Context(), c.path("name"), ""))
}

func useModel(c apiRequest, body struct{ Model string }) (any, error) {
	return nil, c.manager().UseModel(c.path("name"), body.Model)
}
