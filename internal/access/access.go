// Package access defines access levels: what a run may do without asking.
package access

import (
	"fmt"
	"slices"
	"strings"
)

// A Level is the access that the user chose for a run. It is passed to the harness
// again on every turn.
type Level string

// The levels.
const (
	ReadOnly  Level = "read-only"
	Ask       Level = "ask"
	Workspace Level = "workspace"
	Full      Level = "full"
)

// Levels lists the levels from the least access to the most.
var Levels = []Level{ReadOnly, Ask, Workspace, Full}

// Parse reads a level in any letter case.
func Parse(s string) (Level, error) {
	l := Level(strings.ToLower(strings.TrimSpace(s)))
	if !slices.Contains(Levels, l) {
		return "", fmt.Errorf("unknown access level %q: use read-only, ask, workspace or full", s)
	}
	return l, nil
}

// Exceeds reports whether l permits more than limit.
func (l Level) Exceeds(limit Level) bool {
	return slices.Index(Levels, l) > slices.Index(Levels, limit)
}
