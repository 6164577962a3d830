package access

import (
	"os"
	"strconv"

	"handoff/internal/plumbing/refusal"
)

// MaxDepth is how many levels deep agents may dispatch other agents.
const MaxDepth = 3

// A Caller is whoever started this process: a person, or the agent of a run.
type Caller struct {
	Run   string // empty for a person
	Depth int
	Level Level // Full for a person
}

// CurrentCaller reads the caller from the environment.
func CurrentCaller() Caller {
	c := Caller{Run: os.Getenv("HANDOFF_RUN"), Level: Full}
	if c.Run != "" {
		c.Depth, _ = strconv.Atoi(os.Getenv("HANDOFF_DEPTH"))
		c.Level = Level(os.Getenv("HANDOFF_ACCESS"))
	}
	return c
}

// ChildEnviron returns the variables that identify a run that c dispatched as the
// caller of whatever its agent starts.
func (c Caller) ChildEnviron(run string, level Level) []string {
	return []string{"HANDOFF_RUN=" + run, "HANDOFF_DEPTH=" + strconv.Itoa(c.Depth+1), "HANDOFF_ACCESS=" + string(level)}
}

// PersonOnly refuses an action, named by a verb, to an agent that handoff dispatched.
func PersonOnly(action string) error {
	if c := CurrentCaller(); c.Run != "" {
		return refusal.Errorf("an agent that handoff dispatched (%s) cannot %s\nLeave it to the person.", c.Run, action)
	}
	return nil
}
