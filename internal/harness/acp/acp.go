// Package acp drives the agents that speak the Agent Client Protocol.
//
// A turn is one process. The client initializes it, opens a session, sets the model and
// the mode, sends the prompt, and decodes updates until the prompt is answered. The client
// offers no file or terminal access, so the agent uses its own tools.
//
// The protocol does not specify how to make an agent ask before it acts, where an exit
// code is, or how a model's error is reported. Each agent's file holds its declaration and
// its special cases. table.go holds the agents that have none.
//
// An access level is enforced on both sides. The agent is started so that it asks first or
// lacks the tools, and the client approves what the level allows. The client always
// answers "allow once", because the agent would save "always" in its settings.
package acp

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

type object = map[string]any

// An agent is a harness.Driver: the shared ACP client plus one program's special cases.
// Every field is optional.
type agent struct {
	// configure changes the default configuration of a turn for this agent.
	configure func(p *turnConfig)
	// authMethod is the authentication method that makes the agent use its stored login. It
	// is sent only if the agent asks for authentication.
	authMethod string
	// cumulativeUsage is true if token counts are totals since the process started.
	cumulativeUsage bool
	// inlineNotices is true if the agent sends its own "Info: …" and "Warning: …" lines as
	// the model's text.
	inlineNotices bool
	// resolveOutcome fills in the outcome of a command that ended without an exit code.
	resolveOutcome func(ctx context.Context, env harness.Env, session string, command *event.Event)
	// detectFailure returns the model's error, if any, for a turn that the agent reported
	// as successful.
	detectFailure func(ctx context.Context, end turnEnd) error

	title        string
	startTimeout time.Duration
}

// A turnConfig says how to start an agent for one turn. If an agent's own code handles a
// field of the Turn, such as the system prompt, it clears that field.
type turnConfig struct {
	harness.Turn
	argsBefore, argsAfter []string          // the arguments on each side of the backend's own
	meta                  object            // the _meta of the request that opens the session
	options               map[string]string // config options to set, by id
	mustLoad              bool              // session/resume is advertised but does not work
	err                   error
}

// addArgs adds arguments.
func (p *turnConfig) addArgs(addArgs ...string) { p.argsBefore = append(p.argsBefore, addArgs...) }

// addFlag adds an option, unless its value is empty. It uses the form name=value, so that
// a value cannot be mistaken for another option.
func (p *turnConfig) addFlag(name, value string) {
	if value != "" {
		p.addArgs(name + "=" + value)
	}
}

// addSystemPrompt passes the system prompt as the value of an option.
func (p *turnConfig) addSystemPrompt(name string) {
	value, err := p.SystemPromptArgument()
	p.setErr(err)
	p.addFlag(name, value)
}

func (p *turnConfig) setenv(name, value string) { p.Env = append(slices.Clip(p.Env), name+"="+value) }

// writeFile writes a temporary file for the turn, and returns its path.
func (p *turnConfig) writeFile(name, content string) string {
	path := filepath.Join(p.TempDir, name)
	p.setErr(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (p *turnConfig) encode(v any) string {
	line, err := jsonl.Encode(v)
	p.setErr(err)
	return string(line)
}

func (p *turnConfig) setErr(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *turnConfig) argv() []string { return slices.Concat(p.argsBefore, p.Args, p.argsAfter) }

// withArgs returns the configure function for an agent that needs only arguments.
func withArgs(args ...string) func(*turnConfig) {
	return func(p *turnConfig) { p.addArgs(args...) }
}

// Driver returns the ACP client with no special cases. It is for a harness that is
// declared in another package and puts all its arguments in the turn.
func Driver(title string) harness.Driver {
	return newHarness(harness.Harness{Title: title}, agent{}).Driver
}

// newHarness returns h with a as its driver.
func newHarness(h harness.Harness, a agent) *harness.Harness {
	a.title, a.startTimeout = h.Title, harness.StartTimeout
	h.Driver = a
	if !h.FixedModel {
		h.Models = a.listModels
	}
	return &h
}
