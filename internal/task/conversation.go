package task

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"handoff/internal/harness"
	"handoff/internal/store"
)

// Send dispatches a message typed into a conversation: a follow-up to the task
// that a selector names, or for "" a new task. A message that starts with @backend
// goes to that backend instead, as a side task that is briefed on this one.
func (s *Service) Send(selector string, req Request) (*store.Run, error) {
	b, prompt, mentioned := s.mention(req.Prompt)
	if mentioned {
		if b.Name != req.Backend {
			req.Options = store.Options{Access: req.Access} // the rest was chosen for another
		}
		req.Backend, req.Prompt = b.Name, prompt
	}
	switch {
	case mentioned && prompt == "":
		return nil, Refuse("@%s has nothing to do\nWrite the request after its name.", b.Name)
	case selector == "":
		return s.Run(req)
	case !mentioned:
		return s.Resume(selector, req)
	}
	t, err := s.history(selector)
	if err != nil {
		return nil, err
	}
	req.From, req.beside = &Handover{Source: t.last().ID}, t.last().ID
	req.Dir, req.Access = t.last().Cwd, cmp.Or(req.Access, t.last().Access)
	return s.Run(req)
}

// mention parts "@backend request". Any other word after the @ is plain text.
func (s *Service) mention(message string) (b Backend, request string, ok bool) {
	word, request := firstWord(message)
	name, ok := strings.CutPrefix(word, "@")
	name = strings.TrimRight(name, ",:")
	if !ok || name == "" {
		return b, "", false
	}
	b, err := s.Backend(name)
	return b, request, err == nil
}

// Busy returns why a task with these runs cannot be switched now, or nil.
func Busy(runs []*store.Run) error { return history(runs).idle() }

// An Outline is a task in a list.
type Outline struct {
	ID        string       `json:"id"`
	Title     string       `json:"title"`
	Cwd       string       `json:"cwd"`
	Backend   string       `json:"backend"`
	Status    store.Status `json:"status"`
	Asking    bool         `json:"asking"` // a request waits for the person
	UpdatedAt time.Time    `json:"updated_at"`
}

// Outlines returns the tasks of the runs that match a filter, the latest at work
// first, and the Before of the filter for the next page, if there may be one.
func (s *Service) Outlines(f store.Filter) (outlines []Outline, next string, err error) {
	st, err := s.Store()
	if err != nil {
		return nil, "", err
	}
	runs, err := s.List(f)
	if err != nil {
		return nil, "", err
	}
	if len(runs) > 0 && len(runs) == f.Limit {
		next = runs[len(runs)-1].ID
	}
	outlines = []Outline{}
	for _, r := range runs {
		if slices.ContainsFunc(outlines, func(o Outline) bool { return o.ID == r.Task }) {
			continue
		}
		t, err := st.Task(r.Task)
		if err != nil {
			return nil, "", err
		}
		if len(t) > 0 { // else it has just been pruned
			outlines = append(outlines, history(t).outline())
		}
	}
	return outlines, next, nil
}

func (t history) outline() Outline {
	current := t.last()
	if i := slices.IndexFunc(t, func(r *store.Run) bool { return !r.Ended() }); i >= 0 {
		current = t[i]
	}
	return Outline{current.Task, t[0].Title, t[0].Cwd, current.Backend, current.Status, current.Pending != nil, t.last().StartedAt}
}

// An OutsideSession is a session that no run began.
type OutsideSession struct {
	harness.Session
	Task string `json:"task"` // the one that has taken it over, if any
}

// OutsideSessions returns the first limit of Sessions that were begun outside handoff.
func (s *Service) OutsideSessions(dir string, words []string, limit int) ([]OutsideSession, error) {
	st, err := s.Store()
	if err != nil {
		return nil, err
	}
	sessions := []OutsideSession{}
	for _, session := range s.Sessions(dir, words) {
		if len(sessions) == limit {
			break
		}
		r, err := st.InSession(session.ID)
		if errors.Is(err, store.ErrNoRun) {
			sessions = append(sessions, OutsideSession{Session: session})
			continue
		} else if err != nil {
			return nil, err
		}
		if first, err := st.Find(r.Task); err == nil && first.State.Origin.Session == session.ID {
			sessions = append(sessions, OutsideSession{session, r.Task})
		}
	}
	return sessions, nil
}
