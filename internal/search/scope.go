package search

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"handoff/internal/harness"
	"handoff/internal/service"
	"handoff/internal/session"
)

// A scope is the folders whose sessions an answer may have.
type scope struct {
	folders         session.Folders
	project, folder string
	// listed returns the sessions of exactly the narrower of those two folders.
	listed    func() []harness.Session
	elsewhere int // how many sessions of the project it has left out
}

func newScope(ctx context.Context, s *service.Service, folder string) (*scope, error) {
	folders := session.NewFolders(s)
	project, err := folders.CallersProject()
	listed := sync.OnceValue(func() []harness.Session {
		sessions, _ := session.List(ctx, s, cmp.Or(folder, project)) // it fails only when ctx has ended
		return sessions
	})
	return &scope{folders: folders, project: project, folder: folder, listed: listed}, err
}

// includes reports whether a session began or last worked in the scope. Some transcripts
// have only a hash of their folder. If that is the scope's, it sets the session's Dir.
func (in *scope) includes(one *harness.Session) bool {
	if one.Dir == "" && cmp.Or(in.folder, in.project) != "" {
		if i := slices.IndexFunc(in.listed(), func(other harness.Session) bool { return other.Path == one.Path && other.ID == one.ID }); i >= 0 {
			one.Dir = in.listed()[i].Dir
		}
	}
	within := func(folder string) bool {
		return in.folders.Within(folder, one.Dir) || in.folders.Within(folder, one.MovedFrom)
	}
	if !within(in.project) {
		return false
	}
	inside := within(in.folder)
	if !inside {
		in.elsewhere++
	}
	return inside
}
