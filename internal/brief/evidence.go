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
	commandLength = 120 // characters of a command that are shown
	recent        = 12  // records from the end within which any failure matters
	lastCommands  = 4   // that are shown whatever they are, to tell where the work stopped
	maxPasses     = 10
)

func (d *draft) addEvidence(c *checkpoint.Checkpoint, since int) {
	seen := map[string]bool{}
	for i, e := range slices.Backward(c.Evidence) {
		check, age := e.Kind == checkpoint.Test || e.Kind == checkpoint.Build, len(c.Evidence)-i
		// A mistyped path long ago was got round, though it was never run again.
		slip := !check && e.Command != "" && (e.Subagent || age > recent && (e.Kind == checkpoint.Error || explores(e.Command)))
		switch {
		case e.Leg < since:
		case e.Unresolved && !slip:
			it := d.failing.add(checkpoint.PartErrors, "", describe(e, c.Source.Dir))
			it.shorten, it.gist = wholeLines, len(firstLines(it.text, 4))
			if check || e.Command == "" {
				it.worth = 1
			}
			d.failures = append(d.failures, it)
		case !e.Failed && !seen[e.Command] && len(d.passes) < maxPasses && (check || age <= lastCommands && !e.Subagent):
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

// explores reports whether a command begins by only looking around.
func explores(command string) bool {
	return slices.ContainsFunc(strings.Split("ls,cat,find,head,tail,sed -n,grep,rg,wc,stat,nl,git status,git log,git show,git remote,git diff", ","),
		func(start string) bool { return strings.HasPrefix(command, start+" ") })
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
