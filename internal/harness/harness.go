// Package harness is the contract between handoff and an agent program.
//
// A harness is a set of optional capabilities. A nil field means that the harness lacks
// that capability, and callers report this instead of guessing. Each harness has a folder
// below this one and is listed in package all. No other package knows the harnesses'
// names.
package harness

import (
	"fmt"
	"os/exec"

	"handoff/internal/access"
	"handoff/internal/event"
)

// A Harness declares one agent program.
type Harness struct {
	Type      string   // `type:` in the config
	Title     string   // the product name
	Command   []string // how it is started unless a backend has a `command:`
	Install   string   // the command that installs it
	LoginHint string   // what the user should do when a login or a key is rejected

	// Untested marks a harness that is declared only from its documentation.
	Untested bool
	// Internal marks a harness that is not a real agent. It can be selected only in the
	// config.
	Internal bool

	// ClearedVars lists variables that it must not inherit from the caller, because
	// they choose an endpoint, a model or a credential. A backend may set them, or
	// inherit them with `inherit_env`.
	ClearedVars []string
	// ExportedVars lists the variables that the harness sets for the commands that it runs. No
	// agent inherits them, so no agent mistakes an outer session for its own.
	ExportedVars []string
	// SessionVar is the variable that tells its shell commands their session's id.
	SessionVar string

	// Access holds the levels that the harness can enforce.
	Access map[access.Level]Confinement
	// MaxPrompt is its own limit on a prompt, in characters; zero if it has none.
	MaxPrompt int
	// Forks, Effort and MCP say whether Driver supports those fields of a Turn.
	Forks, Effort, MCP bool
	// Efforts lists the valid reasoning levels, for a harness that silently ignores any
	// other level.
	Efforts []string
	// OpensWithoutMCP is true if Driver supports MCP servers but Opener ignores them.
	OpensWithoutMCP bool
	// FixedModel is true if the model can be chosen only in the harness's own settings.
	FixedModel bool
	// PartialTokens is true if Driver reports only some of the tokens that a turn uses.
	PartialTokens bool
	// SlashCommands lists the harness's built-in commands that Driver accepts as a prompt.
	SlashCommands []SlashCommand

	Driver      Driver
	Opener      Opener
	Transcripts TranscriptReader
	Hooks       Hooks
	Models      ModelLister
	LoggedIn    LoginReader
	Accounts    *Accounts
	Endpoint    *Endpoint
	Retirement  RetirementReader
	OwnKeys     OwnKeys
	Versions    *Versions
	// Folders returns its settings and skill folders, and what init installs there.
	Folders func(env Env) Folders
	// InUse reports whether another process has a session open, so that a turn
	// must fork it rather than resume it.
	InUse func(env Env, session string) bool
	// LegacyLog reads the logs that handoff-cli wrote for this harness. store.Open uses it.
	LegacyLog event.Summarizer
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
