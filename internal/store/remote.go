package store

import "time"

// Remote is how far a job on a host has come. Each attempt has it from the one before.
type Remote struct {
	// Sender is the run here that sends the job. It is stored before anything is sent, so from
	// then on the host may be at work. Its UUID lets the host recognise a repeated request.
	Sender string `json:"sender,omitempty"`
	// Tip is the commit that the host was sent, and Branch that of the user's branch, if it was sent too.
	Tip    string `json:"tip,omitempty"`
	Branch string `json:"branch,omitempty"`
	// Lead is the host's id for the job's first attempt, and Worktree its folder there.
	Lead     string `json:"lead,omitempty"`
	Worktree string `json:"worktree,omitempty"`
	// OwnLines is how many lines of the sender's progress are not copies of the host's.
	OwnLines int `json:"own_lines,omitempty"`
	// EndedAt is when the run ended there, which may be long before that is known here.
	EndedAt time.Time `json:"ended_at,omitzero"`
	// RestartedAt is when the job last got a new supervisor here.
	RestartedAt time.Time `json:"restarted_at,omitzero"`
	// Returned is the host's last commit, once the work has come back.
	Returned string `json:"returned,omitempty"`
}

// Reconnecting is the HostError of a run whose supervisor has just been restarted.
const Reconnecting = "reconnecting"

// hostSilence is how long a host that is connected may go unheard.
const hostSilence = 15 * time.Second

// IsSent reports whether a host may have the run's job.
func (r *Run) IsSent() bool { return r.State.Remote.Sender != "" }

// IsOnHost reports whether a host may have the run's job, and its work has not come back.
func (r *Run) IsOnHost() bool { return !r.Ended() && r.IsSent() && r.State.Remote.Returned == "" }

// BackendAtHost names the run's backend, as in "codex@dev" if it is a host's.
func (r *Run) BackendAtHost() string {
	if r.Host == "" {
		return r.Backend
	}
	return r.Backend + "@" + r.Host
}

// HostIsAway reports whether the run may have gone on since HostSeenAt.
func (r *Run) HostIsAway() bool {
	return !r.Ended() && r.HostError != "" || r.IsOnHost() && time.Since(r.HostSeenAt) > hostSilence
}

// Host returns the host on which the task worked last, or "" for this machine.
func (t Task) Host() string {
	if r := t.Newest(func(r *Run) bool { return !r.Withdrawn() }); r != nil {
		return r.Host
	}
	return ""
}
