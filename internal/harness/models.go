package harness

import "context"

// A Model is a language model that a harness offers.
type Model struct {
	ID      string   `json:"id"` // the value for a backend's `model:`
	Name    string   `json:"name"`
	Default bool     `json:"default"`
	Efforts []string `json:"efforts,omitempty"` // its reasoning levels, where the harness lists them
}

// A ModelLister asks a harness for its models, and marks the one that it would
// choose by itself. It sends no prompt.
type ModelLister func(ctx context.Context, launch Launch) ([]Model, error)

// A RetirementReader says in one sentence that the harness retires a model, and what
// replaces it. It returns "" for a model that stays.
type RetirementReader func(ctx context.Context, launch Launch, model string) (string, error)
