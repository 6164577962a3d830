package codexui

import (
	"strings"

	"handoff/internal/backend"
	"handoff/internal/plumbing/jsonl"
)

// modelPrefix marks a model name as a backend, not one of Codex's own models.
const modelPrefix = "handoff/"

// Model returns the name under which Codex's interfaces know a backend.
func Model(backend string) string { return modelPrefix + backend }

func backendIn(model string) (backend string, ok bool) {
	if backend, ok = strings.CutPrefix(model, modelPrefix); !ok {
		return "", false
	}
	return backend, true
}

// A page is one page of a list from the upstream.
type page struct {
	Data []jsonl.Raw `json:"data"`
	Next string      `json:"nextCursor"`
}

// addModels adds the usable backends to the last page of models.
func (r *relay) addModels(result jsonl.Raw) jsonl.Raw {
	models := jsonl.As[page](result)
	if models.Next != "" {
		return result
	}
	backends, err := backend.ListUsable(r.service())
	if err != nil {
		r.warn("", "no backend is offered: "+err.Error())
	}
	for _, b := range backends {
		models.Data = append(models.Data, encode(object{
			"id": Model(b.Name), "model": Model(b.Name), "displayName": Model(b.Name), "description": b.About(),
			"hidden": false, "isDefault": false, "inputModalities": []string{"text", "image"},
			"supportedReasoningEfforts": []object{}, "defaultReasoningEffort": "none",
		}))
	}
	return withField(result, "data", models.Data)
}

func isBackend(model string) bool { return strings.HasPrefix(model, modelPrefix) }
