package task

import (
	"context"
	"encoding/json"
	"strings"

	"handoff/internal/service"
	"handoff/internal/store"
)

// KnownStatuses is Statuses for every folder, without asking git. A task's lines and conflicts
// are those that Statuses last found, or are left out if one of its runs has ended since.
func KnownStatuses(ctx context.Context, s *service.Service) ([]Status, error) {
	return statuses(ctx, s, "", storedSummaries)
}

func storedSummaries(_ context.Context, _ *store.Store, tasks []store.OpenTask) []summary {
	summaries := make([]summary, len(tasks))
	for i, t := range tasks {
		var stored summary
		_ = json.Unmarshal(t.Summary, &stored) // there is none at first
		if stamped, _, _ := strings.Cut(stored.Stamp, " "); stamped == lastEndedID(t.Task) {
			summaries[i] = stored
		}
	}
	return summaries
}

// lastEndedID returns the id of the task's newest run that has ended, or "".
func lastEndedID(t store.Task) string {
	if ended := t.Newest((*store.Run).Ended); ended != nil {
		return ended.ID
	}
	return ""
}
