package task

import (
	"os"
	"path/filepath"
	"time"

	"handoff/internal/redact"
	"handoff/internal/ticket"
	"handoff/internal/workspace"
)

// CreateTicket writes a draft as a ticket of the working folder, as ticket.Create does.
func (s *Service) CreateTicket(d *ticket.Draft, newFile bool, r *redact.Redactor) (t *ticket.Ticket, merged bool, err error) {
	project, err := os.Getwd()
	if err != nil {
		return nil, false, err
	}
	state, err := workspace.Describe(project)
	if err != nil {
		s.warnf("the ticket does not record the state of the repository: %v", err)
	}
	return ticket.Create(d, ticket.Options{Project: project, NewFile: newFile, Workspace: state, Redact: r.String, Now: time.Now()})
}

// ConsumeTicket archives a ticket, and says how its repository has moved since it
// was written. Drift is nil where that is not known.
func (s *Service) ConsumeTicket(path string) (t *ticket.Ticket, drift []string, err error) {
	if t, err = ticket.Consume(path, time.Now()); err != nil {
		return nil, nil, err
	}
	state, err := workspace.Describe(filepath.Dir(t.Path))
	if err != nil {
		s.warnf("the state of the repository is unknown: %v", err)
	} else if moved, known := t.Drift(state); known {
		drift = append([]string{}, moved...)
	}
	return t, drift, nil
}
