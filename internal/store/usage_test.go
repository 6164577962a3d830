package store

import (
	"testing"
	"time"

	"handoff/internal/event"
	"handoff/internal/price"
)

func TestUsageLabelsItsCost(t *testing.T) {
	ended := new(time.Now())
	run := func(dollars float64, label price.Label) Run {
		return Run{EndedAt: ended, Usage: event.Tokens{Cost: dollars}, Label: label}
	}
	table := price.Label{Source: price.Table}
	for want, runs := range map[string][]Run{
		"-":                             {{}, run(0, price.Label{Source: price.None})},
		"unknown":                       {run(0, price.Label{})},
		"$3.00 (harness, table)":        {run(1, table), run(1, table), run(1, price.Label{})},
		"$1.00 (table, partial)":        {run(1, table), run(0, price.Label{Source: price.Unknown})},
		"$2.00 (table, partial)":        {run(2, price.Label{Source: price.Table, Partial: true})},
		"$3.00 (table, $2.00 notional)": {run(1, table), run(2, price.Label{Source: price.Table, Notional: true})},
	} {
		s := openNew(t)
		for i, r := range runs {
			r.Number, r.ID = i+1, "hd-0101-0"+string(rune('1'+i))
			r.UUID, r.StartedAt = r.ID, *ended
			add(t, s, r, "")
		}
		days, err := s.Usage(time.Time{}, false)
		if err != nil || len(days) != 1 || days[0].Format(days[0].Cost) != want || days[0].Sources == nil {
			t.Errorf("got %+v, %v; want %s", days, err, want)
		}
	}
}

func TestSpentHasTheHarnessFigure(t *testing.T) {
	r := Run{Usage: event.Tokens{Cost: 1}, State: State{Spent: event.Tokens{Cost: 20}, HarnessCost: new(23.0)}}
	if got := r.Spent().Cost; got != 43 {
		t.Errorf("got %g, want 43", got)
	}
}
