package store

import (
	"database/sql"
	"encoding/json"
	"strings"
	"time"

	"handoff/internal/checkpoint"
)

// A Job is all that is needed to start a run and the attempts that may follow it.
type Job struct {
	// Run is the first attempt as it was dispatched, with its folder and options.
	Run   *Run  `json:"run"`
	State State `json:"state"` // Run's, which its own JSON leaves out

	Prompt  string `json:"prompt"`          // what the current attempt's agent is sent
	Request string `json:"request"`         // the first attempt's prompt, without its brief
	Typed   string `json:"typed,omitempty"` // the words of the request that the person wrote
	// Attachment is the chat that the person attached to those words. It is already redacted.
	Attachment string `json:"attachment,omitempty"`

	// Omit and Budget apply to every brief that the job needs.
	Omit   []checkpoint.Part `json:"omit,omitempty"`
	Budget int               `json:"budget,omitempty"`

	Policy Policy     `json:"policy"`
	Retry  RetryState `json:"retry"`

	// Answer is the agent's, while its work is being checked, reviewed or landed. Feedback
	// is why the work was rejected, until the agent has answered again.
	Answer   *string   `json:"answer,omitempty"`
	Feedback *Feedback `json:"feedback,omitempty"`

	// EditorServers go to every attempt. They are never stored: Scrubbed leaves them out.
	EditorServers []EditorServer `json:"editor_servers,omitempty"`
}

// Feedback is what an agent is told of a failure that it can mend.
type Feedback struct {
	Text string `json:"text"`
	// MergeFirst is set if the work did not land. The branch is then merged into the
	// worktree, and Text is only the reason.
	MergeFirst bool     `json:"merge_first,omitempty"`
	Conflicts  []string `json:"conflicts,omitempty"`
	Onto       string   `json:"onto,omitempty"` // the branch, if it is not the task's own
}

// WithRequest returns a later attempt's prompt. The request is repeated because a brief may
// shorten it, and a session that failed at once may not hold it.
func (j Job) WithRequest(prompt string) string {
	if strings.TrimSpace(j.Request) == "" {
		return prompt
	}
	return prompt + "\n\nThe request was:\n\n" + j.Request
}

// An EditorServer is a stdio MCP server that an editor gave its session. Its arguments
// and environment may hold credentials.
type EditorServer struct {
	Name    string            `json:"name"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

// A Policy is what the user asked to have done when an attempt ends.
type Policy struct {
	Timeout time.Duration `json:"timeout,omitempty"` // for each agent, from its start
	// Fallback names the backends that take over when one is spent or unreachable.
	// Nil stands for the backend's own list.
	Fallback     []string      `json:"fallback"`
	WaitForReset bool          `json:"wait_for_reset,omitempty"`
	Check        string        `json:"check,omitempty"` // a shell line that must pass when the agent has ended
	CheckTimeout time.Duration `json:"check_timeout,omitempty"`
	Attempts     int           `json:"attempts"`            // how often each of the first backend and Escalate may have its work rejected
	Escalate     string        `json:"escalate,omitempty"`  // the backend that tries next
	Setup        string        `json:"setup,omitempty"`     // a shell line that is run once before the agent
	Review       string        `json:"review,omitempty"`    // the backend that must approve the work
	Reviewers    []string      `json:"reviewers,omitempty"` // that backend, and its usable fallbacks
	Land         bool          `json:"land,omitempty"`      // whether the work lands when it has passed
	// These are set if the command was asked for, even as empty, and is not a project's default.
	CheckGiven bool `json:"check_given,omitempty"`
	SetupGiven bool `json:"setup_given,omitempty"`
}

// RetryState is how much of its policy a job has used.
type RetryState struct {
	Backends     []string  `json:"backends"`            // those that may do the work, in order
	NotBefore    time.Time `json:"not_before,omitzero"` // when the current attempt may start
	FailedChecks int       `json:"failed_checks"`       // and reviews and landings, since the start or since escalating
	Escalated    bool      `json:"escalated,omitempty"`
	Waits        int       `json:"waits"` // for a quota to reset
	// Unavailable holds the backends that had a transient failure, and when to try each again.
	Unavailable map[string]time.Time `json:"unavailable,omitempty"`
	// OutOfCredit lists the backends that are never retried.
	OutOfCredit []string `json:"out_of_credit,omitempty"`
}

// Scrubbed returns a copy of the job whose texts have been passed through scrub,
// and that has no editor's servers.
func (j Job) Scrubbed(scrub func(string) string) Job {
	j.Run, j.EditorServers = new(*j.Run), nil
	for _, field := range []*string{&j.Run.Title, &j.Prompt, &j.Request, &j.Typed, &j.Policy.Check, &j.Policy.Setup} {
		*field = scrub(*field)
	}
	if j.Feedback != nil { // Answer never has a secret
		j.Feedback = new(*j.Feedback)
		j.Feedback.Text = scrub(j.Feedback.Text)
	}
	return j
}

// SaveJob stores a job under the id of its first run. The job must be Scrubbed of credentials.
func (s *Store) SaveJob(job Job) error {
	return s.write(func(tx *sql.Tx) error { return saveJob(tx, job) })
}

func saveJob(tx *sql.Tx, job Job) error {
	data, err := json.Marshal(job)
	if err != nil {
		return err
	}
	_, err = tx.Exec(`INSERT OR REPLACE INTO jobs VALUES (?, ?, ?)`, job.Run.ID, time.Now().UnixMilli(), string(data))
	return err
}

// Job returns the job that r is an attempt of, or nil if the release that made r
// did not store jobs.
func (s *Store) Job(r *Run) (*Job, error) {
	rows, err := collect(s, s.db, scanOne[[]byte], `SELECT job FROM jobs WHERE id = ?`, r.First())
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	job := new(Job)
	if err := json.Unmarshal(rows[0], job); err != nil {
		return nil, s.damaged(err)
	}
	return job, nil
}

// DeleteUnstartedJobs removes the jobs stored before t whose supervisor died before
// it stored a run.
func (s *Store) DeleteUnstartedJobs(t time.Time) error {
	_, err := s.db.Exec(`DELETE FROM jobs WHERE stored_ms < ? AND id NOT IN (SELECT id FROM runs)`, t.UnixMilli())
	return s.explain(err)
}
