package tui

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"handoff/internal/event"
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
	snippets map[string]string // of the search, by task
	runs     []*store.Run      // nil until first read
	selected string            // a run's id, so that the cursor stays on it as rows arrive
	top      int
	loading  bool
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

func (t *table) load(m *model) tea.Cmd {
	if t.loading {
		return nil
	}
	t.loading = true
	filter, words := t.filter, t.words
	return func() tea.Msg {
		var runs []*store.Run
		// A warning on standard error would spoil the screen.
		found, snippets, err := search.Tasks(context.Background(), m.service.Fresh(func(string) {}), words, filter)
		if err == nil {
			runs, err = m.service.Runs().List(found)
		}
		return update(func(m *model) tea.Cmd {
			t.loading = false
			if filter.Limit != t.filter.Limit || words != t.words {
				return t.load(m)
			}
			if err != nil {
				m.notice = event.Explain(err)
				return nil
			}
			t.runs, t.snippets = groupByTask(runs), snippets
			return t.move(m, 0)
		})
	}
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
	case "enter", "right", "space":
		if r := t.current(); r != nil {
			m.detail = newDetail(r)
			return m.detail.load(m)
		}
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
	t.words = strings.TrimSpace(words)
	return t.load(m)
}

// A column shows one field of a run. It is hidden on a screen narrower than minScreenWidth.
type column struct {
	title                    string
	maxWidth, minScreenWidth int
	value                    func(*store.Run) string
}

func columns() []column {
	return []column{
		{"RUN", 26, 0, func(r *store.Run) string { return r.ID }},
		{"TIME", 11, 60, func(r *store.Run) string { return text.FormatTime(r.StartedAt) }},
		{"STATUS", 11, 0, func(r *store.Run) string { return string(r.Status) }},
		{"BACKEND", 10, 50, func(r *store.Run) string { return r.Backend }},
		{"TOKENS", 20, 110, func(r *store.Run) string { return r.Usage.String() }},
		{"COST", 8, 110, func(r *store.Run) string { return r.Label.Amount(r.Usage.Cost) }},
		{"FOLDER", 16, 96, func(r *store.Run) string { return filepath.Base(r.Cwd) }},
	}
}

func (t *table) view(m *model) []string {
	heading := m.theme.title().Render("handoff")
	if t.words != "" {
		heading += "  /" + text.Line(t.words, 30)
	}
	switch {
	case t.runs == nil:
		return []string{heading}
	case len(t.runs) == 0 && t.words != "":
		return []string{heading, "", "No task has these words. Esc shows all."}
	case len(t.runs) == 0:
		return []string{heading, "", "No runs yet. Start one with `handoff run --text WORDS`."}
	}
	// A narrow screen hides the usage and folder columns, so show the selected run's values here.
	// During a search, show what was found instead.
	heading += m.theme.faint().Render("  " + cmp.Or(t.snippets[t.current().Task], usageSummary(t.current())))

	at, height := t.cursor(), m.bodyHeight()
	t.top = max(0, min(max(t.top, at-height+1), at, len(t.runs)-height))
	shown := t.runs[t.top:min(len(t.runs), t.top+height)]
	head, rows := "  ", make([]string, len(shown))
	for i, r := range shown {
		rows[i] = "  "
		if t.top+i > 0 && t.runs[t.top+i-1].Task == r.Task {
			rows[i] = m.theme.faint().Render("└ ")
		}
	}
	for _, c := range columns() {
		if m.width < c.minScreenWidth {
			continue
		}
		width := len(c.title)
		for _, r := range shown {
			width = min(max(width, ansi.StringWidth(text.Line(c.value(r), c.maxWidth))), c.maxWidth, m.width/4)
		}
		head += fitWidth(c.title, width) + "  "
		for i, r := range shown {
			cell := fitWidth(text.Line(c.value(r), 2*c.maxWidth), width)
			if c.title == "STATUS" {
				cell = m.theme.status(r.Status).Render(cell)
			}
			rows[i] += cell + "  "
		}
	}
	for i, r := range shown {
		rows[i] += text.Line(r.Title, m.width)
		if t.top+i == at {
			rows[i] = m.theme.accent().Reverse(true).Render(fitWidth("›"+ansi.TruncateLeft(ansi.Strip(rows[i]), 1, ""), m.width))
		}
	}
	return append([]string{heading, m.theme.faint().Render(head + "PROMPT")}, rows...)
}

func usageSummary(r *store.Run) string {
	return fmt.Sprintf("tokens %v · turns %d · cost %s · %s", r.Usage, r.Usage.Turns, r.Label.Short(r.Usage.Cost), text.Line(home.Abbreviate(r.Cwd), 200))
}
