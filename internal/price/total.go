package price

import (
	"slices"

	"handoff/internal/plumbing/text"
)

// A Total says how to read the sum of several runs' costs.
type Total struct {
	// Sources are those of the known costs, sorted.
	Sources []Source `json:"cost_sources"`
	// UnknownRuns counts the runs whose cost is unknown or partial.
	UnknownRuns int `json:"cost_unknown_runs"`
	// Notional is the part of the sum that subscriptions covered.
	Notional float64 `json:"cost_notional_usd"`
}

// Total returns the Total of one cost.
func (l Label) Total(dollars float64) (t Total) {
	if l.Source == Unknown || l.Partial {
		t.UnknownRuns = 1
	}
	if l.Source != Unknown && l.Source != None {
		t.Sources = []Source{l.Source}
	}
	if l.Notional {
		t.Notional = dollars
	}
	return t
}

// Add adds u to t.
func (t *Total) Add(u Total) {
	t.Sources = append(append([]Source{}, t.Sources...), u.Sources...) // never null in JSON
	slices.Sort(t.Sources)
	t.Sources = slices.Compact(t.Sources)
	t.UnknownRuns += u.UnknownRuns
	t.Notional += u.Notional
}

// Format formats the sum, such as "$1.20 (table, partial, $0.40 notional)".
func (t Total) Format(dollars float64) string {
	if len(t.Sources) == 0 {
		if t.UnknownRuns > 0 {
			return string(Unknown)
		}
		return "-"
	}
	var notes []string
	for _, source := range t.Sources {
		notes = append(notes, string(source))
	}
	if t.UnknownRuns > 0 {
		notes = append(notes, "partial")
	}
	if t.Notional > 0 {
		notes = append(notes, text.FormatCost(t.Notional)+" notional")
	}
	return withNotes(dollars, notes)
}
