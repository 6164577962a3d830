package search

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
	"handoff/internal/session"
)

// A Query asks for the sessions that have some words, edited a file, or both.
type Query struct {
	Words   string
	File    string // the end of a path
	Since   time.Time
	Harness string
	Folder  string // with its subfolders and worktrees; "" for all
	Limit   int    // zero for none

	Progress Progress
}

// A Result is a session that was found.
type Result struct {
	SessionID string    `json:"session_id"` // or the task's id, if its runs had no session
	Harness   string    `json:"harness"`
	Dir       string    `json:"cwd"`
	Time      time.Time `json:"time"` // when it was last active
	Title     string    `json:"title"`
	Role      string    `json:"role"` // of the snippet
	Snippet   string    `json:"snippet"`
	Task      string    `json:"task,omitempty"`
	Command   string    `json:"command"` // that opens or continues it

	stored harness.Session // it has no ID if only its runs are left
	match  *match
}

// An Answer is the results of a query.
type Answer[T any] struct {
	Results []T
	// More is set if the limit left some out.
	More bool
	// Elsewhere counts the matches outside the query's folder, if it has none inside.
	Elsewhere int
}

// Find returns the sessions and tasks that match, best first. An agent that handoff
// dispatched finds only those of its own project.
func Find(ctx context.Context, s *service.Service, q Query) (Answer[Result], error) {
	return find(ctx, s, q, true, func(*Result) (bool, error) { return true, nil })
}

// find is Find for the results that keep accepts, with or without snippets.
func find(ctx context.Context, s *service.Service, q Query, snippets bool, keep func(*Result) (bool, error)) (answer Answer[Result], err error) {
	terms, err := parseTerms(q.Words)
	if err != nil {
		return answer, err
	}
	scope, err := newScope(ctx, s, q.Folder)
	if err != nil {
		return answer, err
	}
	err = withIndex(ctx, s, q.Progress, []kind{transcripts, runs}, func(v view) error {
		matches, err := v.match(terms, q.File, bySession)
		if err != nil {
			return err
		}
		scope.elsewhere = 0
		answer.Results, err = v.describe(matches, q.Limit, func(r *Result) (bool, error) {
			if r.Time.Before(q.Since) || q.Harness != "" && r.Harness != q.Harness {
				return false, nil
			}
			kept, err := keep(r)
			if !kept || err != nil {
				return false, err
			}
			r.stored.Dir = r.Dir
			kept = scope.includes(&r.stored)
			r.Dir = r.stored.Dir
			return kept, nil
		})
		answer.cut(q.Limit, scope)
		for i := 0; snippets && err == nil && i < len(answer.Results); i++ {
			var kind role
			r := &answer.Results[i]
			kind, r.Snippet, err = v.snippet(r.match, terms)
			r.Role = kind.String()
		}
		return err
	})
	useTaskTitles(s, answer.Results)
	return answer, err
}

// useTaskTitles gives results the titles that a list of sessions shows.
func useTaskTitles(s *service.Service, results []Result) {
	var sessions []harness.Session
	var ofTasks []*Result
	for i, r := range results {
		if r.Task != "" && r.stored.ID != "" {
			sessions, ofTasks = append(sessions, r.stored), append(ofTasks, &results[i])
		}
	}
	session.UseTaskTitles(s, sessions)
	for i, r := range ofTasks {
		r.stored, r.Title = sessions[i], sessions[i].Title
	}
}

// cut applies a limit, and notes what the answer leaves out.
func (a *Answer[T]) cut(limit int, in *scope) {
	a.More = limit > 0 && len(a.Results) > limit
	if a.More {
		a.Results = a.Results[:limit]
	}
	if len(a.Results) == 0 {
		a.Elsewhere = in.elsewhere
	}
}

// describe returns the matches that keep accepts, sorted. It stops when it has more than
// limit and no other match is as good.
func (v view) describe(matches []*match, limit int, keep func(*Result) (bool, error)) (results []Result, err error) {
	for batch := range slices.Chunk(matches, 32) {
		if limit > 0 && len(results) > limit && batch[0].score < results[limit-1].match.score {
			break
		}
		var keys []int64
		for _, m := range batch {
			keys = append(keys, m.group)
		}
		described, err := v.sessions(keys)
		if err != nil {
			return nil, err
		}
		for _, m := range batch {
			r, kept := newResult(described[m.group])
			if kept {
				if kept, err = keep(&r); err != nil {
					return nil, err
				}
			}
			if kept {
				r.match = m
				results = append(results, r)
			}
		}
	}
	slices.SortFunc(results, func(a, b Result) int {
		return cmp.Or(cmp.Compare(b.match.score, a.match.score), b.Time.Compare(a.Time), strings.Compare(a.SessionID, b.SessionID))
	})
	return results, nil
}

// newResult describes a session by its newest transcript, or else by its newest run. It
// returns false if there is nothing but the transcripts of subagents.
func newResult(sources []info) (r Result, ok bool) {
	slices.SortFunc(sources, func(a, b info) int {
		return cmp.Or(a.UpdatedAt.Compare(b.UpdatedAt), strings.Compare(a.Path, b.Path))
	})
	var run info
	for _, i := range sources {
		switch {
		case i.Run != "":
			run = i
		case !i.Hidden:
			r.stored = i.Session
			if i.FirstDir != "" { // its last folder may have been removed since it was read
				r.stored.SetDirs(i.FirstDir, i.Dir)
			}
		}
		if i.Active.After(r.Time) {
			r.Time = i.Active.Local()
		}
	}
	shown := r.stored
	if shown.ID == "" {
		shown = run.Session
	}
	r.SessionID, r.Harness, r.Dir, r.Title, r.Task = cmp.Or(shown.ID, run.Task), shown.Harness, cmp.Or(shown.Dir, run.Dir), shown.Title, run.Task
	switch h := all.Lookup(r.Harness); {
	case r.stored.ID != "" && h != nil && h.Opener != nil:
		r.Command = "handoff open " + text.ShellQuote(r.SessionID)
	case r.Task != "":
		r.Command = "handoff resume " + text.ShellQuote(r.Task)
	default:
		r.Command = "handoff switch BACKEND --from " + text.ShellQuote(r.SessionID)
	}
	return r, r.SessionID != ""
}
