package web

import (
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/store"
	"handoff/internal/task"
)

type rivalView struct {
	run.Rival
	Host     string `json:"host,omitempty"`
	Markdown []any  `json:"markdown,omitempty"` // replaces the Answer of a task that has succeeded
}

// compare sets a task beside those that got the same prompt.
func compare(c apiRequest) (any, error) {
	t, err := c.Runs().Task(c.path("run"))
	if err != nil {
		return nil, err
	}
	comparison, err := task.Compare(c.request.Context(), c.Service, []string{t.ID()})
	rivals := []rivalView{}
	for _, rival := range comparison {
		view := rivalView{Rival: rival}
		own, _ := c.Runs().TaskOfRun(rival.ID) // it may just have been pruned
		view.Host = own.Host()
		if rival.Status == store.Success {
			view.Answer, view.Markdown = "", markdown(text.EscapeControls(text.CutMiddle(rival.Answer, maxDelegatedAnswer)))
		} else {
			view.Answer = summarizeError(rival.Answer)
		}
		rivals = append(rivals, view)
	}
	return map[string]any{"title": t[0].Title, "rivals": rivals}, err
}
