package web

import (
	"cmp"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/store"
)

const (
	// maxShown bounds each text of an event. The run's files have it whole.
	maxShown = 100_000
	// maxSideAnswer bounds a delegated task's answer. Its own page has the rest.
	maxSideAnswer = 10_000
)

// An update is a run.Update as the page takes it.
type update struct {
	Task     *conversation `json:"task,omitempty"`
	Reset    bool          `json:"reset"`
	Excerpts []excerpt     `json:"excerpts"`
	Earlier  *run.Position `json:"earlier"`
}

type conversation struct {
	Runs      []shownRun `json:"runs"`
	Delegated []shownRun `json:"delegated"`
	Folder    string     `json:"folder"`
	Origin    string     `json:"origin"` // the backend or harness of the outside session that it took over
	Busy      string     `json:"busy"`   // why it cannot be switched now
	Worktree  bool       `json:"worktree"`
}

type shownRun struct {
	*store.Run
	Pending *request `json:"pending,omitempty"`
	Answer  []any    `json:"answer,omitempty"` // of a delegated run
}

type request struct {
	store.Pending
	Markdown []any `json:"markdown,omitempty"` // of a plan
}

type excerpt struct {
	Run    string       `json:"run"`
	Events []shownEvent `json:"events"`
}

type shownEvent struct {
	event.Event
	Place    int64 `json:"place"` // see event.Change
	Append   bool  `json:"append,omitzero"`
	Markdown []any `json:"markdown,omitempty"` // replaces Text
}

func newUpdate(u run.Update) update {
	shown := update{Reset: u.Reset, Earlier: u.Earlier, Excerpts: []excerpt{}}
	if u.Runs != nil {
		shown.Task = newConversation(u)
	}
	for _, part := range u.Excerpts {
		events := []shownEvent{}
		for _, e := range part.Events {
			if e.Kind != event.Usage {
				events = append(events, showEvent(e))
			}
		}
		shown.Excerpts = append(shown.Excerpts, excerpt{part.Run, events})
	}
	return shown
}

func newConversation(u run.Update) *conversation {
	origin, last := u.Runs[0].State.Origin, u.Runs[len(u.Runs)-1]
	c := &conversation{Delegated: []shownRun{}, Folder: home.Abbreviate(last.Cwd), Origin: cmp.Or(origin.Backend, origin.Harness), Worktree: u.Worktree}
	if err := store.Task(u.Runs).CheckIdle(); err != nil {
		c.Busy, _, _ = strings.Cut(err.Error(), "\n")
	}
	for _, r := range u.Runs {
		c.Runs = append(c.Runs, showRun(r))
	}
	for _, r := range u.Delegated {
		if shown := showRun(r); r.ContinuedBy == "" {
			answer, _ := run.Answer(r) // it may have none yet
			shown.Answer = markdown(text.CutMiddle(answer, maxSideAnswer))
			c.Delegated = append(c.Delegated, shown)
		}
	}
	return c
}

// showRun cuts nothing from a request: the person must see all that they allow.
func showRun(r *store.Run) shownRun {
	if r.Pending == nil {
		return shownRun{Run: r}
	}
	asked := request{Pending: *r.Pending}
	asked.Text, asked.Detail = text.EscapeControls(asked.Text), text.EscapeControls(asked.Detail)
	if asked.Kind == event.ConfirmPlan && len(asked.Text) <= maxShown {
		asked.Markdown = markdown(asked.Text)
	}
	return shownRun{Run: r, Pending: &asked}
}

func showEvent(e event.Change) shownEvent {
	shown := shownEvent{Event: e.Event, Place: e.Place, Append: e.Append}
	for _, field := range []*string{&shown.Text, &shown.Output, &shown.Diff, &shown.Path} {
		*field = text.EscapeControls(text.CutMiddle(*field, maxShown))
	}
	if !e.Partial && slices.Contains([]event.Kind{event.Message, event.Reasoning, event.Plan, event.Compaction}, e.Kind) {
		shown.Text, shown.Markdown = "", markdown(shown.Text)
	}
	return shown
}
