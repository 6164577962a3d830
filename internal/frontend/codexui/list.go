package codexui

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"handoff/internal/chat"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/paths"
	"handoff/internal/service"
)

// listParams holds the parameters of thread/list.
type listParams struct {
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

func (l listParams) matches(t *thread) bool {
	allows := func(list []string, value string) bool { return len(list) == 0 || slices.Contains(list, value) }
	dirs := jsonl.As[[]string](l.Cwd)
	if dir := jsonl.As[string](l.Cwd); dir != "" {
		dirs = []string{dir}
	}
	inDirs := len(dirs) == 0 || slices.ContainsFunc(dirs, func(dir string) bool { return paths.Same(dir, t.Dir) })
	s := t.Info
	source, _ := s.Source.(string)
	return t.Archived == l.Archived && inDirs && l.Section+l.Parent+l.Ancestor+l.AttachedTo == "" &&
		(l.Included == nil || slices.Contains(l.Included, t.ID)) && !slices.Contains(l.Excluded, t.ID) &&
		allows(l.Providers, s.Provider) && allows(l.Sources, source) && allows(l.Originators, s.Originator) &&
		(l.Project == "" || s.Project != nil && *s.Project == l.Project) &&
		strings.Contains(strings.ToLower(*cmp.Or(s.Name, new(""))+"\n"+s.Preview), strings.ToLower(l.Search))
}

// rank returns a thread's sort key. Threads are listed from the lowest rank to the
// highest.
func (l listParams) rank(s threadInfo) int64 {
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

// addThreads returns an editor for a page of thread/list. It inserts each adopted thread
// that belongs on that page, and removes Codex's own sessions for those threads.
func (r *relay) addThreads(l listParams) resultEditor {
	return func(result jsonl.Raw) jsonl.Raw {
		svc := r.service()
		conversations := chat.List(svc, clientName)
		if len(conversations) == 0 {
			return result
		}
		upstreamPage := jsonl.As[page](result)
		after, through := r.pageRange(l, upstreamPage)
		listed := slices.DeleteFunc(upstreamPage.Data, func(raw jsonl.Raw) bool { return inConversation(svc, conversations, jsonl.As[threadInfo](raw)) })
		for _, c := range conversations {
			t := threadOf(svc, c)
			t.Info.UpdatedAt, t.Info.RecencyAt = c.UpdatedAt.Unix(), c.UpdatedAt.Unix()
			if rank := l.rank(t.Info); l.matches(t) && after < rank && rank <= through {
				at := slices.IndexFunc(listed, func(raw jsonl.Raw) bool { return l.rank(jsonl.As[threadInfo](raw)) > rank })
				if at < 0 {
					at = len(listed)
				}
				listed = slices.Insert(listed, at, encode(r.threadInfo(t)))
			}
		}
		return editObject(result, func(fields map[string]jsonl.Raw) {
			fields["data"] = encode(listed)
			if fields["readStates"] != nil {
				fields["readStates"] = editObject(fields["readStates"], func(states map[string]jsonl.Raw) {
					for _, c := range conversations {
						delete(states, c.ID)
					}
				})
			}
		})
	}
}

// pageRange returns the range of ranks that one of the upstream's pages covers.
func (r *relay) pageRange(l listParams, p page) (after, through int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	after, through = math.MinInt64, math.MaxInt64
	if end, ok := r.pageEnds[l.Cursor]; ok {
		after = end
	}
	if p.Next != "" {
		through = after
		if len(p.Data) > 0 {
			through = l.rank(jsonl.As[threadInfo](p.Data[len(p.Data)-1]))
		}
		r.pageEnds[p.Next] = through
	}
	return after, through
}

// inConversation reports whether a Codex thread has become one of the conversations, or is
// the session of a run that one of them shows.
func inConversation(svc *service.Service, conversations []*chat.Conversation, s threadInfo) bool {
	if slices.ContainsFunc(conversations, func(c *chat.Conversation) bool { return c.ID == s.ID }) {
		return true
	}
	if s.Originator != "handoff" {
		return false
	}
	t, _ := svc.Runs().TaskOfSession(s.ID) // if it cannot be read, the thread stays in the list
	return len(t) > 0 && chat.AnyShows(svc, conversations, t)
}

// addLoaded adds the loaded adopted threads to the last page of thread/loaded/list.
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
	return withField(result, "data", loaded.Data)
}
