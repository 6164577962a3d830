package harness

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/plumbing/proc"
)

// A Launch says how to start a harness's program for one backend.
type Launch struct {
	Command []string          // the program and its leading arguments
	Args    []string          // the backend's extra arguments
	Env     []string          // the program's whole environment
	Own     map[string]string // the part of Env that the backend set, which must beat the harness's settings
	Dir     string
	// Scratch is a private folder for files that the program needs. It is
	// removed when the program has ended, even after a crash.
	Scratch string
	// Mark is an entry of Env that no process outside this launch has.
	Mark string
}

// Getenv returns a variable as the program will see it.
func (l Launch) Getenv(name string) string {
	value := ""
	for _, entry := range l.Env {
		if v, ok := strings.CutPrefix(entry, name+"="); ok {
			value = v
		}
	}
	return value
}

// A Turn is one prompt to one session, with all that governs it. Harnesses
// forget their options between turns, so every turn carries them all.
type Turn struct {
	Launch
	Prompt       string
	Session      string // the session to resume; empty starts a new one
	Fork         bool   // continue a copy of Session instead
	Model        string // empty leaves the choice to the harness
	ProModel     string // the backend's stronger model, for harnesses that switch by themselves
	Effort       string
	Access       access.Level
	SystemPrompt string // added to the harness's own
	MCP          []MCPServer
	// Spent is what the session had cost before this turn, for a harness that
	// reports only running totals.
	Spent event.Tokens
}

// PromptArgument returns the prompt in a form that fits in a command line on every
// system: a long one is put in a file, which the argument names.
func (t Turn) PromptArgument() (string, error) {
	const longest = 24_000
	if len(t.Prompt) <= longest {
		return t.Prompt, nil
	}
	path := filepath.Join(t.Scratch, "prompt.md")
	return "My request is in " + path + ". Read all of it and carry it out.", os.WriteFile(path, []byte(t.Prompt), 0o600)
}

// An MCPServer is a stdio server that is offered to one turn.
type MCPServer struct {
	Name    string
	Command string
	Args    []string
	// Trusted marks a read-only server of our own: its tools are shown to the
	// model and run unasked at every access level.
	Trusted bool
}

// ErrSessionInUse is in the chain of a Driver's error when another program has
// the session open. Nothing was sent, and a fork would work.
var ErrSessionInUse = errors.New("the session is open elsewhere")

// A Driver runs turns without a terminal.
type Driver interface {
	// Drive runs one turn to its end and returns the agent's answer. It leaves no
	// process behind. A failure that it can classify is an *event.Failure. When
	// ctx ends, it stops the agent and its commands and returns ctx's cause.
	Drive(ctx context.Context, turn Turn, watcher Watcher) (answer string, err error)
}

// A Watcher is told what happens during a turn. Its methods may be called from
// any goroutine.
type Watcher interface {
	// Started is called for each process, before anything is sent to it.
	Started(process proc.ID, argv []string)
	// Log receives each line that the harness printed.
	Log(line []byte)
	// Session reports the session that the turn is in, once it can be resumed,
	// and its model if known.
	Session(id, model string)
	// Server reports that an MCP server, the turn's or the harness's own, has
	// connected or failed. Its Entry is left out.
	Server(event.Server)
	// Emit reports an event. The prompt itself is not reported. A request that the
	// harness refused by itself is a Permission event with the outcome NotRun.
	Emit(event.Event)
	// Ask blocks until a request is decided, and records both as events. Unless
	// the turn's access is Ask, it refuses at once. It fails only if ctx ends.
	Ask(ctx context.Context, request event.Request) (event.Answer, error)
}

// An Opener starts a harness's own interactive interface.
type Opener interface {
	// Open returns the command, not yet started and without its streams, that
	// shows turn.Session, or a new session, and sends turn.Prompt if there is one.
	Open(turn Turn) (*exec.Cmd, error)
}
