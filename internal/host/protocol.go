// Package host is the connection to another machine's handoff.
//
// A command such as ssh starts `handoff serve host` there. That prints a greeting, and then
// answers JSON-RPC requests on its standard input and output, one message to a line. Code
// travels as an export, in Data notifications before the request or the answer that it belongs to.
//
// The machine that dispatches is the sender. It trusts nothing that a host says.
package host

import (
	"encoding/json"
	"time"

	"handoff/internal/access"
	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/store"
)

// Protocol is the version of the protocol. Both sides must have the same.
const Protocol = 1

// GreetingPrefix begins the line that holds a Greeting.
const GreetingPrefix = "handoff-host "

// A Greeting is the first thing that a host says. Its form is the same in every version.
type Greeting struct {
	Protocol int    `json:"protocol"`
	Version  string `json:"version"`
}

// The requests, each with its parameters and its result.
const (
	Diagnose    = "diagnose" // the findings of doctor on git and the backends
	Validate    = "validate" // Job; Validated
	Offer       = "offer"    // Task; Offered
	SetBranch   = "branch"   // Task, after an export of the branch's commit
	Start       = "start"    // Job, after an export of the work; Started
	Watch       = "watch"    // Cursor; Ending, after Changed notifications
	Decide      = "decide"   // Decision
	Cancel      = "cancel"   // RunRef
	Fetch       = "fetch"    // Wanted; warnings, after an export of the work
	Received    = "received" // RunRef, once the sender has the work
	CheckCommit = "check"    // Check, after an export of the commit; the failure, or null
)

// The notifications.
const (
	Data    = "data"    // a Piece
	Changed = "changed" // an Update
	Alive   = "alive"   // from the host, at each Heartbeat
)

// Heartbeat is how often a host says that it is there.
const Heartbeat = 4 * time.Second

// The JSON-RPC error codes of this protocol.
const (
	RefusedCode = 2
	StoppedCode = 3 // the host's end of the connection was stopped, which its runs survive
)

// Encode returns parameters or a result as they are sent. This is the encoding of the
// database, in which a nil list differs from an empty one.
func Encode(v any) jsonrpc.Raw {
	data, _ := json.Marshal(v) // the protocol's types can all be encoded
	return data
}

// A Piece is a part of an export.
type Piece struct {
	Bytes []byte `json:"bytes"`
}

// A Task names the host's copy of a task, which need not exist yet.
type Task struct {
	Repository string `json:"repository"` // a commit that all clones share
	Key        string `json:"key"`        // the UUID of the task's first run
	// SentBy is the UUID of the run that sends a job. The host starts one job for it.
	SentBy string `json:"sent_by"`
}

// A Job is what a host is asked to do. It holds no credential.
type Job struct {
	Task    Task   `json:"task"`
	Title   string `json:"title"`
	Backend string `json:"backend"` // empty for the host's default
	// Options has only those that were asked for. The others are the host's.
	Options   store.Options `json:"options"`
	MaxAccess access.Level  `json:"max_access"`
	Attended  bool          `json:"attended"`
	Policy    store.Policy  `json:"policy"`

	// These are as in a store.Job.
	Prompt     string            `json:"prompt"`
	Request    string            `json:"request"`
	Typed      string            `json:"typed"`
	Attachment string            `json:"attachment"`
	Feedback   *store.Feedback   `json:"feedback,omitempty"`
	Omit       []checkpoint.Part `json:"omit,omitempty"`
	Budget     int               `json:"budget"`

	// IsSwitch has the agent briefed on the export's history, with Note.
	IsSwitch bool   `json:"is_switch"`
	Note     string `json:"note"`
}

// Validated is how a host would carry out a job.
type Validated struct {
	Backend  string   `json:"backend"`
	Harness  string   `json:"harness"`
	Backends []string `json:"backends"` // with its fallbacks
}

// Offered is what a host already has of a task.
type Offered struct {
	Have    []string `json:"have"` // commits
	HasTask bool     `json:"has_task"`
	Started Started  `json:"started"` // set if it has had this very job
}

// Started is the first run of a job on a host.
type Started struct {
	Run      string   `json:"run"`
	Worktree string   `json:"worktree"`
	Warnings []string `json:"warnings"`
}

// A RunRef names one of a host's runs.
type RunRef struct {
	Run string `json:"run"`
}

// A Cursor says how much of a job the sender has.
type Cursor struct {
	Progress int    `json:"progress"` // lines of the job's progress
	Run      string `json:"run"`      // the attempt that the sender has come to
	Events   int    `json:"events"`   // lines of that attempt's events
}

// An Update is what has happened in the attempt that the sender has come to.
type Update struct {
	Events   []string `json:"events,omitempty"`
	Progress []string `json:"progress,omitempty"`
	// ZoneOffset is that of the times in Progress, in seconds east of UTC.
	ZoneOffset int `json:"zone_offset"`

	// Run is set if it has changed. One that has ended comes after all of its events.
	Run   *store.Run `json:"run,omitempty"`
	Began bool       `json:"began"` // whether its agent was started
	// Next is the attempt that goes on from Run, and that later updates are about.
	Next       *store.Run `json:"next,omitempty"`
	NextPrompt string     `json:"next_prompt,omitempty"`
}

// An Ending is how a job ended.
type Ending struct {
	Status  store.Status  `json:"status"`
	Answer  string        `json:"answer"`
	Failure event.Failure `json:"failure"`
	// Stopped is as in a store.State, and Feedback is what the agent has yet to be told.
	Stopped  bool   `json:"stopped"`
	Feedback string `json:"feedback"`
}

// A Decision answers the request that a run waits on.
type Decision struct {
	Run     string       `json:"run"`
	Request string       `json:"request"`
	Answer  event.Answer `json:"answer"`
}

// Wanted asks for the work of a run's task.
type Wanted struct {
	Run  string   `json:"run"`
	Have []string `json:"have"` // commits
	// InProgress asks for the files as they are, while the agent works on.
	InProgress bool `json:"in_progress"`
}

// A Check is to run on a commit, in the worktree of a task.
type Check struct {
	Task    Task          `json:"task"`
	Command string        `json:"command"`
	Timeout time.Duration `json:"timeout"`
}
