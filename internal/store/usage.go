package store

import (
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"handoff/internal/event"
	"handoff/internal/price"
)

// A UsageGroup names what a Usage is the total of. A field that it is not totalled by is empty.
type UsageGroup struct {
	Day     string `json:"day"` // in local time
	Backend string `json:"backend"`
	Model   string `json:"model,omitempty"`
	Project string `json:"project,omitempty"`
	Task    string `json:"task,omitempty"`
}

// A Usage is what a group of runs or sessions spent.
type Usage struct {
	UsageGroup
	Runs int `json:"runs"`
	event.Tokens
	price.Total
}

// Add adds the amounts of other to u.
func (u *Usage) Add(other Usage) {
	u.Runs += other.Runs
	u.Tokens.Add(other.Tokens)
	u.Total.Add(other.Total)
}

// Usage totals the runs started since a time by day, backend, model and folder, which is
// given as the Project, and if asked by task. The newest day comes first. Each run holds only
// its own share of its session, so nothing is counted twice.
func (s *Store) Usage(since time.Time, byTask bool) ([]Usage, error) {
	return collect(s, s.db, func(rows *sql.Rows) (Usage, error) {
		var u Usage
		var sources []byte
		err := rows.Scan(&u.Day, &u.Backend, &u.Model, &u.Project, &u.Task, &u.Runs, &u.Input, &u.Output, &u.CacheRead, &u.CacheWrite, &u.HourCacheWrite,
			&u.Reasoning, &u.Turns, &u.Cost, &sources, &u.UnknownRuns, &u.Notional)
		if err != nil {
			return u, err
		}
		err = json.Unmarshal(sources, &u.Sources)
		slices.Sort(u.Sources)
		return u, err
	}, `SELECT substr(run ->> 'started_at', 1, 10) AS day, backend, coalesce(run ->> 'model', '') AS model, cwd, task, count(*),
			sum(run ->> '$.usage.input_tokens'), sum(run ->> '$.usage.output_tokens'),
			sum(run ->> '$.usage.cache_read_input_tokens'), sum(run ->> '$.usage.cache_creation_input_tokens'),
			coalesce(sum(run ->> '$.usage.cache_creation_1h_input_tokens'), 0),
			sum(run ->> '$.usage.reasoning_output_tokens'), sum(run ->> '$.usage.turns'), total(run ->> '$.usage.cost_usd'),
			json_group_array(DISTINCT source) FILTER (WHERE source NOT IN ('unknown', 'none')),
			count(*) FILTER (WHERE source = 'unknown' OR run ->> 'cost_partial'),
			total(run ->> '$.usage.cost_usd') FILTER (WHERE run ->> 'cost_notional')
		FROM (SELECT run, backend, cwd, iif(?, task, '') AS task, `+costSource+` AS source FROM runs WHERE started_ms >= ?)
		GROUP BY day, backend, model, cwd, task ORDER BY day DESC, backend`, byTask, since.UnixMilli())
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
