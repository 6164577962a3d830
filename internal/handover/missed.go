package handover

import (
	"context"
	"slices"
	"strings"

	"handoff/internal/brief"
	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/service"
	"handoff/internal/store"
)

// Brief returns a brief of what the task's other sessions did since the session last knew of
// them, within a budget in bytes. It returns "" if they did nothing.
func (m *Move) Brief(ctx context.Context, s *service.Service, budget int) (string, error) {
	missed, err := m.missedWork(ctx, s)
	if err != nil || len(missed) == 0 {
		return "", err
	}
	h := &History{Source: Source{Task: m.Task}, Latest: missed[len(missed)-1].source, builder: checkpoint.NewBuilder(s.Redactor())}
	// The brief starts after the reader's last segment. What comes before only gives it the request.
	const reader = "this session"
	if known := m.Task.Newest(func(r *store.Run) bool { return r.Checkpoint != "" && !r.StartedAt.After(m.since) }); known != nil {
		if err := inherit(s, h.builder, known.Checkpoint); err != nil {
			return "", err
		}
		h.builder.Begin(checkpoint.Source{Backend: reader})
	} else {
		h.builder.Begin(checkpoint.Source{Backend: reader})
		h.builder.Add(event.Event{Kind: event.Prompt, Text: m.Task[0].Title})
	}
	h.builder.Add(event.Event{Kind: event.Message, Text: "The work moved to another session here."})
	for _, work := range missed {
		h.builder.Begin(work.source)
		for _, e := range work.events {
			h.builder.Add(e)
		}
	}
	c, err := h.newCheckpoint(ctx, s, checkpoint.Header{})
	if err != nil {
		return "", err
	}
	rendered, err := brief.Render(c, brief.Options{Budget: budget, Since: reader, Source: m.Task.ID()})
	return withoutMarkers(rendered.Text), err
}

// missedWork returns what happened in the task's other sessions since m.since, oldest first.
func (m *Move) missedWork(ctx context.Context, s *service.Service) ([]outsideWork, error) {
	st, err := s.Store()
	if err != nil {
		return nil, err
	}
	all := findOutsideWork(ctx, s, m.Task)
	for _, r := range m.Task {
		if r.Ended() && r.EndedAt.Before(m.since) {
			continue
		}
		work := outsideWork{source: sourceOfRun(r), began: r.StartedAt}
		if err := readRun(ctx, st, r, func(e event.Event) { work.events = append(work.events, e) }); err != nil {
			return nil, err
		}
		all = append(all, work)
	}
	var missed []outsideWork
	for _, work := range all {
		work.events = slices.DeleteFunc(work.events, func(e event.Event) bool {
			isBrief := e.Kind == event.Prompt && checkpoint.IDFromPrompt(e.Text) != ""
			return isBrief || e.Kind == event.Usage || !e.Time.IsZero() && e.Time.Before(m.since)
		})
		if work.source.SessionID != m.session && len(work.events) > 0 {
			missed = append(missed, work)
		}
	}
	slices.SortStableFunc(missed, func(a, b outsideWork) int { return a.began.Compare(b.began) })
	return missed, context.Cause(ctx)
}

// withoutMarkers removes the lines that name a brief's checkpoint, for one that is not saved.
func withoutMarkers(markdown string) string {
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(markdown)), func(line string) bool { return strings.HasPrefix(line, checkpoint.MarkerPrefix) })
	return strings.Join(lines, "")
}
