package harness

import (
	"cmp"
	"context"
	"path/filepath"
)

// Folders says where a harness keeps its settings, and what `handoff init` puts
// there. It is only data: package setup does all the writing and removing.
// Paths are absolute, except for ProjectSkills.
type Folders struct {
	// Home is the harness's own folder.
	Home string
	// Skills are the folders in which the harness finds the user's skills. ProjectSkills
	// are a project's skill folders, relative to its root. New skills are installed in the
	// first folder of each list, so a folder that other harnesses share comes first.
	Skills, ProjectSkills []string
	// Hooks is nil unless its hooks are registered in a file that the user owns.
	Hooks *HookSettings
	// Files are the complete files that init installs.
	Files []File
	// Sandbox is set if the harness runs commands in a sandbox where handoff cannot work.
	Sandbox *Sandbox
}

// A Sandbox describes how to let `handoff launch` run outside a harness's sandbox.
type Sandbox struct {
	// MarkerVars are environment variables. A command that may be sandboxed has at least one of
	// them set.
	MarkerVars []string
	// Either AllowRule or Exemption lets that one command run outside the sandbox. It is
	// installed only if the user asks for it.
	AllowRule *File
	Exemption *Exemption
}

// An Exemption is an item of a list in the file that also holds the harness's hooks:
//
//	{OBJECT: {LIST: [PATTERN]}}
type Exemption struct {
	Object, List string
	// Pattern returns the item, given the absolute path of handoff.
	Pattern func(program string) string
	// Needed reports whether the user has turned the sandbox on.
	Needed func() bool
}

// HookSettings describes a JSON file that the user owns, in Claude Code's format, to which
// init adds `handoff hook TYPE`:
//
//	{"hooks": {EVENT: [{"hooks": [{"type": "command", "command": "…"}]}]}}
type HookSettings struct {
	Path   string
	Events []string
	Shell  WindowsShell
	// Trust is set if the harness skips a hook until the user trusts it. The harness
	// records that trust in the file TrustPath.
	Trust     HookTrust
	TrustPath string
}

// A HookTrust reads and changes whether a harness trusts hooks. It affects only the user's
// hooks whose command is exactly the one given.
type HookTrust interface {
	// Trusted reports whether there are such hooks and the harness trusts them all.
	Trusted(ctx context.Context, launch Launch, command string) (bool, error)
	// Set marks those hooks as trusted or not trusted.
	Set(ctx context.Context, launch Launch, command string, trusted bool) error
}

// InstallNotice is the comment in a file that init installs.
const InstallNotice = "Installed by `handoff init`, which leaves this file alone once you edit it."

// A File is a file that handoff owns completely: a subagent, a plugin, or a separate hooks
// file.
type File struct {
	Path  string
	Label string // a word or two for init's plan, such as "plugin"
	// Text returns its content, given the absolute path of handoff.
	Text func(program string) string
	// Backend, if set, names a backend. The file is installed only if the config has it.
	Backend string
	// Entry, if set, tells the harness where the file is. It is added after the file is
	// written, and removed before the file is removed.
	Entry *Entry
}

// An Entry is an item that handoff adds to a user's file whose content is one YAML list.
type Entry struct {
	Path string
	Item string // one line of flow-style YAML, without the leading "- "
}

// UserHome returns the user's home folder, joined with names.
func (env Env) UserHome(names ...string) string {
	return filepath.Join(cmp.Or(env("HOME"), env("USERPROFILE")), filepath.Join(names...))
}

// SharedSkills is the skill folder that most harnesses read, both in the user's
// home and in a project.
const SharedSkills = ".agents/skills"
