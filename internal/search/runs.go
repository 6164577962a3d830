package search

import (
	"context"
	"maps"
	"slices"
	"strings"

	"handoff/internal/service"
	"handoff/internal/store"
)

// Runs narrows a filter to the runs that have all of words. It reads no transcript.
func Runs(ctx context.Context, s *service.Service, words string, f store.Filter) (store.Filter, error) {
	err := matchRuns(ctx, s, words, byRun, &f, func(view, []term, map[string]*match) error { return nil })
	return f, err
}

// Tasks is like Runs, but the words may be in different runs of a task. It also returns
// a snippet for each task that the filter lists, by the task's id.
func Tasks(ctx context.Context, s *service.Service, words string, f store.Filter) (store.Filter, map[string]string, error) {
	snippets := map[string]string{}
	err := matchRuns(ctx, s, words, byTask, &f, func(v view, terms []term, byID map[string]*match) error {
		listed, err := s.Runs().List(f)
		for _, r := range listed {
			if err == nil && snippets[r.Task] == "" {
				_, snippets[r.Task], err = v.snippet(byID[r.ID], terms)
			}
		}
		return err
	})
	return f, snippets, err
}

// matchRuns narrows f unless words is blank, and then calls use with each run's match.
func matchRuns(ctx context.Context, s *service.Service, words string, by grouping, f *store.Filter, use func(view, []term, map[string]*match) error) error {
	terms, err := parseTerms(words)
	if err != nil || strings.TrimSpace(words) == "" {
		return err
	}
	return withIndex(ctx, s, nil, []kind{runs}, func(v view) error {
		matches, err := v.match(terms, "", by)
		if err != nil {
			return err
		}
		byID := map[string]*match{}
		for _, m := range matches {
			for _, h := range m.hits {
				byID[h.run] = m
			}
		}
		f.IDs = slices.AppendSeq([]string{}, maps.Keys(byID))
		return use(v, terms, byID)
	})
}
