// Package acp drives the agents that speak the Agent Client Protocol.
//
// A turn is one process: the client greets it, opens a session, sets the model
// and the mode, sends the prompt, and decodes updates until that is answered.
// It offers the agent no file or terminal access, so the agent uses its own tools.
//
// The protocol leaves much open: how an agent is made to ask before it acts,
// where an exit code is, how a model's error shows. Each agent's file holds its
// declaration and those quirks, and table.go holds the agents that need none.
//
// An access level is enforced from two sides. The agent is started so that it
// asks, or lacks the tools, and the client grants what the level allows. It only
// ever grants once, since "always" would be saved in the agent's settings.
package acp

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

type object = map[string]any

// An agent is a harness.Driver: the one client, with one program's quirks. Every
// field may be left out.
type agent struct {
	// serve completes the plan of a turn, which begins as the standard one.
	serve func(p *plan)
	// login is the method by which it takes up a stored login, if it asks for that.
	login string
	// runningUsage marks token counts that add up over the life of the process.
	runningUsage bool
	// notices marks an agent that slips "Info: …" and "Warning: …" in as the model's text.
	notices bool
	// settle completes a command that ended without an exit code.
	settle func(env harness.Env, session string, command *event.Event)
	// failure returns the model's error in a turn that claims to have ended well.
	failure func(end ending) error

	title      string
	startLimit time.Duration
}

// A plan is how one turn is put to an agent. A quirk that deals with a part of
// the turn in its own way, such as the system prompt, clears that field.
type plan struct {
	harness.Turn
	before, after []string          // the arguments on each side of the backend's own
	meta          object            // the _meta of the request that opens the session
	options       map[string]string // config options to set, by id
	mustLoad      bool              // session/resume is advertised but does not work
	err           error
}

// args adds arguments.
func (p *plan) args(args ...string) { p.before = append(p.before, args...) }

// flag adds an option, unless its value is empty. The two are joined, so that no
// value can pass for another option.
func (p *plan) flag(name, value string) {
	if value != "" {
		p.args(name + "=" + value)
	}
}

func (p *plan) setenv(name, value string) { p.Env = append(slices.Clip(p.Env), name+"="+value) }

// file writes a file that lasts as long as the turn, and returns its path.
func (p *plan) file(name, content string) string {
	path := filepath.Join(p.Scratch, name)
	p.fail(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (p *plan) encode(v any) string {
	line, err := jsonl.Encode(v)
	p.fail(err)
	return string(line)
}

func (p *plan) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *plan) argv() []string { return slices.Concat(p.before, p.Args, p.after) }

// serves is the quirk of an agent that needs only its arguments.
func serves(args ...string) func(*plan) {
	return func(p *plan) { p.args(args...) }
}

// Driver returns the plain client, for a harness that is declared elsewhere and
// puts all its arguments in the turn.
func Driver(title string) harness.Driver {
	return declare(harness.Harness{Title: title}, agent{}).Driver
}

// declare gives h its driver.
func declare(h harness.Harness, a agent) *harness.Harness {
	a.title, a.startLimit = h.Title, harness.StartLimit
	h.Driver = a
	if !h.FixedModel {
		h.Models = a.listModels
	}
	return &h
}
