// Package reminder holds the rules for telling a model that its session has been
// compacted automatically. It is pure: package hook feeds it what a harness
// reports about a session, and stores the State.
package reminder

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"handoff/internal/event"
)

// maxSeen is how many compactions are remembered, so as to know a replay.
const maxSeen = 64

// A State is all that is known of one session. The zero State is a new session's.
type State struct {
	Fork bool `json:"fork,omitzero"` // its compactions do not count
	// Begun is the trigger of a compaction that has not been seen to succeed.
	Begun event.Trigger `json:"begun,omitzero"`
	Seen  []string      `json:"seen,omitempty"` // digests of the latest that had names
	Count int           `json:"count"`          // the automatic ones that succeeded
	Told  int           `json:"told"`           // the Count that the model was last told

	Verdict Verdict `json:"verdict,omitzero"` // on the reply to that
	Steered bool    `json:"steered,omitzero"` // the model was asked again, and has yet to reply
}

// A Verdict says whether a reply passed the reminder on to the user.
type Verdict string

// The verdicts.
const (
	Awaited Verdict = "awaited"
	Passed  Verdict = "passed"
	Missed  Verdict = "missed"
	Unknown Verdict = "unknown" // the harness did not show the reply
)

// Valid reports whether the rules could have led to s.
func (s *State) Valid() bool { return 0 <= s.Told && s.Told <= s.Count }

// Compacting notes that a compaction began. It may yet fail, so nothing is counted.
func (s *State) Compacting(trigger event.Trigger) {
	s.Begun = ""
	if trigger == event.Auto && !s.Fork {
		s.Begun = trigger
	}
}

// Compacted notes that a compaction succeeded. One with a name counts if it is
// automatic and new. One without counts if it is the first news of an automatic
// one that had begun.
func (s *State) Compacted(trigger event.Trigger, name string) {
	begun := s.Begun
	s.Begun = ""
	digest := fmt.Sprintf("%.6x", sha256.Sum256([]byte(name)))
	switch {
	case s.Fork:
	case name == "" && begun == event.Auto && (trigger == "" || trigger == event.Auto):
		s.Count++
	case name != "" && trigger == event.Auto && !slices.Contains(s.Seen, digest):
		s.Count++
		s.Seen = append(slices.Clone(s.Seen[max(len(s.Seen)-maxSeen+1, 0):]), digest)
	}
}

// Tell reports whether the model is owed a reminder, and takes it to be given.
func (s *State) Tell() bool {
	if s.Told == s.Count {
		return false
	}
	s.Told, s.Verdict = s.Count, Awaited
	return true
}

// Replied judges the reply that ends a turn, which is nil if it is not known. It
// reports whether to ask once more, which it never does twice in a turn.
func (s *State) Replied(reply *string, maySteer bool) (steer bool) {
	steered := s.Steered
	s.Begun, s.Steered = "", false // what had begun has failed
	switch {
	case s.Verdict != Awaited && !steered:
	case reply == nil:
		s.Verdict = Unknown
	case carries(*reply, s.Told):
		s.Verdict = Passed
	default:
		s.Verdict, s.Steered = Missed, maySteer && !steered
	}
	return s.Steered
}
