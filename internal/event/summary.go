package event

// A Summary is what the log of a run by handoff-cli tells about that run.
type Summary struct {
	Harness, Session, Model string
	// Spent is what the session had cost before the run. It is given to a reader,
	// so that Usage holds only the run's share of a running total.
	Spent, Usage Tokens
	Error        string // the harness's own words for a failure
}

// A Summarizer adds one record of such a log to s, if its harness printed it.
type Summarizer func(record []byte, s *Summary)
