package brief

import (
	"fmt"
	"slices"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/text"
)

const (
	commandLength = 120 // characters of a command that are shown
	recent        = 12  // records from the end within which any failure matters
	maxPasses     = 8
)

func (d *draft) addEvidence(c *checkpoint.Checkpoint, since int) {
	seen := map[string]bool{}
	for i, e := range slices.Backward(c.Evidence) {
		check := e.Kind == checkpoint.Test || e.Kind == checkpoint.Build
		switch {
		case e.Leg < since:
		case e.Unresolved:
			it := d.failing.add(checkpoint.PartErrors, "", describe(e, c.Source.Dir))
			it.shorten, it.gist = wholeLines, len(firstLines(it.text, 4))
			// A mistyped path long ago was got round, though it was never run again.
			if check || e.Command == "" {
				it.worth = 1
			} else if e.Subagent || len(c.Evidence)-i > recent && (e.Kind == checkpoint.Error || explores(e.Command)) {
				d.slips = append(d.slips, it)
				break
			}
			d.failures = append(d.failures, it)
		case check && !e.Failed && e.Outcome != event.NotRun && !seen[e.Command] && len(d.passes) < maxPasses:
			d.passes = append(d.passes, d.passing.add(checkpoint.PartEvidence, "", describe(e, c.Source.Dir)))
		default:
			d.dropped.Evidence++
		}
		seen[e.Command] = true
	}
	slices.Reverse(d.failing.items)
	slices.Reverse(d.passing.items)
	byWorth(d.failures)
}

// explores reports whether a command only looks at files.
func explores(command string) bool {
	program, _, _ := strings.Cut(command, " ")
	return slices.Contains([]string{"ls", "cat", "find", "head", "tail", "sed", "grep", "rg", "wc", "stat", "nl"}, program)
}

// describe gives a line for the command, and then the lines that matter.
func describe(e checkpoint.Evidence, dir string) string {
	command := strings.TrimPrefix(e.Command, "cd "+dir+" && ")
	s := "[" + e.ID + "] " + text.Line(command, commandLength)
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

// wholeLines keeps the first two lines of s, and then as many as fit.
func wholeLines(s string, n int) string {
	if two := firstLines(s, 2); len(two) > n {
		return text.CutMiddle(two, n)
	}
	return s[:strings.LastIndexByte(s[:n+1], '\n')]
}
