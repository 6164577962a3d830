// Package usage totals tokens and cost, of handoff's runs or of all the harnesses' sessions.
package usage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"handoff/internal/search"
	"handoff/internal/service"
	"handoff/internal/session"
	"handoff/internal/store"
)

// A Key is something that usage can be totalled by.
type Key string

// The keys.
const (
	Day     Key = "day"
	Backend Key = "backend"
	Model   Key = "model"
	Project Key = "project"
	Task    Key = "task"
)

// Keys lists every key.
var Keys = []Key{Day, Backend, Model, Project, Task}

// Of returns the field of a row that holds the key.
func (k Key) Of(row *store.UsageGroup) *string {
	return map[Key]*string{Day: &row.Day, Backend: &row.Backend, Model: &row.Model, Project: &row.Project, Task: &row.Task}[k]
}

// A Request says what to total.
type Request struct {
	Sessions bool // all sessions, rather than handoff's runs
	Since    time.Time
	Backend  string // "" for all
	By       []Key
	Progress search.Progress
}

// Totals returns a row for each combination of the keys' values, newest day first.
func Totals(ctx context.Context, s *service.Service, req Request) ([]store.Usage, error) {
	t := &table{Request: req, folders: session.NewFolders(s), rows: map[store.UsageGroup]*store.Usage{}}
	var err error
	if req.Sessions {
		err = t.addSessions(ctx, s)
	} else {
		err = t.addRuns(s)
	}
	rows := []store.Usage{}
	for row := range maps.Values(t.rows) {
		rows = append(rows, *row)
	}
	slices.SortFunc(rows, func(a, b store.Usage) int {
		return cmp.Or(strings.Compare(b.Day, a.Day), strings.Compare(a.Backend, b.Backend), strings.Compare(a.Model, b.Model),
			strings.Compare(a.Project, b.Project), strings.Compare(a.Task, b.Task))
	})
	return rows, err
}

// A table adds usage to the row of its group.
type table struct {
	Request
	folders session.Folders
	rows    map[store.UsageGroup]*store.Usage
}

// group keeps of g, whose Project is any folder, only the keys that were asked for. It
// returns false for a backend that was not.
func (t *table) group(g store.UsageGroup) (kept store.UsageGroup, ok bool) {
	for _, key := range t.By {
		*key.Of(&kept) = *key.Of(&g)
	}
	kept.Project = t.folders.Project(kept.Project)
	return kept, t.Backend == "" || t.Backend == g.Backend
}

func (t *table) add(g store.UsageGroup, u store.Usage) {
	if t.rows[g] == nil {
		t.rows[g] = &store.Usage{UsageGroup: g}
	}
	t.rows[g].Add(u)
}

func (t *table) addRuns(s *service.Service) error {
	st, err := s.Store()
	if err != nil {
		return err
	}
	rows, err := st.Usage(t.Since, slices.Contains(t.By, Task))
	for _, u := range rows {
		if g, ok := t.group(u.UsageGroup); ok {
			t.add(g, u)
		}
	}
	return err
}
