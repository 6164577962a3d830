package ticket

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"handoff/internal/workspace"
)

// CreateHere writes a draft as a ticket of the working directory, as Create does,
// with the state of its repository.
func CreateHere(ctx context.Context, d *Draft, newFile bool, redact func(string) string, warn func(string)) (t *Ticket, merged bool, err error) {
	project, err := os.Getwd()
	if err != nil {
		return nil, false, err
	}
	state, err := workspace.Describe(ctx, project)
	if err != nil {
		warn("the ticket does not record the state of the repository: " + err.Error())
	}
	return Create(d, Options{Project: project, NewFile: newFile, Workspace: state, Redact: redact, Now: time.Now()})
}

// ConsumeWithDrift archives a ticket, as Consume does, and says how its repository
// has changed since it was written. Drift is nil if that is not known.
func ConsumeWithDrift(ctx context.Context, path string, warn func(string)) (t *Ticket, drift []string, err error) {
	t, err = Consume(path, time.Now())
	if err != nil {
		return nil, nil, err
	}
	state, err := workspace.Describe(ctx, filepath.Dir(t.Path))
	if err != nil {
		warn("the state of the repository is unknown: " + err.Error())
	} else if changes, known := t.Drift(state); known {
		drift = append([]string{}, changes...)
	}
	return t, drift, nil
}
