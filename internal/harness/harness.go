// Package harness is the contract between handoff and an agent program.
//
// A harness is a set of optional capabilities: a nil field is one that it does
// not have, and callers say so rather than guess. Each harness lives in a folder
// below this one and is listed in package all. Nothing else knows their names.
package harness

import (
	"fmt"
	"os/exec"

	"handoff/internal/access"
	"handoff/internal/event"
)

// A Harness declares one agent program.
type Harness struct {
	Type    string   // `type:` in the config
	Title   string   // the maker's name for it
	Command []string // how it is started unless a backend has a `command:`
	Install string   // the command that installs it
	Login   string   // the next step after it refuses a login or a key

	// Untested marks a harness that is declared from its documentation alone.
	Untested bool
	// Internal marks a harness that is no real agent. Only a config can name it.
	Internal bool

	// Cleared lists variables that it must not inherit from the caller, because
	// they choose an endpoint, a model or a credential. A backend may set them.
	Cleared []string
	// Exported lists variables by which it marks its own commands. No agent
	// inherits them, so that none mistakes an outer session for its own.
	Exported []string
	// SessionVar is the variable that tells its shell commands their session's id.
	SessionVar string

	// Access holds the levels that the harness can enforce.
	Access map[access.Level]Confinement
	// MaxPrompt is its own limit on a prompt, in characters; zero if it has none.
	MaxPrompt int
	// Forks, Effort and MCP say whether Driver honours those fields of a Turn.
	Forks, Effort, MCP bool
	// Efforts lists the reasoning levels of a harness that would pass over any other.
	Efforts []string
	// OpensWithoutMCP marks a harness whose Opener ignores the MCP servers that Driver honours.
	OpensWithoutMCP bool
	// FixedModel marks a harness whose model only its own settings choose.
	FixedModel bool
	// SlashCommands lists the commands of its own that Driver honours as a prompt.
	SlashCommands []SlashCommand

	Driver      Driver
	Opener      Opener
	Transcripts TranscriptReader
	Hooks       Hooks
	Models      ModelLister
	LoggedIn    LoginReader
	Accounts    *Accounts
	Endpoint    *Endpoint
	// Folders names its settings and skill folders, and what init installs there.
	Folders func(env Env) Folders
	// InUse reports whether another process has a session open, so that a turn
	// must fork it rather than resume it.
	InUse func(env Env, session string) bool
	// OldLog reads the logs that handoff-cli kept of it, for store.Open.
	OldLog event.Summarizer
}

// A Confinement says what an access level really prevents in one harness.
type Confinement struct {
	Sandboxed bool   // whether shell commands are confined too
	Summary   string // one sentence for the user
}

// Find returns the path of the program that command starts.
func (h *Harness) Find(command []string) (string, error) {
	if len(command) == 0 {
		return "", &event.Failure{Kind: event.NotInstalled, Message: h.Title + " has no command", Next: "Give the backend a `command:`."}
	}
	path, err := exec.LookPath(command[0])
	if err != nil {
		next := "Install it, or give the backend a `command:`."
		if h.Install != "" {
			next = fmt.Sprintf("Install it with `%s`, or give the backend a `command:`.", h.Install)
		}
		return "", &event.Failure{Kind: event.NotInstalled, Message: fmt.Sprintf("%s is not installed: %v", h.Title, err), Next: next}
	}
	return path, nil
}
