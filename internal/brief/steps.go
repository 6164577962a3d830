package brief

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/plumbing/text"
)

const (
	// lastActions is how many actions count as the last steps, and earlierActions how many
	// before them are shown if there is room.
	lastActions    = 10
	earlierActions = 25

	maxCommandBytes = 200
	maxLineBytes    = 300
	maxResultBytes  = 2500
)

// addSteps adds the actions to the history, and groups the latest with the messages between
// them.
func (l *layout) addSteps() {
	seen := map[string]bool{}
	actions := 0
	last := l.Last(func(s *checkpoint.Step) bool { return s.IsAction() && !s.Running })
	for i := len(l.Timeline) - 1; i >= 0; i-- {
		s := &l.Timeline[i]
		if !l.visible[i] || s.Running {
			continue
		}
		it := l.entries[i]
		if s.IsAction() {
			line := l.describe(s)
			repeated := seen[line] && (s.Kind != event.Command || s.ReadOnly || actions >= lastActions)
			seen[line] = true
			if l.inStatus[i] && (i == last || actions >= lastActions) {
				continue
			}
			if repeated || l.isMinor(s) && actions >= lastActions {
				l.dropped.Evidence++
				continue
			}
			actions++
			it = l.newStep(i, line)
		} else if it == nil || s.Role() != checkpoint.Agent || it.section != nil || actions > lastActions && onlyAnnouncesNextStep(s.Text) {
			continue
		}
		switch {
		case actions <= lastActions && !s.Unordered:
			l.lastSteps = append(l.lastSteps, it)
		case actions <= lastActions+earlierActions:
			l.earlierSteps = append(l.earlierSteps, it)
		case s.IsAction():
			l.oldSteps = append(l.oldSteps, it)
		}
		if actions > lastActions && s.ShowsHow() {
			l.howTo = append(l.howTo, it)
		}
	}
}

// isMinor reports whether an action matters only if it is one of the last.
func (l *layout) isMinor(s *checkpoint.Step) bool {
	return s.ReadOnly || s.Subagent || s.Failed && !s.IsCheck() || s.IsCheck() && !s.Unresolved
}

func (l *layout) newStep(i int, line string) *item {
	s := &l.Timeline[i]
	switch {
	case l.inStatus[i]:
	case s.Failed && !s.Unresolved:
		line += "; since retried or resolved"
	default:
		line += l.result(s, false)
	}
	it := l.newEntry(i, actionLabel(s), line)
	it.shorten, it.initialSize, it.isAction = shortenToWholeLines, len(firstLines(it.text, 1)), true
	return it
}

func actionLabel(s *checkpoint.Step) string {
	label := map[event.Kind]string{event.Command: "ran", event.Edit: "edit", event.ToolCall: "tool", event.Error: "error"}[s.Kind]
	if s.ID != "" {
		label += " " + s.ID
	}
	if s.Subagent {
		label += ", by a subagent"
	}
	if s.Unordered {
		label += ", at an unknown time"
	}
	return label
}

// describe returns one line that says what a step did, and how it ended.
func (l *layout) describe(s *checkpoint.Step) string {
	switch s.Kind {
	case event.Error:
		return "the agent stopped with an error"
	case event.Edit:
		return oneLine(relativePath(l.Source.Dir, s.Path), maxCommandBytes) + outcome(s)
	case event.ToolCall:
		return oneLine(s.Tool+" "+l.withoutDir(s.Text), maxCommandBytes) + outcome(s)
	}
	command := strings.TrimPrefix(s.Text, "cd "+l.Source.Dir+" && ")
	return oneLine(l.withoutDir(strings.ReplaceAll(command, " 2>&1", "")), maxCommandBytes) + outcome(s)
}

// withoutDir makes the paths in s relative to the task's folder.
func (l *layout) withoutDir(s string) string {
	dir := strings.TrimSuffix(l.Source.Dir, "/")
	if dir == "" || !strings.Contains(s, dir) {
		return s
	}
	return strings.NewReplacer(" "+dir+"/", " ", "\n"+dir+"/", "\n", " "+dir+" ", " . ").Replace(" " + s)[1:]
}

func outcome(s *checkpoint.Step) string {
	switch {
	case s.Running:
		return " → left running, and not seen to end"
	case s.Outcome == event.NotRun:
		return " → refused or cancelled"
	case s.Failed && s.Outcome != event.Failed:
		return " → FAILED, by its output"
	case s.Failed && s.ExitCode != nil:
		return fmt.Sprintf(" → FAILED, exit %d", *s.ExitCode)
	case s.Failed:
		return " → FAILED"
	case s.IsCheck() && s.Passed && s.Piped:
		return " → passed, by its output"
	case s.IsCheck() && s.Passed:
		return " → passed"
	case s.Passed && s.Outcome == event.Failed:
		return " → no match"
	case s.Passed:
		return ""
	}
	return " → result unknown"
}

var countsResults = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b\d+ (?:tests? )?(?:pass|issues|errors|problems)`)
})

// result returns the lines of a step's output that are worth showing, each on a new line and
// indented. The text of a file or a search is given only if wanted is true.
func (l *layout) result(s *checkpoint.Step, wanted bool) string {
	lines := s.Lines
	switch {
	case s.Outcome == event.NotRun, s.ReadOnly && s.Kind == event.ToolCall && !s.Failed && !wanted:
		return ""
	case s.IsCheck() && s.Passed:
		// Only a line that counts something says more than "passed".
		lines = slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !countsResults().MatchString(line) })
	case !s.Failed:
		start := text.HeadWords(s.Output, maxResultBytes)
		if len(start) < len(strings.TrimSpace(s.Output)) {
			start += text.CutMark
		}
		lines = strings.Split(start, "\n")
	}
	var b strings.Builder
	for _, line := range lines {
		if line = oneLine(l.withoutDir(line), maxLineBytes); line != "" {
			b.WriteString("\n  " + line)
		}
	}
	return b.String()
}

// oneLine puts s on a single line of at most n bytes.
func oneLine(s string, n int) string {
	return text.CutWords(strings.Join(strings.Fields(s), " "), n)
}

func firstLines(s string, n int) string {
	lines := strings.SplitN(s, "\n", n+1)
	return strings.Join(lines[:min(n, len(lines))], "\n")
}

// shortenToWholeLines keeps as many lines of s as fit, and at least part of the first.
func shortenToWholeLines(s string, n int) string {
	if end := strings.LastIndexByte(s[:n+1], '\n'); end > 0 {
		return s[:end]
	}
	return text.CutWords(firstLines(s, 1), n)
}
