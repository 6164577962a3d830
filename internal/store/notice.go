package store

// An Occasion is something that the person is told of.
type Occasion string

// The occasions.
const (
	Ended    Occasion = "ended"    // a job has its result
	Asks     Occasion = "waiting"  // a run waits for the person
	Failover Occasion = "failover" // another backend goes on
	Landed   Occasion = "landed"
)

// Announce passes occasions of r to s.Notify, unless r is a review.
func (s *Store) Announce(r *Run, occasions ...Occasion) {
	if s.Notify != nil && r.ReviewOf == "" {
		s.Notify(r, occasions)
	}
}
