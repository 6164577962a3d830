package task

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"handoff/internal/account"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
)

// A shelf is one place where a harness keeps its sessions.
type shelf struct {
	harness *harness.Harness
	env     harness.Env
	account string // empty if it is no account's
}

// shelves returns the user's own place for each harness, its accounts' folders, and
// those to which backends move it. A broken config hides only the last.
func (s *Service) shelves() []shelf {
	var shelves []shelf
	for _, h := range all.Harnesses() {
		switch {
		case h.Transcripts == nil:
		case h.Accounts == nil:
			shelves = append(shelves, shelf{h, userGetenv, ""})
		default:
			shelves = append(shelves, shelf{h, userGetenv, account.Default})
			for _, id := range s.Accounts().Homes(h.Type) {
				launch := harness.Launch{Env: append(os.Environ(), h.Accounts.Home+"="+s.Accounts().Home(h.Type, id))}
				shelves = append(shelves, shelf{h, launch.Getenv, id})
			}
		}
	}
	backends, _ := s.Backends()
	for _, b := range backends {
		moves := false
		for name := range b.Env {
			moves = moves || strings.HasSuffix(name, "HOME") || strings.HasSuffix(name, "_DIR")
		}
		if moves && b.Harness.Transcripts != nil {
			launch, _ := s.Launch(b, ".")
			shelves = append(shelves, shelf{b.Harness, launch.Getenv, ""})
		}
	}
	return shelves
}

// Sessions lists the harnesses' own sessions in a folder, or in all for "",
// newest first. Each of words must occur in a session's title, id, folder or
// harness, or else in what the person typed, which takes reading the transcript.
func (s *Service) Sessions(dir string, words []string) []harness.Session {
	var sessions []harness.Session
	seen := map[[2]string]bool{}
	for _, shelf := range s.shelves() {
		found, err := shelf.harness.Transcripts.Sessions(shelf.env, dir)
		if err != nil {
			s.warnf("some sessions of %s cannot be listed: %v", shelf.harness.Title, err)
		}
		for _, session := range found {
			session.Account = shelf.account
			key := [2]string{session.Path, session.ID}
			if !seen[key] && shelf.mentions(session, words) {
				seen[key], sessions = true, append(sessions, session)
			}
		}
	}
	redactor := s.redactor()
	for i := range sessions {
		sessions[i].Title = redactor.String(sessions[i].Title)
	}
	slices.SortStableFunc(sessions, newestFirst)
	return sessions
}

func newestFirst(a, b harness.Session) int {
	return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), strings.Compare(a.ID, b.ID))
}

func (sh shelf) mentions(session harness.Session, words []string) bool {
	missing := slices.Clone(words)
	look := func(s string) {
		s = strings.ToLower(s)
		missing = slices.DeleteFunc(missing, func(word string) bool { return strings.Contains(s, strings.ToLower(word)) })
	}
	look(strings.Join([]string{session.Title, session.ID, session.Dir, session.Harness}, " "))
	if len(missing) > 0 {
		_, _ = sh.harness.Transcripts.Read(&session, func(e event.Event) { // what cannot be read does not match
			if e.Kind == event.Prompt {
				look(e.Text)
			}
		})
	}
	return len(missing) == 0
}

// findSession returns the session with an id, of one harness or, for "", of any.
func (s *Service) findSession(harnessType, id string) (harness.Session, bool) {
	for _, shelf := range s.shelves() {
		if harnessType == "" || harnessType == shelf.harness.Type {
			if session, err := shelf.harness.Transcripts.Find(shelf.env, id); err == nil {
				session.Account = shelf.account
				return session, true
			}
		}
	}
	return harness.Session{}, false
}

// firstWrite is how long an agent may take to write a new session's transcript.
const firstWrite = time.Second

// callingSession returns the session of the agent that runs this command. An
// agent started from another inherits its marks, and is the one that wrote last.
func (s *Service) callingSession() (harness.Session, bool) {
	for deadline := time.Now().Add(firstWrite); ; time.Sleep(firstWrite / 20) {
		var sessions []harness.Session
		missing := ""
		for _, h := range all.Harnesses() {
			if id := os.Getenv(h.SessionVar); id != "" {
				if session, ok := s.findSession(h.Type, id); ok {
					sessions = append(sessions, session)
				} else if h.Transcripts != nil {
					missing = id
				}
			}
		}
		switch {
		case len(sessions) > 0:
			return slices.MinFunc(sessions, newestFirst), true
		case missing == "":
			return harness.Session{}, false
		case time.Now().After(deadline):
			s.warnf("the session that runs this command, %s, has no transcript, so it is not the source", missing)
			return harness.Session{}, false
		}
	}
}

// owner returns the backend that a session begun outside handoff belongs to, and
// the session's model as that backend would name it. It is the backend of the
// session's harness that has the model, else the first on the user's own login.
func (s *Service) owner(session harness.Session) (backend, model string) {
	plain := func(model string) string {
		name, _, _ := strings.Cut(strings.ToLower(model), "[") // a transcript drops a suffix such as [1m]
		return name
	}
	backends, _ := s.Backends()
	if b, err := s.Backend(session.Harness); err == nil {
		backends = append(backends, b)
	}
	for _, b := range backends {
		if b.Type != session.Harness {
			continue
		}
		for _, own := range []string{b.Model, b.ProModel} {
			if own != "" && plain(own) == plain(session.Model) {
				return b.Name, own
			}
		}
		if backend == "" && !b.HasToken() {
			backend = b.Name
		}
	}
	return backend, session.Model
}
