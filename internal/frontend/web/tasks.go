package web

import (
	"strings"

	"handoff/internal/access"
	"handoff/internal/chat"
	"handoff/internal/event"
	"handoff/internal/handover"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/search"
	"handoff/internal/store"
	"handoff/internal/task"
)

// listedRuns is how many runs make one page of the list of tasks.
const listedRuns = 30

func listTasks(c apiRequest) (any, error) {
	filter, snippets, err := search.Tasks(c.request.Context(), c.Service, c.query("q"), store.Filter{Before: c.query("before"), Limit: listedRuns})
	if err != nil {
		return nil, err
	}
	summaries, next, err := chat.Summaries(c.Service, filter)
	type listedTask struct {
		chat.Summary
		Snippet string `json:"snippet,omitempty"`
	}
	tasks := []listedTask{}
	for _, one := range summaries {
		one.Cwd, one.Project = home.Abbreviate(one.Cwd), home.Abbreviate(one.Project)
		tasks = append(tasks, listedTask{one, snippets[one.ID]})
	}
	return map[string]any{"tasks": tasks, "next": next}, err
}

// A message is what the composer sends. An empty field keeps the task's current value.
type message struct {
	ID        string `json:"id"` // see chat.Once
	Prompt    string `json:"prompt"`
	Reference string `json:"reference"` // a pasted chat
	Backend   string `json:"backend"`
	Host      string `json:"host"`
	Model     string `json:"model"`
	Account   string `json:"account"`
	Access    string `json:"access"`
	Cwd       string `json:"cwd"`
	Worktree  bool   `json:"worktree"`
}

func (m message) request(c apiRequest) (req task.Request, err error) {
	req = task.Request{Prompt: m.Prompt, Backend: m.Backend, Dir: home.Expand(strings.TrimSpace(m.Cwd)), Worktree: m.Worktree, Attended: true}
	req.Model, req.Account, req.Host, req.MessageID = m.Model, m.Account, m.Host, m.ID
	if m.Access != "" {
		if req.Access, err = access.Parse(m.Access); err != nil {
			return req, badRequest(err)
		}
	}
	if m.Reference != "" {
		req.Reference, err = handover.ParseReference(c.Service, m.Reference)
	}
	return req, badRequest(err)
}

func send(c apiRequest, m message) (any, error) {
	req, err := m.request(c)
	if err != nil {
		return nil, err
	}
	return chat.Send(c.serving, c.Service, c.path("run"), req)
}

// A newTask is a first message, with the options that only a new task has.
type newTask struct {
	message
	Check, Review string
	Attempts      int
	Fallback      []string // nil for the backend's own
	After         []string
	Rivals        []string // the other backends that get the same message
	Land          bool
}

func startTask(c apiRequest, t newTask) (any, error) {
	req, err := t.request(c)
	if err != nil {
		return nil, err
	}
	req.Policy = store.Policy{Check: t.Check, Review: t.Review, Attempts: t.Attempts, Fallback: t.Fallback, Land: t.Land}
	if len(t.After) > 0 {
		req.After = t.After
	}
	if len(t.Rivals) > 0 {
		return chat.SendToRivals(c.serving, c.Service, req, t.Rivals)
	}
	return chat.Send(c.serving, c.Service, "", req)
}

func resend(c apiRequest) (any, error) { return chat.Resend(c.serving, c.Service, c.path("run")) }

func previewMessage(c apiRequest, body struct{ Task, Backend, Prompt string }) (any, error) {
	return chat.PreviewMessage(c.Service, body.Task, body.Backend, body.Prompt)
}

func stopTask(c apiRequest) (any, error) {
	return nil, chat.StopTask(c.request.Context(), c.Service, c.path("run"))
}

func previewReference(c apiRequest, body struct{ Text string }) (any, error) {
	return handover.ParseReference(c.Service, body.Text)
}

func cancel(c apiRequest) (any, error) {
	return task.Cancel(c.request.Context(), c.Service, c.path("run"))
}

// A decision answers the request that the person was shown, and no later one.
type decision struct {
	Request string
	event.Answer
}

func decide(c apiRequest, d decision) (any, error) {
	if d.Request == "" {
		return nil, refusal.Errorf("the answer names no request")
	}
	return task.Decide(c.Service, c.path("run"), d.Request, d.Answer)
}
