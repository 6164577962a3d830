package store

import (
	"database/sql"
	"time"

	"handoff/internal/event"
)

// A Usage is what one backend spent on one local day.
type Usage struct {
	Day     string `json:"day"`
	Backend string `json:"backend"`
	Runs    int    `json:"runs"`
	event.Tokens
}

// Usage totals the runs started since a time, newest day first. Each run holds
// only its own share of its session, so nothing is counted twice.
func (s *Store) Usage(since time.Time) ([]Usage, error) {
	return collect(s, s.db, func(rows *sql.Rows) (Usage, error) {
		var u Usage
		err := rows.Scan(&u.Day, &u.Backend, &u.Runs, &u.Input, &u.Output, &u.CacheRead, &u.CacheWrite, &u.Reasoning, &u.Turns, &u.Cost)
		return u, err
	}, `SELECT substr(run ->> 'started_at', 1, 10) AS day, backend, count(*),
			sum(run ->> '$.usage.input_tokens'), sum(run ->> '$.usage.output_tokens'),
			sum(run ->> '$.usage.cache_read_input_tokens'), sum(run ->> '$.usage.cache_creation_input_tokens'),
			sum(run ->> '$.usage.reasoning_output_tokens'), sum(run ->> '$.usage.turns'), total(run ->> '$.usage.cost_usd')
		FROM runs WHERE started_ms >= ? GROUP BY day, backend ORDER BY day DESC, backend`, since.UnixMilli())
}
