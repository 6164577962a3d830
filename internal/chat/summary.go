package chat

import (
	"slices"
	"time"

	"handoff/internal/service"
	"handoff/internal/store"
)

// A Summary is a task in a list.
type Summary struct {
	ID        string       `json:"id"`
	Title     string       `json:"title"`
	Cwd       string       `json:"cwd"`
	Backend   string       `json:"backend"`
	Status    store.Status `json:"status"`
	Asking    bool         `json:"asking"` // a request waits for the person
	UpdatedAt time.Time    `json:"updated_at"`
}

// Summaries returns the tasks of the runs that match a filter, the latest at work
// first, and the Before of the filter for the next page, if there may be one.
func Summaries(s *service.Service, f store.Filter) (summaries []Summary, next string, err error) {
	st, err := s.Store()
	if err != nil {
		return nil, "", err
	}
	runs, err := s.Runs().List(f)
	if err != nil {
		return nil, "", err
	}
	if len(runs) > 0 && len(runs) == f.Limit {
		next = runs[len(runs)-1].ID
	}
	summaries = []Summary{}
	for _, r := range runs {
		if slices.ContainsFunc(summaries, func(o Summary) bool { return o.ID == r.Task }) {
			continue
		}
		t, err := st.Task(r.Task)
		if err != nil {
			return nil, "", err
		}
		if len(t) > 0 { // else it has just been pruned
			summaries = append(summaries, summarize(t))
		}
	}
	return summaries, next, nil
}

func summarize(t store.Task) Summary {
	current := t.Last()
	if i := slices.IndexFunc(t, func(r *store.Run) bool { return !r.Ended() }); i >= 0 {
		current = t[i]
	}
	return Summary{current.Task, t[0].Title, t[0].Cwd, current.Backend, current.Status, current.Pending != nil, t.Last().StartedAt}
}
