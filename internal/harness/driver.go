package harness

import (
	"context"
	"errors"
	"os/exec"
	"strings"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/plumbing/proc"
)

// A Launch says how to start a harness's program for one backend.
type Launch struct {
	Command    []string          // the program and its leading arguments
	Args       []string          // the backend's extra arguments
	Env        []string          // the program's whole environment
	BackendEnv map[string]string // the variables in Env that the backend set; they must override the harness's settings
	SendLogin  bool              // whether the backend's endpoint is to get the stored login
	Dir        string
	// TempDir is a private folder for files that the program needs. It is
	// removed when the program has ended, even after a crash.
	TempDir string
	// EnvMarker is an entry of Env that identifies this launch's processes: no other process has
	// it.
	EnvMarker string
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

// A Turn is one prompt to one session, with all its options. Harnesses forget their
// options between turns, so every turn includes all of them.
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
	// Title names a new session, in an interface that can be given a name.
	Title string
	// PriorUsage is the session's usage before this turn. It is needed for a harness that
	// reports only running totals.
	PriorUsage event.Tokens
	// HasFallback is true if another backend takes over at once when the turn meets a limit
	// or an outage.
	HasFallback bool
	// Version is the version of the program. If it is empty, the newest is assumed.
	Version string
}

// An MCPServer is a stdio server that is offered to one turn.
type MCPServer struct {
	Name    string
	Command string
	Args    []string
	// Trusted marks one of handoff's own read-only servers. Its tools are shown to the
	// model and run without approval at every access level.
	Trusted bool
}

// ErrSessionInUse is in the chain of a Driver's error when another program has
// the session open. Nothing was sent, and a fork would work.
var ErrSessionInUse = errors.New("the session is open elsewhere")

// A Driver runs turns without a terminal.
type Driver interface {
	// Drive runs one turn to its end and returns the agent's answer. It leaves no process
	// running. If it can classify a failure, the error's chain has an *event.Failure. When
	// ctx is done, it stops the agent and its commands and returns ctx's cause.
	Drive(ctx context.Context, turn Turn, watcher Watcher) (answer string, err error)
}

// A Watcher is told what happens during a turn. Its methods may be called from
// any goroutine.
type Watcher interface {
	// Started is called for each process, before anything is sent to it.
	Started(process proc.ID, argv []string)
	// Log receives each line that the harness printed.
	Log(line []byte)
	// Session reports the turn's session as soon as it can be resumed, with its model if
	// that is known.
	Session(id, model string)
	// Server reports that an MCP server has connected or failed. The server may come from
	// the turn or from the harness's settings. The Entry field is not set.
	Server(event.Server)
	// Emit reports an event. The prompt itself is not reported. A request that the
	// harness refused by itself is a Permission event with the outcome NotRun.
	Emit(event.Event)
	// Ask blocks until a request is decided, and records the request and the answer as
	// events. Unless the turn's access level is Ask, it refuses at once. It fails only if
	// ctx is done.
	Ask(ctx context.Context, request event.Request) (event.Answer, error)
}

// An Opener starts a harness's own interactive interface.
type Opener interface {
	// Open returns a command that shows turn.Session, or a new session, and sends
	// turn.Prompt if there is one. The caller has shortened that with FitPrompt. The command is
	// not started, and its standard streams are not set.
	Open(turn Turn) (*exec.Cmd, error)
}
