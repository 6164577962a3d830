package codexui

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"handoff/internal/chat"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/service"
)

// A listing is the parameters of thread/list.
type listing struct {
	Cursor    string `json:"cursor"`
	SortKey   string `json:"sortKey"`
	Direction string `json:"sortDirection"`

	Archived    bool      `json:"archived"`
	Cwd         jsonl.Raw `json:"cwd"` // one or several
	Search      string    `json:"searchTerm"`
	Included    []string  `json:"includedThreadIds"`
	Excluded    []string  `json:"excludedThreadIds"`
	Providers   []string  `json:"modelProviders"`
	Sources     []string  `json:"sourceKinds"`
	Originators []string  `json:"originators"`
	Project     string    `json:"projectId"`
	// An adopted thread has none of these.
	Section    string `json:"sectionId"`
	Parent     string `json:"parentThreadId"`
	Ancestor   string `json:"ancestorThreadId"`
	AttachedTo string `json:"attachedToThreadId"`
}

func (l listing) matches(t *thread) bool {
	allows := func(list []string, value string) bool { return len(list) == 0 || slices.Contains(list, value) }
	dirs := jsonl.As[[]string](l.Cwd)
	if dir := jsonl.As[string](l.Cwd); dir != "" {
		dirs = []string{dir}
	}
	s := t.Summary
	source, _ := s.Source.(string)
	return t.Archived == l.Archived && allows(dirs, t.Dir) && l.Section+l.Parent+l.Ancestor+l.AttachedTo == "" &&
		(l.Included == nil || slices.Contains(l.Included, t.ID)) && !slices.Contains(l.Excluded, t.ID) &&
		allows(l.Providers, s.Provider) && allows(l.Sources, source) && allows(l.Originators, s.Originator) &&
		(l.Project == "" || s.Project != nil && *s.Project == l.Project) &&
		strings.Contains(strings.ToLower(*cmp.Or(s.Name, new(""))+"\n"+s.Preview), strings.ToLower(l.Search))
}

// rank returns a number by which a thread's place in the list ascends.
func (l listing) rank(s summary) int64 {
	at := s.CreatedAt
	switch l.SortKey {
	case "updated_at":
		at = s.UpdatedAt
	case "recency_at":
		at = cmp.Or(s.RecencyAt, s.UpdatedAt)
	}
	if l.Direction == "asc" {
		return at
	}
	return -at
}

// addThreads returns what puts each adopted thread on the page where it belongs, in
// place of the sessions that Codex has for it.
func (r *relay) addThreads(l listing) amendment {
	return func(result jsonl.Raw) jsonl.Raw {
		svc := r.service()
		windows := chat.List(svc, door)
		if len(windows) == 0 {
			return result
		}
		theirs := jsonl.As[page](result)
		after, through := r.span(l, theirs)
		listed := slices.DeleteFunc(theirs.Data, func(raw jsonl.Raw) bool { return shownBy(svc, windows, jsonl.As[summary](raw)) })
		for _, w := range windows {
			t := threadOf(svc, w)
			t.Summary.UpdatedAt, t.Summary.RecencyAt = w.UpdatedAt.Unix(), w.UpdatedAt.Unix()
			if rank := l.rank(t.Summary); l.matches(t) && after < rank && rank <= through {
				at := slices.IndexFunc(listed, func(raw jsonl.Raw) bool { return l.rank(jsonl.As[summary](raw)) > rank })
				if at < 0 {
					at = len(listed)
				}
				listed = slices.Insert(listed, at, encode(r.summary(t)))
			}
		}
		return amended(result, func(fields map[string]jsonl.Raw) {
			fields["data"] = encode(listed)
			if fields["readStates"] != nil {
				fields["readStates"] = amended(fields["readStates"], func(states map[string]jsonl.Raw) {
					for _, w := range windows {
						delete(states, w.ID)
					}
				})
			}
		})
	}
}

// span returns the ranks that a page of the upstream's covers.
func (r *relay) span(l listing, p page) (after, through int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	after, through = math.MinInt64, math.MaxInt64
	if end, ok := r.pageEnds[l.Cursor]; ok {
		after = end
	}
	if p.Next != "" {
		through = after
		if len(p.Data) > 0 {
			through = l.rank(jsonl.As[summary](p.Data[len(p.Data)-1]))
		}
		r.pageEnds[p.Next] = through
	}
	return after, through
}

// shownBy reports whether a thread of Codex's has become one of the windows, or is
// the session of a run in one.
func shownBy(svc *service.Service, windows []*chat.Conversation, s summary) bool {
	if slices.ContainsFunc(windows, func(w *chat.Conversation) bool { return w.ID == s.ID }) {
		return true
	}
	if s.Originator != "handoff" {
		return false
	}
	t, _ := svc.Runs().TaskOfSession(s.ID) // if it cannot be read, the thread stays in the list
	return len(t) > 0 && chat.AnyShows(svc, windows, t)
}

// addLoaded adds the adopted threads that are loaded to the last page of such.
func (r *relay) addLoaded(result jsonl.Raw) jsonl.Raw {
	r.mu.Lock()
	defer r.mu.Unlock()
	loaded := jsonl.As[page](result)
	if loaded.Next != "" || len(r.loaded)+len(r.adopted) == 0 {
		return result
	}
	loaded.Data = slices.DeleteFunc(loaded.Data, func(id jsonl.Raw) bool { return r.adopted[jsonl.As[string](id)] })
	for _, id := range slices.Sorted(maps.Keys(r.loaded)) {
		loaded.Data = append(loaded.Data, encode(id))
	}
	return with(result, "data", loaded.Data)
}
