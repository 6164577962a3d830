package harness

import (
	"cmp"
	"context"
	"path/filepath"

	"handoff/internal/plumbing/text"
)

// Folders says where a harness keeps its settings, and what `handoff init` puts
// there. It is only data: package setup does all the writing and removing.
// Paths are absolute, except for ProjectSkills.
type Folders struct {
	// Home is the harness's own folder.
	Home string
	// Skills are the folders in which it finds the user's skills, and
	// ProjectSkills those of a project, relative to its root. New skills go to the
	// first of each, so a folder that other harnesses share comes first.
	Skills, ProjectSkills []string
	// Hooks is nil unless its hooks are registered in a file that the user owns.
	Hooks *HookSettings
	// Files are installed whole.
	Files []File
	// Sandbox is set if its shell is confined so that handoff cannot work there.
	Sandbox *Sandbox
}

// A Sandbox says how `handoff launch` is let out of a harness's sandbox.
type Sandbox struct {
	// Marks are variables of which one is set in any command that may be confined.
	Marks []string
	// Permit lets that one command out. It is installed only on request.
	Permit File
}

// HookSettings is a JSON file of the user's, in Claude Code's shape, to which
// init adds `handoff hook TYPE`:
//
//	{"hooks": {EVENT: [{"hooks": [{"type": "command", "command": "…"}]}]}}
type HookSettings struct {
	Path   string
	Events []string
	// Trust is set if the harness skips a hook until the user trusts it, which it
	// notes in the file TrustPath.
	Trust     HookTrust
	TrustPath string
}

// A HookTrust has a harness judge the user's hooks whose command is exactly the one given.
type HookTrust interface {
	// Trusted reports whether there are such hooks and the harness trusts them all.
	Trusted(ctx context.Context, launch Launch, command string) (bool, error)
	// Set gives trust to those hooks, or takes it back.
	Set(ctx context.Context, launch Launch, command string, trusted bool) error
}

// Signature is the comment in a file that init installs.
const Signature = "Installed by `handoff init`, which leaves this file alone once you edit it."

// A File is wholly ours: a subagent, a plugin, or hooks in a file of their own.
type File struct {
	Path string
	What string // a word or two for init's plan, such as "plugin"
	// Text returns its content, given the absolute path of handoff.
	Text func(program string) string
	// Backend, if set, leaves the file out unless the config has that backend.
	Backend string
	// Entry, if set, points the harness to the file. It is added after the file
	// is written, and removed before the file is.
	Entry *Entry
}

// An Entry is an item of ours in a file of the user's that is one YAML list.
type Entry struct {
	Path string
	Item string // one line of flow-style YAML, without the leading "- "
}

// UserHome returns the user's home folder, followed by names.
func (env Env) UserHome(names ...string) string {
	return filepath.Join(cmp.Or(env("HOME"), env("USERPROFILE")), filepath.Join(names...))
}

// SharedSkills is the skill folder that most harnesses read, both in the user's
// home and in a project.
const SharedSkills = ".agents/skills"

// HookCommand returns the shell command by which a harness calls handoff's hook.
// It succeeds even when the program is gone, so that it never blocks the harness.
func HookCommand(program, harnessType string) string {
	return text.ShellQuote(filepath.ToSlash(program)) + " hook " + harnessType + " || exit 0"
}
