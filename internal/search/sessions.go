package search

import (
	"context"
	"slices"
	"strings"

	"handoff/internal/harness"
	"handoff/internal/service"
	"handoff/internal/session"
)

// Sessions returns the harnesses' own sessions that match, newest first. Without words it
// lists them all, and needs no index.
func Sessions(ctx context.Context, s *service.Service, q Query) (answer Answer[harness.Session], err error) {
	if strings.TrimSpace(q.Words) == "" {
		return listSessions(ctx, s, q.Folder)
	}
	found, err := find(ctx, s, q, false, func(r *Result) (bool, error) { return r.stored.ID != "", nil })
	for _, r := range found.Results {
		answer.Results = append(answer.Results, r.stored)
	}
	slices.SortFunc(answer.Results, session.NewestFirst)
	answer.More, answer.Elsewhere = found.More, found.Elsewhere
	return answer, err
}

func listSessions(ctx context.Context, s *service.Service, folder string) (answer Answer[harness.Session], err error) {
	in, err := newScope(ctx, s, folder)
	if err != nil {
		return answer, err
	}
	sessions, err := session.List(ctx, s, "")
	for _, one := range sessions {
		if in.includes(&one) {
			answer.Results = append(answer.Results, one)
		}
	}
	answer.cut(0, in)
	return answer, err
}

// An Outside is a session that was begun outside handoff.
type Outside struct {
	harness.Session
	Task    string `json:"task"` // the task that has taken it over, if any
	Role    string `json:"role,omitempty"`
	Snippet string `json:"snippet,omitempty"`
}

// OutsideSessions is Sessions without those that runs began. With words, the best comes
// first, and each has a snippet.
func OutsideSessions(ctx context.Context, s *service.Service, q Query) (answer Answer[Outside], err error) {
	tasks := map[string]string{} // by session
	isOutside := func(id string) (bool, error) {
		t, err := s.Runs().TaskOfSession(id)
		if t != nil {
			tasks[id] = t.ID()
		}
		return err == nil && (t == nil || t[0].State.Origin.Session == id), err
	}
	if strings.TrimSpace(q.Words) != "" {
		found, err := find(ctx, s, q, true, func(r *Result) (bool, error) {
			if r.stored.ID == "" {
				return false, nil
			}
			return isOutside(r.stored.ID)
		})
		for _, r := range found.Results {
			answer.Results = append(answer.Results, Outside{r.stored, tasks[r.stored.ID], r.Role, r.Snippet})
		}
		answer.More, answer.Elsewhere = found.More, found.Elsewhere
		return answer, err
	}
	listed, err := listSessions(ctx, s, q.Folder)
	if err != nil {
		return answer, err
	}
	for _, one := range listed.Results {
		outside, err := isOutside(one.ID)
		if err != nil {
			return answer, err
		}
		answer.More = outside && len(answer.Results) == q.Limit
		if answer.More {
			break
		}
		if outside {
			answer.Results = append(answer.Results, Outside{Session: one, Task: tasks[one.ID]})
		}
	}
	answer.Elsewhere = listed.Elsewhere
	return answer, nil
}
