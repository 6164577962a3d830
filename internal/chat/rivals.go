package chat

import (
	"context"
	"slices"

	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/task"
)

// SendToRivals is Send for a new task that the other backends get too, each as a task of
// its own. It returns the run of one of them.
func SendToRivals(ctx context.Context, s *service.Service, req task.Request, others []string) (*store.Run, error) {
	return Once(s, req.MessageID, func() (*store.Run, error) {
		var d destination
		r, err := route(req.Prompt, d.state(req.Backend, req.Host), finder(s))
		if err != nil {
			return nil, err
		}
		others = slices.DeleteFunc(slices.Clone(others), func(name string) bool { return name == r.Backend })
		started, err := task.RunRivals(ctx, s, d.request(r, req), append([]string{r.Backend}, others...))
		if err != nil {
			return nil, err
		}
		return started[0], nil
	})
}
