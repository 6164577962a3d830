package task

import (
	"os"
	"strconv"

	"handoff/internal/access"
	"handoff/internal/store"
)

// maxDepth is how deep agents may dispatch agents.
const maxDepth = 3

// A caller is the run whose agent started this process. For a person it is zero
// but for full access.
type caller struct {
	run    string
	depth  int
	access access.Level
}

func callerFromEnv() caller {
	c := caller{run: os.Getenv("HANDOFF_RUN"), access: access.Full}
	if c.run != "" {
		c.depth, _ = strconv.Atoi(os.Getenv("HANDOFF_DEPTH"))
		c.access = access.Level(os.Getenv("HANDOFF_ACCESS"))
	}
	return c
}

func (c caller) child(r *store.Run) caller { return caller{r.ID, c.depth + 1, r.Access} }

func (c caller) environ() []string {
	return []string{"HANDOFF_RUN=" + c.run, "HANDOFF_DEPTH=" + strconv.Itoa(c.depth), "HANDOFF_ACCESS=" + string(c.access)}
}

// PersonOnly refuses an action, named by a verb, to an agent that handoff dispatched.
func PersonOnly(action string) error {
	if c := callerFromEnv(); c.run != "" {
		return Refuse("an agent that handoff dispatched (%s) cannot %s\nLeave it to the person.", c.run, action)
	}
	return nil
}
