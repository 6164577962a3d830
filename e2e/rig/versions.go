package rig

import (
	"os"
	"path/filepath"
)

// A Release is a folder of .tools that holds one version of Claude Code and of Codex.
type Release string

// The releases that scripts/install-agents installs.
const (
	Recent Release = "agents"
	Oldest Release = "agents-oldest"
)

// Program returns the path of a release's claude or codex.
func (r *Rig) Program(release Release, name string) string {
	r.t.Helper()
	path := firstExisting(filepath.Join(RepoRoot(), ".tools", string(release), "node_modules", ".bin", name))
	if path == "" {
		r.skipOrFail(name + " is not installed in .tools/" + string(release) + ": run `make agents`")
	}
	return path
}

// Use puts a release's Claude Code and Codex on PATH, in place of any others.
func (r *Rig) Use(release Release) *Rig {
	r.t.Helper()
	for _, name := range []string{"claude", "codex"} {
		check(r.t, os.RemoveAll(filepath.Join(r.Bin, name)))
		r.link(r.Program(release, name))
	}
	return r
}
