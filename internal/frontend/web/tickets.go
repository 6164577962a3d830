package web

import (
	"time"

	"handoff/internal/redact"
	"handoff/internal/ticket"
)

type ticketView struct {
	Path        string    `json:"path"`
	Project     string    `json:"project"`
	Description string    `json:"description"`
	UpdatedAt   time.Time `json:"updated_at"`
	Stale       bool      `json:"stale"`
	Prompt      string    `json:"start_prompt"`
	Next        []string  `json:"next"`
	Markdown    []any     `json:"markdown"`
}

func listTickets(c apiRequest) (any, error) {
	tickets, problems := ticket.Find(".", false)
	for _, problem := range problems {
		c.Warn(problem.Error())
	}
	shown, redactor := []ticketView{}, redact.New(c.Settings().Secrets())
	for _, t := range tickets {
		source := redactor.String(t.Body)
		body := ticket.ParseBody(source)
		shown = append(shown, ticketView{
			Path: t.Path, Project: t.Project, Description: redactor.String(t.Description()), UpdatedAt: t.UpdatedAt(),
			Stale: t.Stale(time.Now()), Prompt: body.Prompt(), Next: append([]string{}, body.Items(ticket.Next)...), Markdown: markdown(source),
		})
	}
	return shown, nil
}

func consumeTicket(c apiRequest, body struct{ Path string }) (any, error) {
	t, drift, err := ticket.ConsumeWithDrift(c.request.Context(), body.Path, c.Warn)
	if err != nil {
		return nil, err
	}
	return map[string]any{"path": t.Path, "drift": drift}, nil
}
