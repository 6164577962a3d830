// Package price works out what a run cost.
//
// Each model that a run used is priced from the first source that knows it: the
// backend's own price, the price table, then the harness's figure. If none does, the
// cost is unknown. No other model's price is used in its place.
package price

import (
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/text"
)

// Rates are prices in dollars per million tokens.
type Rates struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
}

func (r Rates) cost(t event.Tokens) float64 {
	return (float64(t.Input)*r.Input + float64(t.Output)*r.Output +
		float64(t.CacheRead)*r.CacheRead + float64(t.CacheWrite)*r.CacheWrite) / 1e6
}

// A Source is where a cost comes from. It is empty for a run that has not ended.
type Source string

// The sources.
const (
	Backend Source = "backend" // the backend's price in the config
	Table   Source = "table"   // the built-in price table
	Harness Source = "harness" // the harness's own figure
	Unknown Source = "unknown"
	None    Source = "none" // the model never answered, so there is nothing to price
)

// A Label says how to read a run's cost.
type Label struct {
	// Source is that of the largest share, if the run's models have different ones.
	Source Source `json:"cost_source,omitempty"`
	// Partial means that some of the run's use is missing from the cost.
	Partial bool `json:"cost_partial,omitempty"`
	// Notional means that a subscription covered the run, so the cost was not charged.
	Notional bool `json:"cost_notional,omitempty"`
}

// Amount formats a run's cost for a narrow column. A partial one ends in "+".
func (l Label) Amount(dollars float64) string {
	switch {
	case l.Source == "" || l.Source == None:
		return "-"
	case l.Source == Unknown:
		return string(Unknown)
	case l.Partial:
		return text.FormatCost(dollars) + "+"
	}
	return text.FormatCost(dollars)
}

// Short formats a run's cost with a word for its source, such as "$0.42 (table, notional)".
func (l Label) Short(dollars float64) string {
	return l.format(dollars, string(l.Source), "partial", "notional")
}

// Long is like Short, but explains each word.
func (l Label) Long(dollars float64) string {
	source := map[Source]string{Backend: "the backend's price", Table: "the price table", Harness: "the harness's figure"}[l.Source]
	return l.format(dollars, "from "+source, "partial: some use has no price or was not reported", "notional: a subscription covered it")
}

func (l Label) format(dollars float64, source, partial, notional string) string {
	if l.Source == "" || l.Source == None || l.Source == Unknown {
		return l.Amount(dollars)
	}
	notes := []string{source}
	if l.Partial {
		notes = append(notes, partial)
	}
	if l.Notional {
		notes = append(notes, notional)
	}
	return withNotes(dollars, notes)
}

func withNotes(dollars float64, notes []string) string {
	return text.FormatCost(dollars) + " (" + strings.Join(notes, ", ") + ")"
}
