package brief

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/plumbing/text"
)

// summaryHeading matches the heading of a part of a compaction summary, such as "## Goal" or
// "7. Pending Tasks:".
var summaryHeading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:#{1,3} (.{3,50})|\d{1,2}\. (.{3,50}?):\**|\*\*(.{3,50}?)\*\*:?)\s*$`)
})

// usefulSummary returns the compaction summary at step i without the parts that the brief has
// from a better source: the person's messages, and, once the agent has worked on, what it was
// about to do then.
func (l *layout) usefulSummary(i int) string {
	summary := l.Timeline[i].Text
	// A summary may begin with a notice, and a draft of itself.
	if _, final, found := strings.Cut(summary, "\nSummary:\n"); found && len(final) > len(summary)/4 {
		summary = final
	}
	var unwanted []string
	if slices.ContainsFunc(l.Timeline[:i], func(s checkpoint.Step) bool { return s.Kind == event.Prompt }) {
		unwanted = append(unwanted, "user messages")
	}
	later := 0
	for k := i + 1; k < len(l.Timeline); k++ {
		if l.Timeline[k].IsAction() {
			later++
		}
	}
	if later > lastActions+earlierActions {
		unwanted = append(unwanted, "pending task", "current work", "next step", "in progress")
	}
	var b strings.Builder
	skipping := false
	for line := range strings.Lines(summary) {
		if heading := summaryHeading().FindString(line); heading != "" {
			wasSkipping := skipping
			skipping = slices.ContainsFunc(unwanted, func(words string) bool { return strings.Contains(strings.ToLower(heading), words) })
			if skipping && !wasSkipping {
				b.WriteString(strings.TrimSpace(text.CutMark) + "\n")
			}
		}
		if !skipping {
			b.WriteString(line)
		}
	}
	return strings.TrimSpace(b.String())
}
