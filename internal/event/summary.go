package event

// A Summary describes a run by handoff-cli, as read from its log.
type Summary struct {
	Harness, Session, Model string
	// Spent is what the session had cost before the run. The caller sets it, so
	// that Usage holds only this run's share when the log has a running total.
	Spent, Usage Tokens
	Error        string // the harness's own message for a failure
}

// A Summarizer adds one record of a handoff-cli log to s. It ignores the records of
// other harnesses.
type Summarizer func(record []byte, s *Summary)
