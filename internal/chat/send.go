package chat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/access"
	"handoff/internal/checkpoint"
	"handoff/internal/config"
	"handoff/internal/handover"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/task"
)

// A destination is the work that a message continues. Both fields are empty for a
// new task.
type destination struct {
	task    store.Task
	session string // a session started outside handoff; used only if there is no task
}

func findDestination(s *service.Service, selector string) (destination, error) {
	if selector == "" {
		return destination{}, nil
	}
	t, err := s.Runs().Task(selector)
	return destination{task: t}, err
}

// state takes the backend and the host that the person selected. Either may be empty.
func (d destination) state(selected, host string) routeState {
	state := routeState{selected: selected, hasHistory: d.task != nil || d.session != ""}
	state.onHost = !strings.EqualFold(cmp.Or(host, d.task.Host(), config.LocalHost), config.LocalHost)
	if d.task != nil {
		state.current = d.task.Last().Backend
	}
	return state
}

// request returns req, changed to do what r says.
func (d destination) request(r Route, req task.Request) task.Request {
	if r.Explicit && r.Backend != cmp.Or(req.Backend, d.state("", "").current) {
		req.Options = store.Options{Access: req.Access} // the others were chosen for a different backend
	}
	req.Backend, req.Prompt = r.Backend, r.prompt
	switch r.Action {
	case NewTask:
		if r.mode == checkpoint.Review {
			req.Access = access.ReadOnly
		}
	case Switch:
		from := handover.Options{Source: d.session, Mode: r.mode, Note: r.note}
		if d.task != nil {
			from.Source = d.task.ID()
		}
		req = SwitchRequest(req, from)
	case SideTask:
		req.From = &handover.Options{Source: d.session}
		if d.task != nil {
			last := d.task.Last()
			req.From.Source, req.Beside = last.ID, last.ID
			req.Dir, req.Access = last.Cwd, cmp.Or(req.Access, d.task.WorkingAccess())
		}
	}
	return req
}

// SwitchRequest returns req as the request for a switch.
func SwitchRequest(req task.Request, from handover.Options) task.Request {
	req.From = &from
	if from.Mode == checkpoint.Review {
		req.Access = "" // a review is read-only, whatever the conversation allows
	}
	return req
}

// send routes a message and starts its run. The messages of every front end pass
// through here.
func (d destination) send(ctx context.Context, s *service.Service, req task.Request) (*store.Run, Action, error) {
	r, err := route(req.Prompt, d.state(req.Backend, req.Host), finder(s))
	if err != nil {
		return nil, "", err
	}
	req = d.request(r, req)
	var started *store.Run
	switch r.Action {
	case FollowUp:
		started, err = task.Resume(ctx, s, d.task.ID(), req)
	case Switch:
		started, err = task.Switch(ctx, s, req)
	default:
		started, err = task.Run(ctx, s, req)
	}
	return started, r.Action, err
}

// Send sends a message to the task that a selector names, or starts a task if the
// selector is empty. req.Prompt is the message as it was typed, and req.Backend is
// the backend that the person selected, if any. See Once for req.MessageID.
func Send(ctx context.Context, s *service.Service, selector string, req task.Request) (*store.Run, error) {
	return Once(s, req.MessageID, func() (*store.Run, error) {
		d, err := findDestination(s, selector)
		if err != nil {
			return nil, err
		}
		started, _, err := d.send(ctx, s, req)
		return started, err
	})
}

// Send is like the function Send, but it takes the task, backend, folder and access
// from the conversation, and saves the conversation afterwards.
func (c *Conversation) Send(ctx context.Context, s *service.Service, req task.Request) (*Turn, error) {
	d, err := findDestination(s, c.Task)
	if err != nil {
		return nil, err
	}
	d.session = c.Session
	req.Backend, req.Dir, req.Access, req.Attended = c.NextBackend, c.Dir, c.Access, true
	if d.task != nil && d.task.Last().Worktree != "" {
		req.Dir = "" // it goes on in its worktree, or in a new one
	}

	var warnings []string // shown in the turn, because the person does not see standard error
	collecting := *s
	collecting.Warn = func(message string) { warnings = append(warnings, message) }
	started, action, err := d.send(ctx, &collecting, req)
	if err != nil {
		return nil, err
	}
	c.record(started, action)
	if err := Save(s, c); err != nil {
		collecting.Warnf("after a restart, task %s will be only in `handoff list`: %v", started.Task, err)
	}

	turns, err := c.Turns(s)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(turns, func(t *Turn) bool { return t.ID == started.ID })
	if i < 0 {
		return nil, fmt.Errorf("%s started, but is no longer in the history", started.ID)
	}
	turns[i].typed, turns[i].warnings = true, warnings
	return turns[i], nil
}

// record updates the conversation for a run that has started. After a side task, the
// conversation keeps its own task and its selected backend.
func (c *Conversation) record(started *store.Run, action Action) {
	c.UpdatedAt = time.Now()
	switch {
	case action != SideTask:
		c.Task, c.NextBackend = started.Task, ""
	case c.Task == "":
		c.EarlySideTasks = append(c.EarlySideTasks, started.Task)
	}
}

// StopTask cancels every unfinished run of a task. It cancels the newest first.
// Otherwise each queued run would start when the run before it ends.
func StopTask(ctx context.Context, s *service.Service, selector string) error {
	t, err := s.Runs().Task(selector)
	if err != nil {
		return err
	}
	for _, r := range slices.Backward(t) {
		if r.Ended() {
			continue
		}
		if _, err := task.Cancel(ctx, s, r.ID); err != nil {
			return err
		}
	}
	return nil
}
