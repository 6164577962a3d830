package harnesstest

import (
	"fmt"
	"strings"

	"handoff/internal/event"
)

// Outline returns each event as a short line, such as "command make failed 2",
// for a test to compare.
func Outline(events []event.Event) (lines []string) {
	for _, e := range events {
		line := fmt.Sprintln(e.Kind, e.Text, e.Path, e.Outcome, e.Trigger)
		if e.ExitCode != nil {
			line += fmt.Sprint(*e.ExitCode)
		}
		if e.Todos != nil {
			line += fmt.Sprint(e.Todos)
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}
