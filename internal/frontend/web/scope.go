package web

import (
	"cmp"
	"path/filepath"

	"handoff/internal/plumbing/home"
)

// A scope narrows a change of skills or MCP servers. Its zero value does not.
type scope struct {
	Harness string
	Project string // a folder inside it
}

// dir returns the folder from which the scope looks: its own, or the working directory.
func (s scope) dir() string {
	dir, _ := filepath.Abs(cmp.Or(home.Expand(s.Project), ".")) // without one, there is no project
	return dir
}

// A toggle turns a skill or a server on or off.
type toggle struct {
	scope
	Enabled bool
}
