package store

import (
	"slices"
	"time"

	"handoff/internal/access"
	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/plumbing/proc"
	"handoff/internal/price"
	"handoff/internal/workspace"
)

// A Status is where a run stands.
type Status string

// The statuses. A run that has one of the first three has not ended.
const (
	Queued      Status = "queued"  // behind its dependencies, its task's earlier runs, or max_parallel
	Running     Status = "running" // its agent, check, review or landing is at work
	Waiting     Status = "waiting" // for the person, or for a quota to return
	Success     Status = "success"
	Error       Status = "error"
	Interrupted Status = "interrupted"
)

// Statuses lists every status.
var Statuses = []Status{Queued, Running, Waiting, Success, Error, Interrupted}

// A Takeover is how far a switch has come.
type Takeover string

// The states of a takeover, in order.
const (
	Created   Takeover = "created"   // the checkpoint exists
	Verifying Takeover = "verifying" // the target has been sent the brief
	Active    Takeover = "active"    // the target has answered
	Failed    Takeover = "failed"
)

// A Run is one prompt sent to one backend. Its JSON is both stored and printed
// by --json, so fields may be added but never renamed.
type Run struct {
	ID      string `json:"id"`
	Task    string `json:"task"` // the id of the task's first run
	Number  int    `json:"number"`
	UUID    string `json:"uuid"`
	Title   string `json:"title"`
	Backend string `json:"backend"`
	Harness string `json:"harness"`
	Options
	SessionID string `json:"session_id"`
	Cwd       string `json:"cwd"`
	Worktree  string `json:"worktree,omitempty"`
	Branch    string `json:"branch,omitempty"` // the worktree's
	Parent    string `json:"parent,omitempty"` // the run whose agent dispatched this one
	Beside    string `json:"beside,omitempty"` // the run after which the person asked for this side task

	// These are set in a run on another machine, where its id is HostRun. HostSeenAt is when
	// the host was last heard, and HostError says why it cannot be reached now.
	Host       string    `json:"host,omitempty"`
	HostRun    string    `json:"host_run,omitempty"`
	HostSeenAt time.Time `json:"host_seen_at,omitzero"`
	HostError  string    `json:"host_error,omitempty"`

	// These are set in a task's first run. After lists the tasks that it builds on, and
	// Rivals all those that got the same prompt, itself included.
	After    []string `json:"after,omitempty"`
	Rivals   []string `json:"rivals,omitempty"`
	ReviewOf string   `json:"review_of,omitempty"` // the task that this run reviews

	PromptPath string `json:"prompt_path"`
	ResultPath string `json:"result_path"`
	LogPath    string `json:"log_path"`

	StartedAt time.Time       `json:"started_at"`
	EndedAt   *time.Time      `json:"ended_at"`
	Status    Status          `json:"status"`
	ErrorKind event.ErrorKind `json:"error_kind"`
	Error     string          `json:"error,omitempty"`
	NextStep  string          `json:"next_step,omitempty"` // after a failure, as the result file gives it
	Usage     event.Tokens    `json:"usage"`
	price.Label

	Check     CheckResult        `json:"check,omitempty"`
	Review    Verdict            `json:"review,omitempty"`
	ReviewRun string             `json:"review_run,omitempty"` // the run that gave that verdict
	Landed    *workspace.Landing `json:"landed,omitempty"`     // by --land

	ChangedFiles []string `json:"changed_files"`
	// Unattributed lists files that changed while another run wrote in the same
	// folder, and that neither run's events account for.
	Unattributed []string `json:"unattributed_files,omitempty"`
	Denied       []string `json:"denied"`
	// IgnoredFiles lists the ignored paths that the agent wrote in a worktree.
	IgnoredFiles []string `json:"ignored_files,omitempty"`
	// Warnings tells of work that is not on the task's branch, and where it is.
	Warnings []string `json:"warnings,omitempty"`

	Servers []event.Server `json:"mcp_servers,omitempty"` // the user's, as the session got them

	Pending      *Pending  `json:"pending,omitempty"`
	WaitingUntil time.Time `json:"waiting_until,omitzero"`
	WaitingFor   []string  `json:"waiting_for,omitempty"` // the dependencies that have not ended

	// One job may take several attempts. Lead names the first of them in the
	// later ones, and ContinuedBy names the next.
	Lead        string `json:"lead,omitempty"`
	ContinuedBy string `json:"continued_by,omitempty"`

	Checkpoint string   `json:"checkpoint,omitempty"` // what the run was briefed from
	Takeover   Takeover `json:"takeover,omitempty"`

	// Actions is what the person did with the task's worktree after this run, oldest first.
	Actions []Action `json:"actions,omitempty"`

	State State `json:"-"`
}

