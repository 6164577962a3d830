// Package reminder decides when to tell a model that its session has been compacted
// automatically. It does no I/O: package hook passes in what a harness reports about a
// session, and stores the State.
package reminder

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"handoff/internal/event"
)

// maxSeen is how many compactions are remembered, in order to detect repeated reports.
const maxSeen = 64

// A State is the reminder state of one session. The zero value is a new session.
type State struct {
	Fork bool `json:"fork,omitzero"` // the session is a fork, so its compactions do not count
	// PendingTrigger is the trigger of a compaction that has started but is not known to have
	// succeeded.
	PendingTrigger event.Trigger `json:"begun,omitzero"`
	Seen           []string      `json:"seen,omitempty"` // digests of the names of the latest compactions
	Count          int           `json:"count"`          // how many automatic compactions succeeded
	RemindedCount  int           `json:"told"`           // the Count in the last reminder

	ReplyStatus ReplyStatus `json:"verdict,omitzero"` // whether the reply to the last reminder included it
	Retrying    bool        `json:"steered,omitzero"` // the model was asked again, and has not replied yet
}

// A ReplyStatus says whether the model's reply repeated the reminder to the user.
type ReplyStatus string

// The reply statuses.
const (
	Waiting  ReplyStatus = "awaited"
	Repeated ReplyStatus = "passed"
	Missed   ReplyStatus = "missed"
	Unknown  ReplyStatus = "unknown" // the harness did not show the reply
)

// Valid reports whether the counts in s are consistent.
func (s *State) Valid() bool { return 0 <= s.RemindedCount && s.RemindedCount <= s.Count }

// Compacting records that a compaction started. It may still fail, so it is not counted
// yet.
func (s *State) Compacting(trigger event.Trigger) {
	s.PendingTrigger = ""
	if trigger == event.Auto && !s.Fork {
		s.PendingTrigger = trigger
	}
}

// Compacted records that a compaction succeeded. A compaction with a name is counted if it
// is automatic and was not seen before. One without a name is counted if it is the first
// report that a started automatic compaction has finished.
func (s *State) Compacted(trigger event.Trigger, name string) {
	pending := s.PendingTrigger
	s.PendingTrigger = ""
	digest := fmt.Sprintf("%.6x", sha256.Sum256([]byte(name)))
	switch {
	case s.Fork:
	case name == "" && pending == event.Auto && (trigger == "" || trigger == event.Auto):
		s.Count++
	case name != "" && trigger == event.Auto && !slices.Contains(s.Seen, digest):
		s.Count++
		s.Seen = append(slices.Clone(s.Seen[max(len(s.Seen)-maxSeen+1, 0):]), digest)
	}
}

// TakeReminder reports whether a reminder is due. If so, it records the reminder as sent.
func (s *State) TakeReminder() bool {
	if s.RemindedCount == s.Count {
		return false
	}
	s.RemindedCount, s.ReplyStatus = s.Count, Waiting
	return true
}

// Replied checks the reply that ends a turn. reply is nil if it is unknown. The result
// says whether to ask the model again, which happens at most once per turn.
func (s *State) Replied(reply *string, mayRetry bool) (retry bool) {
	wasRetry := s.Retrying
	s.PendingTrigger, s.Retrying = "", false // a compaction that has not finished by now has failed
	switch {
	case s.ReplyStatus != Waiting && !wasRetry:
	case reply == nil:
		s.ReplyStatus = Unknown
	case containsReminder(*reply, s.RemindedCount):
		s.ReplyStatus = Repeated
	default:
		s.ReplyStatus, s.Retrying = Missed, mayRetry && !wasRetry
	}
	return s.Retrying
}
