package price

import (
	"strings"
	"testing"
	"time"

	"handoff/internal/event"
)

var sunday = time.Date(2026, 12, 27, 2, 0, 0, 0, time.UTC)

func TestLookup(t *testing.T) {
	sonnet, flash := Rates{3, 15, 0.3, 3.75}, Rates{0.15, 0.6, 0.003, 0.15}
	for model, want := range map[string]Rates{
		"claude-sonnet-4-5":                            sonnet,
		"claude-sonnet-4-5-20250929[1m]":               sonnet,
		"anthropic/claude-sonnet-4.5":                  sonnet,
		"us.anthropic.claude-sonnet-4-5-20250929-v1:0": sonnet,
		"claude-sonnet-4-5@20250929":                   sonnet,
		"claude-sonnet-4-20250514":                     sonnet, // retired
		"deepseek-flash[1m]":                           flash,
		"deepseek-v4-flash":                            flash,
		// Catwalk has these cache prices in different fields.
		"gpt-5.5":               {5, 30, 0.5, 5},
		"GLM-4.7":               {0.6, 2.2, 0.11, 0.6},
		"MiniMax-M2.7":          {0.3, 1.2, 0.06, 0.375},
		"gemini-3.1-flash-lite": {0.25, 1.5, 0.025, 0.25},
		// These are unknown.
		"": {}, "#": {}, "sonnet": {}, "gpt": {}, "gpt-5.5-mine": {}, "z-ai/glm-4.7:free": {}, "kimi-for-coding": {},
	} {
		if got, ok := lookup(model, sunday); got != want || ok != (want != Rates{}) {
			t.Errorf("%q: got %v, %v; want %v", model, got, ok, want)
		}
	}
}

func TestEveryRowIsFoundAndPlausible(t *testing.T) {
	seen := map[string]bool{}
	for line := range strings.Lines(table) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		name, _, _ := strings.Cut(line, " ")
		if r, ok := lookup(name, sunday); !ok || seen[name] || r.CacheRead <= 0 || r.CacheRead > r.Input || r.CacheWrite <= r.Input/2 {
			t.Errorf("%q gives %v, %v", line, r, ok)
		}
		seen[name] = true
	}
}

func TestPeakHours(t *testing.T) {
	monday := time.Date(2026, 12, 28, 0, 0, 0, 0, time.UTC).In(time.FixedZone("", -8*3600))
	for hour, want := range map[time.Duration]float64{0: 0.15, 1: 0.3, 3: 0.3, 4: 0.15, 6: 0.3, 9: 0.3, 10: 0.15, 5*24 + 2: 0.15} {
		if got, _ := lookup("deepseek-flash", monday.Add(hour*time.Hour)); got.Input != want {
			t.Errorf("hour %d: input costs %g, want %g", hour, got.Input, want)
		}
	}
}

func TestMeter(t *testing.T) {
	const million = 1_000_000
	use := func(harnessCost float64, basis event.Basis) event.Event {
		return event.Event{Kind: event.Usage, Time: sunday, Basis: basis, Usage: &event.Tokens{Input: million, Output: million, Reasoning: 7, Cost: harnessCost}}
	}
	only := func(t event.Tokens) event.Event { return event.Event{Kind: event.Usage, Usage: &t} }
	type events = []event.Event
	var plain event.Basis
	own := &Rates{1, 2, 0.5, 4}
	writes := only(event.Tokens{CacheRead: million, CacheWrite: 3 * million, HourCacheWrite: million})
	for _, test := range []struct {
		name, model string
		terms       Terms
		events      events
		want        string
	}{
		{"the backend's price is first", "gpt-5.5", Terms{Rates: own}, events{use(9, plain)}, "$3.00 (backend)"},
		{"a free backend", "gpt-5.5", Terms{Rates: &Rates{}}, events{use(9, plain)}, "$0.00 (backend)"},
		{"the table is second", "gpt-5.5", Terms{}, events{use(9, plain), use(9, plain)}, "$70.00 (table)"},
		{"the harness is third", "new", Terms{}, events{use(9, plain)}, "$9.00 (harness)"},
		{"a guess is not used", "new", Terms{}, events{use(9, event.Basis{Unpriced: true})}, "unknown"},
		{"stopped after a figure", "new", Terms{}, events{use(9, plain), use(0, event.Basis{Unpriced: true})}, "$9.00 (harness, partial)"},
		{"no figure", "new", Terms{}, events{use(0, plain)}, "unknown"},
		{"an answer without tokens", "gpt-5.5", Terms{Rates: own}, events{{Kind: event.Message}}, "unknown"},
		{"a figure without tokens", "gpt-5.5", Terms{Rates: own}, events{only(event.Tokens{Cost: 2})}, "$2.00 (harness)"},
		{"a figure after the tokens", "gpt-5.5", Terms{}, events{use(0, plain), only(event.Tokens{Cost: 2})}, "$35.00 (table)"},
		{"no answer", "new", Terms{}, events{{Kind: event.Command, Tool: string(event.Setup)}, {Kind: event.Error}, only(event.Tokens{Turns: 1})}, "-"},
		{"each model has its price", "gpt-5.5", Terms{}, events{use(1, event.Basis{Model: "new"}), use(0, plain)}, "$36.00 (table)"},
		{"one model has none", "gpt-5.5", Terms{}, events{use(0, event.Basis{Model: "new"}), use(0, plain)}, "$35.00 (table, partial)"},
		{"the one-hour cache", "claude-sonnet-4-5", Terms{}, events{writes}, "$13.80 (table)"},
		{"the backend's cache prices", "", Terms{Rates: own}, events{writes}, "$12.50 (backend)"},
		{"some tokens and a whole figure", "gpt-5.5", Terms{PartialTokens: true}, events{use(90, plain)}, "$90.00 (harness)"},
		{"some tokens and a guess", "gpt-5.5", Terms{}, events{use(90, event.Basis{Unpriced: true, PartialTokens: true})}, "$35.00 (table, partial)"},
		{"a subscription", "gpt-5.5", Terms{}, events{use(0, plain), {Kind: event.Usage, Basis: event.Basis{Subscription: true}}}, "$35.00 (table, notional)"},
	} {
		m := Meter{Terms: test.terms, Model: test.model}
		for _, e := range test.events {
			m.Add(e)
		}
		if dollars, label := m.Cost(); label.Short(dollars) != test.want || label.Source == Unknown && dollars != 0 {
			t.Errorf("%s: got %g, %+v; want %s", test.name, dollars, label, test.want)
		}
	}
}

func BenchmarkLookup(b *testing.B) {
	for b.Loop() {
		lookup("o3", sunday)
	}
}
