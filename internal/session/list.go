package session

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/service"
)

// List returns the sessions of a folder, or of all folders for "", newest first.
// Each of words must occur in a session's title, id, folder or harness, or in what
// the person typed. The last needs the transcript to be read.
func List(ctx context.Context, s *service.Service, folder string, words []string) ([]harness.Session, error) {
	var sessions []harness.Session
	seen := map[[2]string]bool{}
	for _, dir := range sessionDirs(s) {
		found, err := dir.harness.Transcripts.Sessions(ctx, dir.env, folder)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			s.Warnf("some sessions of %s cannot be listed: %v", dir.harness.Title, err)
		}
		for _, one := range found {
			one.Account = dir.account
			key := [2]string{one.Path, one.ID}
			if !seen[key] && matches(ctx, one, words) {
				seen[key] = true
				sessions = append(sessions, one)
			}
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	useTaskTitles(s, sessions)
	redactor := s.Redactor()
	for i := range sessions {
		sessions[i].Title = redactor.String(sessions[i].Title)
	}
	slices.SortStableFunc(sessions, newestFirst)
	return sessions, nil
}

func newestFirst(a, b harness.Session) int {
	return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), strings.Compare(a.ID, b.ID))
}

func matches(ctx context.Context, session harness.Session, words []string) bool {
	missing := slices.Clone(words)
	search := func(s string) {
		s = strings.ToLower(s)
		missing = slices.DeleteFunc(missing, func(word string) bool { return strings.Contains(s, strings.ToLower(word)) })
	}
	search(strings.Join([]string{session.Title, session.ID, session.Dir, session.Harness}, " "))
	if len(missing) > 0 {
		_, _ = Read(ctx, &session, func(e event.Event) { // what cannot be read does not match
			if e.Kind == event.Prompt {
				search(e.Text)
			}
		})
	}
	return len(missing) == 0
}

// An Outside is a session that was begun outside handoff.
type Outside struct {
	harness.Session
	Task string `json:"task"` // the task that has taken it over, if any
}

// ListOutside is List without the sessions that runs began, and with a limit.
func ListOutside(ctx context.Context, s *service.Service, folder string, words []string, limit int) ([]Outside, error) {
	sessions, err := List(ctx, s, folder, words)
	if err != nil {
		return nil, err
	}
	outside := []Outside{}
	for _, one := range sessions {
		if len(outside) == limit {
			break
		}
		t, err := s.Runs().TaskOfSession(one.ID)
		switch {
		case err != nil:
			return nil, err
		case t == nil:
			outside = append(outside, Outside{Session: one})
		case t[0].State.Origin.Session == one.ID:
			outside = append(outside, Outside{one, t.ID()})
		}
	}
	return outside, nil
}
