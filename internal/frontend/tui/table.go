package tui

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/search"
	"handoff/internal/store"
)

// pageRows is how many runs are read at first. At least as many more are read
// when the cursor gets close to the last row.
const pageRows = 100

// A table is the screen that lists runs. The runs of a task are grouped together.
type table struct {
	filter   store.Filter
	words    string            // the search
	searched string            // the search that the rows are of
	snippets map[string]string // of the search, by task
	runs     []*store.Run      // nil until first read
	selected string            // a run's id, so that the cursor stays on it as rows arrive
	top      int
	loader   loader
}

func (t *table) cursor() int {
	return max(0, slices.IndexFunc(t.runs, func(r *store.Run) bool { return r.ID == t.selected }))
}

func (t *table) current() *store.Run {
	if len(t.runs) == 0 {
		return nil
	}
	return t.runs[t.cursor()]
}

func (t *table) refresh(m *model) tea.Cmd {
	if t.loader.isBusy() {
		return nil
	}
	return t.load(m)
}

func (t *table) load(m *model) tea.Cmd {
	filter, words := t.filter, t.words
	return t.loader.start(m, func(ctx context.Context) (update, error) {
		found, snippets, err := search.Tasks(ctx, m.quietService(), words, filter)
		if err != nil {
			return nil, err
		}
		runs, err := m.service.Runs().List(found)
		return func(m *model) tea.Cmd {
			t.runs, t.snippets, t.searched = groupByTask(runs), snippets, words
			return t.move(m, 0)
		}, err
	})
}

// groupByTask moves the older runs of each task directly below its newest run.
// The runs must be sorted newest first.
func groupByTask(runs []*store.Run) []*store.Run {
	rank := map[string]int{}
	for i, r := range slices.Backward(runs) {
		rank[r.Task] = i
	}
	slices.SortStableFunc(runs, func(a, b *store.Run) int { return rank[a.Task] - rank[b.Task] })
	return runs
}

func (t *table) move(m *model, rows int) tea.Cmd {
	if len(t.runs) == 0 {
		return nil
	}
	at := min(max(t.cursor()+rows, 0), len(t.runs)-1)
	t.selected = t.runs[at].ID
	if len(t.runs) == t.filter.Limit && at >= len(t.runs)-m.height/2 {
		t.filter.Limit += max(pageRows, t.filter.Limit/2)
		return t.load(m)
	}
	return nil
}

func (t *table) press(m *model, key string) tea.Cmd {
	switch key {
	case "/":
		m.dialog = &searchDialog{input: input{before: t.words}}
	case "esc":
		return t.search(m, "")
	default:
		return t.move(m, scrollDistance(key, m.bodyHeight(), len(t.runs)))
	}
	return nil
}

func (t *table) search(m *model, words string) tea.Cmd {
	words = strings.TrimSpace(words)
	if words == t.words {
		return nil
	}
	t.words = words
	return t.load(m)
}

// isSearching reports whether the rows are still those of an earlier search. The first
// search of a long history builds the index, which takes a while.
func (t *table) isSearching() bool {
	return t.words != "" && t.words != t.searched && t.loader.isBusy()
}

func (t *table) hints() []string { return []string{"⏎ detail", "tab status", "/ search"} }

func runColumns() []column[*store.Run] {
	return []column[*store.Run]{
		{"RUN", 26, 0, func(r *store.Run) string { return r.ID }, nil},
		{"TIME", 11, 60, func(r *store.Run) string { return text.FormatTime(r.StartedAt) }, nil},
		{"STATUS", 11, 0, func(r *store.Run) string { return string(r.Status) }, func(t theme, r *store.Run) lipgloss.Style { return t.status(r.Status) }},
		{"BACKEND", 20, 50, func(r *store.Run) string { return backendLabel(r.Backend, r.Host) }, nil},
		{"TOKENS", 20, 110, func(r *store.Run) string { return r.Usage.String() }, nil},
		{"COST", 8, 110, func(r *store.Run) string { return r.Label.Amount(r.Usage.Cost) }, nil},
		{"FOLDER", 16, 96, func(r *store.Run) string { return filepath.Base(r.Cwd) }, nil},
		{"PROMPT", 0, 0, func(r *store.Run) string { return r.Title }, nil},
	}
}

func (t *table) view(m *model) []string {
	heading := m.theme.title().Render("handoff")
	if t.words != "" {
		heading += "  /" + text.Line(t.words, 30)
	}
	if t.isSearching() {
		heading += m.theme.warn().Render("  searching…")
	}
	switch {
	case t.runs == nil:
		return []string{heading}
	case len(t.runs) == 0 && t.searched != "":
		return []string{heading, "", "No task has these words. Esc shows all."}
	case len(t.runs) == 0:
		return []string{heading, "", "No runs yet. Start one with `handoff run --text WORDS`."}
	}
	// A narrow screen hides the usage and folder columns, so show the selected run's values here.
	// During a search, show what was found instead.
	heading += m.theme.faint().Render("  " + cmp.Or(t.snippets[t.current().Task], usageSummary(t.current())))

	at, height := t.cursor(), m.bodyHeight()
	t.top = firstVisible(t.top, at, height, len(t.runs))
	shown := t.runs[t.top:min(len(t.runs), t.top+height)]
	titles, lines := renderColumns(m, runColumns(), shown)
	for i, r := range shown {
		mark := "  "
		if t.top+i > 0 && t.runs[t.top+i-1].Task == r.Task {
			mark = m.theme.faint().Render("└ ")
		}
		lines[i] = mark + lines[i]
	}
	lines[at-t.top] = highlight(m, lines[at-t.top])
	return append([]string{heading, titles}, lines...)
}

// backendLabel names a backend, and the host that it works on, if any.
func backendLabel(backend, host string) string {
	if host == "" {
		return backend
	}
	return text.Line(backend, 10) + "@" + host
}

func usageSummary(r *store.Run) string {
	return fmt.Sprintf("tokens %v · turns %d · cost %s · %s", r.Usage, r.Usage.Turns, r.Label.Short(r.Usage.Cost), text.Line(home.Abbreviate(r.Cwd), 200))
}
