// Package proc starts, finds and stops processes without trusting a process id alone.
//
// The system reuses process ids, and a signal to a zombie still succeeds. So a process
// is identified by its id together with its start time.
package proc

import (
	"os"
	"slices"
	"time"
)

// An ID identifies one process and is never reused. The zero ID matches no process.
type ID struct {
	PID     int   `json:"pid"`
	Started int64 `json:"started"` // in the system's own unit
}

// An entry describes one running process.
type entry struct {
	ID
	parent int
}

// Identify returns the ID of a running process, or the zero ID if there is none.
func Identify(pid int) ID {
	e, _ := lookup(pid)
	return e.ID
}

// Alive reports whether the process is still running.
func (id ID) Alive() bool { return id.PID > 0 && Identify(id.PID) == id }

// Stop ends a process and all its descendants. It asks them to terminate, waits up to
// grace, and then kills them. Signalling the process group is not enough, because
// agents run commands in new sessions.
//
// envEntry is a NAME=VALUE that only the descendants of root inherit, or empty. On
// systems where a process's environment can be read, Stop uses it to find descendants
// whose parent has exited.
func Stop(root ID, envEntry string, grace time.Duration) {
	targets := processTree([]ID{root}, envEntry)
	for _, id := range targets {
		terminate(id.PID)
	}
	for deadline := time.Now().Add(grace); slices.ContainsFunc(targets, ID.Alive) && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	// A process may start another before it dies, so repeat until none is left.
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

// processTree returns the roots that are still running, the processes that have
// envEntry in their environment, and all their descendants.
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
			// A process that is older than its "parent" is not a real child: the parent's id was reused.
			if child.Started >= found[i].Started {
				found = append(found, child)
			}
		}
	}
	return found
}
