package chat

import (
	"cmp"
	"slices"
	"time"

	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// A Summary is a task in a list.
type Summary struct {
	ID        string       `json:"id"`
	Title     string       `json:"title"`
	Cwd       string       `json:"cwd"`
	Project   string       `json:"project"` // see ProjectDir
	Backend   string       `json:"backend"`
	Host      string       `json:"host,omitempty"`
	Status    store.Status `json:"status"`
	Asking    bool         `json:"asking"` // a request waits for the person
	UpdatedAt time.Time    `json:"updated_at"`
	ReviewOf  string       `json:"review_of,omitempty"` // the task that this one reviews
}

// Summaries returns the tasks of the runs that match a filter, most recently active first.
// If there may be another page, next is the filter's Before for that page.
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
		if len(t) > 0 { // otherwise it was just pruned
			summaries = append(summaries, summarize(s, t))
		}
	}
	return summaries, next, nil
}

// ProjectDir returns the user's folder that dir stands for. It differs from dir only
// inside a task's worktree.
func ProjectDir(s *service.Service, dir string) string {
	id := workspace.TaskAt(s.Home.Worktree(""), dir)
	if id == "" {
		return dir
	}
	owner, _ := s.Runs().TaskOfRun(id) // it may have been pruned
	if w := owner.LastWorktree(); w != nil {
		if origin, ok := w.ToOrigin(dir); ok {
			return origin
		}
	}
	return dir
}

func summarize(s *service.Service, t store.Task) Summary {
	current := t.Last()
	if i := slices.IndexFunc(t, func(r *store.Run) bool { return !r.Ended() }); i >= 0 {
		current = t[i]
	}
	return Summary{
		ID: current.Task, Title: t[0].Title, Cwd: t[0].Cwd, Project: ProjectDir(s, t[0].Cwd), Backend: current.Backend, Host: t.Host(),
		Status: current.Status, Asking: current.Pending != nil, UpdatedAt: t.Last().StartedAt, ReviewOf: t[0].ReviewOf,
	}
}

// ClientSummaries is like Summaries, with two differences. If the client has a
// conversation for a task, the summary has that conversation's id. And a task appears
// only on the page that has its latest run.
func ClientSummaries(s *service.Service, client string, f store.Filter) (summaries []Summary, next string, err error) {
	summaries, next, err = Summaries(s, f)
	if err != nil {
		return nil, "", err
	}
	if f.Before != "" {
		_, pageStart, err := s.Runs().Find(f.Before)
		if err != nil {
			return nil, "", err
		}
		summaries = slices.DeleteFunc(summaries, func(one Summary) bool { return !one.UpdatedAt.Before(pageStart.StartedAt) })
	}
	ids := map[string]string{} // by task
	for _, c := range List(s, client) {
		ids[c.Task] = c.ID
	}
	for i, one := range summaries {
		summaries[i].ID = cmp.Or(ids[one.ID], one.ID)
	}
	return summaries, next, nil
}
