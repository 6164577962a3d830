package session

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"handoff/internal/harness"
	"handoff/internal/plumbing/parallel"
	"handoff/internal/service"
)

// List returns the sessions that were begun in exactly this folder, or in any for "",
// newest first. It reads only the start and the end of each transcript.
func List(ctx context.Context, s *service.Service, folder string) ([]harness.Session, error) {
	var sessions []harness.Session
	seen := map[[2]string]bool{}
	redactor := s.Redactor()
	for _, dir := range sessionDirs(s) {
		found, err := dir.harness.Transcripts.Sessions(ctx, dir.env, folder)
		if err := dir.checkListing(ctx, s, err); err != nil {
			return nil, err
		}
		for _, one := range found {
			one.Account, one.Title = dir.account, redactor.String(one.Title)
			if key := [2]string{one.Path, one.ID}; !seen[key] {
				seen[key] = true
				sessions = append(sessions, one)
			}
		}
	}
	UseTaskTitles(s, sessions)
	slices.SortStableFunc(sessions, NewestFirst)
	return sessions, nil
}

// NewestFirst orders sessions by when they were last written.
func NewestFirst(a, b harness.Session) int {
	return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), strings.Compare(a.ID, b.ID))
}

// A Listing is the transcripts in one place where a harness keeps them.
type Listing struct {
	Harness     *harness.Harness
	Account     string
	Transcripts []harness.Transcript
}

// Transcripts lists the transcripts of every harness and account, without reading them.
// Two listings may have the same transcript.
func Transcripts(ctx context.Context, s *service.Service) ([]Listing, error) {
	dirs := sessionDirs(s)
	listings, errs := make([]Listing, len(dirs)), make([]error, len(dirs))
	parallel.Each(len(dirs), func(i int) {
		listings[i] = Listing{Harness: dirs[i].harness, Account: dirs[i].account}
		listings[i].Transcripts, errs[i] = dirs[i].harness.Transcripts.List(ctx, dirs[i].env)
	})
	for i, dir := range dirs {
		if err := dir.checkListing(ctx, s, errs[i]); err != nil {
			return nil, err
		}
	}
	return listings, nil
}

// checkListing warns of an error in listing dir. It fails only if ctx has ended.
func (dir sessionDir) checkListing(ctx context.Context, s *service.Service, err error) error {
	if err != nil && ctx.Err() == nil {
		s.Warnf("some sessions of %s cannot be listed: %v", dir.harness.Title, err)
	}
	return context.Cause(ctx)
}
