package harness

import "context"

// A Model is one that a harness offers.
type Model struct {
	ID      string   `json:"id"` // what a backend's `model:` takes
	Name    string   `json:"name"`
	Default bool     `json:"default"`
	Efforts []string `json:"efforts,omitempty"` // its reasoning levels, where the harness lists them
}

// A ModelLister asks a harness for its models, and marks the one that it would
// choose by itself. It sends no prompt.
type ModelLister func(ctx context.Context, launch Launch) ([]Model, error)

// An Endpoint names the variables by which a backend sends a harness to another
// server that speaks its maker's protocol.
type Endpoint struct{ URL, Key string }
