// Package proc finds and stops processes without trusting a process id alone.
//
// Ids are reused and a zombie still answers signals, so a process is known by
// its id together with the time at which it started.
package proc

import (
	"os"
	"slices"
	"time"
)

// An ID names one process for ever. The zero ID names none.
type ID struct {
	PID     int   `json:"pid"`
	Started int64 `json:"started"` // in the system's own unit
}

// An entry is one row of the system's table of living processes.
type entry struct {
	ID
	parent int
}

// Identify returns the ID of a living process, or else the zero ID.
func Identify(pid int) ID {
	e, _ := lookup(pid)
	return e.ID
}

// Alive reports whether the process is still running.
func (id ID) Alive() bool { return id.PID > 0 && Identify(id.PID) == id }

// Stop ends a process and everything that it started, first by asking and,
// after grace, by force. Agents run commands in sessions of their own, so a
// process group does not reach them all. Mark, a NAME=VALUE that only the
// process's descendants inherit, also finds those whose parent has died, on
// systems that show environments. It may be empty.
func Stop(root ID, envEntry string, grace time.Duration) {
	targets := processTree([]ID{root}, envEntry)
	for _, id := range targets {
		terminate(id.PID)
	}
	for deadline := time.Now().Add(grace); slices.ContainsFunc(targets, ID.Alive) && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	// A dying process may start another, so look again until none is left.
	for range 50 {
		targets = processTree(targets, envEntry)
		if len(targets) == 0 {
			return
		}
		for _, id := range targets {
			kill(id.PID)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// family returns the living among roots, the marked, and their descendants.
func processTree(roots []ID, envEntry string) []ID {
	var found []ID
	children := map[int][]ID{}
	for _, e := range listProcesses() {
		switch {
		case e.PID == os.Getpid():
		case slices.Contains(roots, e.ID) || envEntry != "" && hasEnvEntry(e.PID, envEntry):
			found = append(found, e.ID)
		default:
			children[e.parent] = append(children[e.parent], e.ID)
		}
	}
	for i := 0; i < len(found); i++ {
		for _, child := range children[found[i].PID] {
			// An older process only names a parent whose id was reused.
			if child.Started >= found[i].Started {
				found = append(found, child)
			}
		}
	}
	return found
}