// Options are the choices that a follow-up on the same backend keeps.
type Options struct {
	Model   string          `json:"model"`
	Pro     bool            `json:"pro,omitempty"`
	Effort  string          `json:"effort,omitempty"`
	Account string          `json:"account,omitempty"` // empty if the harness has none
	Access  access.Level    `json:"access"`
	Mode    checkpoint.Mode `json:"mode,omitempty"` // of the switch that brought the task to the backend
}

// Pending is a request that waits for the person.
type Pending struct {
	ID string `json:"id"`
	event.Request
}

// State is what handoff stores about a run for its own use.
type State struct {
	Supervisor proc.ID `json:"supervisor,omitzero"`
	Agent      proc.ID `json:"agent,omitzero"`
	// Began is when the agent was started; zero if it never was.
	Began time.Time `json:"began,omitzero"`
	// Spent is what the session had cost before this run.
	Spent event.Tokens `json:"spent,omitzero"`
	// Pricing is how the backend was priced when the agent was started.
	Pricing price.Terms `json:"pricing,omitzero"`
	// HarnessCost is the harness's own figure for the run. It is nil if that is in Usage.
	HarnessCost *float64 `json:"harness_cost,omitempty"`
	// AnswerBytes is the length of the agent's answer, which starts the result file.
	AnswerBytes int `json:"answer_bytes,omitempty"`

	Before workspace.Snapshot `json:"before,omitzero"`
	After  workspace.Snapshot `json:"after,omitzero"`

	// Worktree is set in the run that made it.
	Worktree *workspace.Worktree `json:"worktree,omitempty"`
	// NewSession keeps the run out of the session that its task has on its backend.
	NewSession bool `json:"new_session,omitempty"`
	// Attended means that a person watches the run, and is asked its questions at any access.
	Attended bool `json:"attended,omitempty"`
	// CallerSessions holds, by harness, the sessions of the agents from which the run was dispatched.
	CallerSessions map[string]string `json:"caller_sessions,omitempty"`
	// Opened means that the run only opened the harness's own interface, with `switch --open`.
	Opened bool `json:"opened,omitempty"`
	// OwnAccess marks a review that began its task with an access that the person named.
	OwnAccess bool `json:"own_access,omitempty"`
	// MessageID is the id that a front end gave the message that started the run.
	MessageID string `json:"message_id,omitempty"`
	// ForkOf is the run whose session the task's first run copies.
	ForkOf string `json:"fork_of,omitempty"`
	// Stopped means that the run was ended by a restart or a crash, its own or that of a run
	// that it waited for, and not by the person or by a fault in the work.
	Stopped bool `json:"stopped,omitempty"`
	// RetryOf is the last attempt of the job that this run restarts.
	RetryOf string `json:"retry_of,omitempty"`
	// Resends lists the runs that never began, and whose prompts this one's includes.
	Resends []string `json:"resends,omitempty"`
	// Origin is the session, begun outside handoff, that the run took over.
	Origin Origin `json:"origin,omitzero"`
	// EarlierOrigins passed the work on to Origin with no run between them, oldest first.
	EarlierOrigins []Origin `json:"earlier_origins,omitempty"`
	// Import is set if the run stands for work from another machine.
	Import *Import `json:"import,omitempty"`
	// Remote is set in a run that works on a host. SentBy is set in that host's own run: it is
	// the UUID of the run that sent it.
	Remote Remote `json:"remote,omitzero"`
	SentBy string `json:"sent_by,omitempty"`
}

// An Origin is a session that was begun outside handoff.
type Origin struct {
	Harness string `json:"harness"`
	Session string `json:"session_id"`
	Backend string `json:"backend"` // empty if no backend has its harness
	Model   string `json:"model"`
	Account string `json:"account,omitempty"` // empty if unknown
	// ReadAt is when it was checkpointed. It may have gone on since.
	ReadAt time.Time `json:"read_at"`
}

// Origins returns the sessions that the run took over, oldest first.
func (r *Run) Origins() []Origin {
	if r.State.Origin == (Origin{}) {
		return nil
	}
	return append(slices.Clip(r.State.EarlierOrigins), r.State.Origin)
}

// Ended reports whether the run is over.
func (r *Run) Ended() bool { return r.EndedAt != nil }

// First returns the id of the first attempt of the run's job.
func (r *Run) First() string {
	if r.Lead != "" {
		return r.Lead
	}
	return r.ID
}

// Spent returns what the run's session has cost, the run included. The cost is the
// harness's own figure, because it is subtracted from the harness's running total.
func (r *Run) Spent() event.Tokens {
	spent := r.State.Spent
	spent.Add(r.Usage)
	if r.State.HarnessCost != nil {
		spent.Cost = r.State.Spent.Cost + *r.State.HarnessCost
	}
	return spent
}
