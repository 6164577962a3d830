package price

import (
	_ "embed" // for the table
	"fmt"
	"strings"
	"time"

	"handoff/internal/event"
)

// table has a line for each model. It is searched as text, so that it adds nothing to
// package initialisation.
//
//go:embed table.txt
var table string

// tableCost prices tokens that were used at a time. It returns false for an unknown model.
func tableCost(model string, t event.Tokens, at time.Time) (float64, bool) {
	rates, ok := lookup(model, at)
	// A write to the one-hour cache costs twice the input price.
	t.CacheWrite -= t.HourCacheWrite
	t.Input += 2 * t.HourCacheWrite
	return rates.cost(t), ok
}

// lookup returns a model's list price at a time.
func lookup(model string, at time.Time) (r Rates, ok bool) {
	name := tableName(model)
	if r, ok = deepSeekRates(name, at); ok {
		return r, true
	}
	_, row, found := strings.Cut(table, "\n"+name+" ")
	if !found {
		return Rates{}, false
	}
	_, err := fmt.Sscan(row, &r.Input, &r.Output, &r.CacheRead, &r.CacheWrite)
	return r, err == nil
}

// tableName removes what harnesses, gateways and clouds add to a model's name.
func tableName(model string) string {
	name := strings.ToLower(model[strings.LastIndex(model, "/")+1:])
	name, _, _ = strings.Cut(name, "[") // a context size, such as [1m]
	name, _, _ = strings.Cut(name, "@") // Vertex's date
	if _, rest, onBedrock := strings.Cut(name, "anthropic."); onBedrock {
		name = strings.TrimSuffix(strings.TrimSuffix(rest, ":0"), "-v1")
	}
	if i := strings.LastIndex(name, "-"); i >= 0 {
		if _, err := time.Parse("20060102", name[i+1:]); err == nil {
			name = name[:i]
		}
	}
	return strings.ReplaceAll(name, ".", "-")
}

// deepSeekRates returns DeepSeek's prices, which depend on the hour and so do not fit in
// the table. They are from https://api-docs.deepseek.com/quick_start/pricing.
func deepSeekRates(name string, at time.Time) (Rates, bool) {
	var r Rates
	switch name {
	case "deepseek-flash", "deepseek-v4-flash", "deepseek-v4-flash-vision-exp": // the last two are legacy aliases
		r = Rates{Input: 0.15, Output: 0.6, CacheRead: 0.003, CacheWrite: 0.15}
	case "deepseek-v4-pro":
		r = Rates{Input: 0.66, Output: 1.98, CacheRead: 0.022, CacheWrite: 0.66}
	default:
		return r, false
	}
	day, hour := at.UTC().Weekday(), at.UTC().Hour()
	peak := day != time.Saturday && day != time.Sunday && (1 <= hour && hour < 4 || 6 <= hour && hour < 10)
	if peak {
		r = Rates{2 * r.Input, 2 * r.Output, 2 * r.CacheRead, 2 * r.CacheWrite}
	}
	return r, true
}
