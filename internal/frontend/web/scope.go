package web

import (
	"cmp"
	"path/filepath"

	"handoff/internal/plumbing/home"
)

// A scope limits a change of skills or MCP servers to a harness or a project. The zero
// value sets no limit.
type scope struct {
	Harness string
	Project string // any folder inside the project
	Global  bool   // leaves out a project's copy of a skill
}

// dir returns the project's folder, or the working directory if there is no project.
func (s scope) dir() string {
	dir, _ := filepath.Abs(cmp.Or(home.Expand(s.Project), ".")) // on an error dir is empty, so no project is found
	return dir
}

// A toggle turns a skill or a server on or off.
type toggle struct {
	scope
	Enabled bool
}
