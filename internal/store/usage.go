package store

import (
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"handoff/internal/event"
	"handoff/internal/price"
)

// A Usage is what one backend spent on one local day.
type Usage struct {
	Day     string `json:"day"`
	Backend string `json:"backend"`
	Runs    int    `json:"runs"`
	event.Tokens
	price.Total
}

// Usage totals the runs started since a time, newest day first. Each run holds
// only its own share of its session, so nothing is counted twice.
func (s *Store) Usage(since time.Time) ([]Usage, error) {
	return collect(s, s.db, func(rows *sql.Rows) (Usage, error) {
		var u Usage
		var sources []byte
		err := rows.Scan(&u.Day, &u.Backend, &u.Runs, &u.Input, &u.Output, &u.CacheRead, &u.CacheWrite, &u.HourCacheWrite,
			&u.Reasoning, &u.Turns, &u.Cost, &sources, &u.UnknownRuns, &u.Notional)
		if err != nil {
			return u, err
		}
		err = json.Unmarshal(sources, &u.Sources)
		slices.Sort(u.Sources)
		return u, err
	}, `SELECT substr(run ->> 'started_at', 1, 10) AS day, backend, count(*),
			sum(run ->> '$.usage.input_tokens'), sum(run ->> '$.usage.output_tokens'),
			sum(run ->> '$.usage.cache_read_input_tokens'), sum(run ->> '$.usage.cache_creation_input_tokens'),
			coalesce(sum(run ->> '$.usage.cache_creation_1h_input_tokens'), 0),
			sum(run ->> '$.usage.reasoning_output_tokens'), sum(run ->> '$.usage.turns'), total(run ->> '$.usage.cost_usd'),
			json_group_array(DISTINCT source) FILTER (WHERE source NOT IN ('unknown', 'none')),
			count(*) FILTER (WHERE source = 'unknown' OR run ->> 'cost_partial'),
			total(run ->> '$.usage.cost_usd') FILTER (WHERE run ->> 'cost_notional')
		FROM (SELECT run, backend, `+costSource+` AS source FROM runs WHERE started_ms >= ?)
		GROUP BY day, backend ORDER BY day DESC, backend`, since.UnixMilli())
}

// costSource is labelCost in SQL.
const costSource = `coalesce(run ->> 'cost_source',
	CASE WHEN run ->> 'ended_at' IS NULL THEN NULL WHEN run ->> '$.usage.cost_usd' > 0 THEN 'harness' ELSE 'unknown' END)`

// labelCost names the source of the cost in an ended run that was stored without one. Such
// a run has the harness's figure, or none.
func (r *Run) labelCost() {
	if r.Source != "" || !r.Ended() {
		return
	}
	r.Source = price.Unknown
	if r.Usage.Cost > 0 {
		r.Source = price.Harness
	}
}
