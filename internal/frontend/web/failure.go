package web

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"handoff/internal/event"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/store"
)

// maxSummary is the length of an error's summary.
const maxSummary = 240

// A failureView is how a failed run is explained.
type failureView struct {
	Summary  string   `json:"summary"`
	Next     string   `json:"next"`     // the result file's next step
	Controls []string `json:"controls"` // those that Next names
}

// newFailureView returns nil for a run that has not failed.
func newFailureView(r *store.Run) *failureView {
	if r.Status != store.Error {
		return nil
	}
	view := &failureView{Summary: summarizeError(r.Error), Next: nameControls(run.NextStep(r)), Controls: []string{}}
	if r.ErrorKind == event.Dependency { // which task to retry changes, and the status says that
		return view
	}
	for _, control := range []string{"Retry", "Switch", "Side task", "Settings"} {
		if strings.Contains(view.Next, "“"+control+"”") {
			view.Controls = append(view.Controls, control)
		}
	}
	if len(view.Controls) == 0 { // the next step is outside the page, and then the person tries again
		view.Controls = []string{"Retry"}
	}
	return view
}

var messageField = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"message" *: *("(?:[^"\\]|\\.)+")`) })

// summarizeError returns a harness's error as one plain line. If its first line quotes a
// provider's JSON, only the message in that is kept.
func summarizeError(message string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	before, _, hasJSON := strings.Cut(first, "{")
	var inner string
	if match := messageField().FindStringSubmatch(message); hasJSON && match != nil && json.Unmarshal([]byte(match[1]), &inner) == nil {
		first = before + summarizeError(inner)
	}
	return text.Line(first, maxSummary)
}
