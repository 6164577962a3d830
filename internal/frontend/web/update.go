package web

import (
	"cmp"
	"slices"
	"strings"

	"handoff/internal/chat"
	"handoff/internal/event"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
)

const (
	// maxTextBytes limits each text of an event. The run's files have the full text.
	maxTextBytes = 100_000
	// maxDelegatedAnswer limits a delegated task's answer. That task's page has all of it.
	maxDelegatedAnswer = 10_000
)

// An update is a run.Update in the form that the page reads.
type update struct {
	Task     *taskView     `json:"task,omitempty"`
	Reset    bool          `json:"reset"`
	Excerpts []excerpt     `json:"excerpts"`
	Earlier  *run.Position `json:"earlier"`
}

type taskView struct {
	Runs      []runView `json:"runs"`
	Delegated []runView `json:"delegated"`
	Folder    string    `json:"folder"` // the user's, also for a task in a worktree
	Host      string    `json:"host"`   // empty for this machine
	Origin    string    `json:"origin"` // the backend or harness of the outside session that it took over
	Busy      string    `json:"busy"`   // why it cannot be switched now
	Worktree  bool      `json:"worktree"`
}

type runView struct {
	*store.Run
	Pending   *requestView `json:"pending,omitempty"`
	Answer    []any        `json:"answer,omitempty"` // of a delegated run
	Failure   *failureView `json:"failure,omitempty"`
	MessageID string       `json:"message_id,omitempty"`
	RetryOf   string       `json:"retry_of,omitempty"`
	Unsent    bool         `json:"unsent,omitzero"`
	CanResend bool         `json:"can_resend,omitzero"`
	Replaced  bool         `json:"replaced,omitzero"` // its switch is no longer the task's latest
}

type requestView struct {
	store.Pending
	Markdown []any `json:"markdown,omitempty"` // of a plan
}

type excerpt struct {
	Run    string      `json:"run"`
	Events []eventView `json:"events"`
}

type eventView struct {
	event.Event
	Place    int64  `json:"place"` // see event.Change
	Append   bool   `json:"append,omitzero"`
	Markdown []any  `json:"markdown,omitempty"` // replaces Text
	Summary  string `json:"summary,omitempty"`  // of an error
	// Added and Removed count the lines of an edit, whose Diff may be shortened.
	Added   int `json:"added,omitzero"`
	Removed int `json:"removed,omitzero"`
}

func newUpdate(s *service.Service, u run.Update) update {
	view := update{Reset: u.Reset, Earlier: u.Earlier, Excerpts: []excerpt{}}
	if u.Runs != nil {
		view.Task = newTaskView(s, u)
	}
	for _, part := range u.Excerpts {
		events := []eventView{}
		for _, e := range part.Events {
			if e.Kind != event.Usage {
				events = append(events, newEventView(e))
			}
		}
		view.Excerpts = append(view.Excerpts, excerpt{part.Run, events})
	}
	return view
}

func newTaskView(s *service.Service, u run.Update) *taskView {
	origin, last := u.Runs[0].State.Origin, u.Runs[len(u.Runs)-1]
	c := &taskView{Delegated: []runView{}, Folder: home.Abbreviate(chat.ProjectDir(s, last.Cwd)), Origin: cmp.Or(origin.Backend, origin.Harness), Worktree: u.Worktree}
	t := store.Task(u.Runs)
	c.Host = t.Host()
	if err := t.CheckIdle(); err != nil {
		c.Busy, _, _ = strings.Cut(err.Error(), "\n")
	}
	latestSwitch := t.Newest(func(r *store.Run) bool { return r.Checkpoint != "" })
	for _, r := range t {
		view := newRunView(r)
		view.CanResend, view.Replaced = chat.CanResend(t, r), r.Checkpoint != "" && r != latestSwitch
		c.Runs = append(c.Runs, view)
	}
	for _, r := range u.Delegated {
		if r.ContinuedBy != "" {
			continue
		}
		view := newRunView(r)
		answer, _ := run.Answer(r) // it may have none yet
		view.Answer = markdown(text.CutMiddle(answer, maxDelegatedAnswer))
		c.Delegated = append(c.Delegated, view)
	}
	return c
}

// newRunView never shortens a request, because the person must see everything that they allow.
func newRunView(r *store.Run) runView {
	view := runView{Run: r, Failure: newFailureView(r), MessageID: r.State.MessageID, RetryOf: r.State.RetryOf, Unsent: chat.Unsent(r)}
	if r.Pending == nil {
		return view
	}
	pending := requestView{Pending: *r.Pending}
	pending.Text, pending.Detail = text.EscapeControls(pending.Text), text.EscapeControls(pending.Detail)
	if pending.Kind == event.ConfirmPlan && len(pending.Text) <= maxTextBytes {
		pending.Markdown = markdown(pending.Text)
	}
	view.Pending = &pending
	return view
}

func newEventView(e event.Change) eventView {
	view := eventView{Event: e.Event, Place: e.Place, Append: e.Append}
	lines := "\n" + e.Diff
	view.Added, view.Removed = strings.Count(lines, "\n+"), strings.Count(lines, "\n-")
	if e.Kind == event.Error {
		view.Summary = summarizeError(e.Text)
	}
	for _, field := range []*string{&view.Text, &view.Output, &view.Diff, &view.Path, &view.Attachment} {
		*field = text.EscapeControls(text.CutMiddle(*field, maxTextBytes))
	}
	if !e.Partial && slices.Contains([]event.Kind{event.Message, event.Reasoning, event.Plan, event.Compaction}, e.Kind) {
		view.Text, view.Markdown = "", markdown(view.Text)
	}
	return view
}
