package brief

import (
	"fmt"
	"slices"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/plumbing/text"
)

const (
	maxCommandChars = 120 // how much of a command is shown
	recentRecords   = 12  // a failure counts as old once this many records follow it
	lastCommands    = 4   // this many last commands are shown even if they are not checks, to show where the work stopped
	maxPasses       = 10
)

func (l *layout) addEvidence(c *checkpoint.Checkpoint, since int) {
	seen := map[string]bool{}
	for i, e := range slices.Backward(c.Evidence) {
		isCheck, age := e.Kind == checkpoint.Test || e.Kind == checkpoint.Build, len(c.Evidence)-i
		// An old failure such as a mistyped path is minor: the agent worked around it, even though
		// it never ran the same command again.
		minor := !isCheck && e.Command != "" && (e.Subagent || age > recentRecords && (e.Kind == checkpoint.Error || isReadOnlyCommand(e.Command)))
		switch {
		case e.Segment < since:
		case e.Unresolved && !minor:
			it := l.failing.add(checkpoint.PartErrors, "", formatEvidence(e, c.Source.Dir))
			it.shorten, it.initialSize = shortenToWholeLines, len(firstLines(it.text, 4))
			if isCheck || e.Command == "" {
				it.priority = 1
			}
			l.failures = append(l.failures, it)
		case !e.Failed && !seen[e.Command] && len(l.passes) < maxPasses && (isCheck || age <= lastCommands && !e.Subagent):
			l.passes = append(l.passes, l.passing.add(checkpoint.PartEvidence, "", formatEvidence(e, c.Source.Dir)))
		default:
			l.dropped.Evidence++
		}
		seen[e.Command] = true
	}
	slices.Reverse(l.failing.items)
	slices.Reverse(l.passing.items)
	sortByPriority(l.failures)
}

// isReadOnlyCommand reports whether a shell line starts with a command that only reads.
func isReadOnlyCommand(command string) bool {
	return slices.ContainsFunc(strings.Split("ls,cat,find,head,tail,sed -n,grep,rg,wc,stat,nl,git status,git log,git show,git remote,git diff", ","),
		func(start string) bool { return strings.HasPrefix(command, start+" ") })
}

// formatEvidence returns one line for the command, followed by its important output lines.
func formatEvidence(e checkpoint.Evidence, dir string) string {
	command := strings.TrimPrefix(e.Command, "cd "+dir+" && ")
	s := "[" + e.ID + "] " + text.Line(command, maxCommandChars)
	switch {
	case e.Command == "":
		s += "the agent stopped with an error"
	case e.Failed && e.Outcome != event.Failed:
		s += " → failed, by its output"
	case e.ExitCode != nil:
		s += fmt.Sprintf(" → exit %d", *e.ExitCode)
	default:
		s += " → " + string(e.Outcome)
	}
	if e.Subagent {
		s += " (subagent)"
	}
	for _, line := range e.Lines {
		s += "\n  " + line
	}
	return s
}

func firstLines(s string, n int) string {
	lines := strings.SplitN(s, "\n", n+1)
	return strings.Join(lines[:min(n, len(lines))], "\n")
}

// shortenToWholeLines keeps the first two lines of s, and then as many as fit.
func shortenToWholeLines(s string, n int) string {
	if two := firstLines(s, 2); len(two) > n {
		return text.CutMiddle(two, n)
	}
	return s[:strings.LastIndexByte(s[:n+1], '\n')]
}
