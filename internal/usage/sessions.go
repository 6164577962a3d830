package usage

import (
	"cmp"
	"context"
	"time"

	"handoff/internal/backend"
	"handoff/internal/event"
	"handoff/internal/price"
	"handoff/internal/search"
	"handoff/internal/service"
	"handoff/internal/store"
)

// A period is what one session used of one model in a quarter of an hour, during which
// neither the day nor the price changes in any time zone.
type period struct {
	start int64
	basis event.Basis
}

// A share is one session's part of a row.
type share struct {
	used  event.Tokens
	meter price.Meter
}

// addSessions counts a session as one run in each row to which it adds.
func (t *table) addSessions(ctx context.Context, s *service.Service) error {
	backends := backendCache{s, map[[3]string]pricedBackend{}}
	return search.EachSpender(ctx, s, t.Progress, func() { clear(t.rows) }, func(one search.Spender) error {
		var periods []period // in order, so that costs are always added up alike
		used := map[period]*event.Tokens{}
		err := one.Responses(func(e event.Event) {
			if e.Time.IsZero() {
				e.Time = one.UpdatedAt
			}
			if e.Time.Before(t.Since) {
				return
			}
			e.Basis.Model = cmp.Or(e.Basis.Model, one.Model)
			p := period{e.Time.Truncate(15 * time.Minute).Unix(), e.Basis}
			if used[p] == nil {
				periods, used[p] = append(periods, p), new(event.Tokens)
			}
			used[p].Add(*e.Usage)
		})
		if err != nil || periods == nil {
			return err
		}
		run := new(store.Run)
		if one.Run != "" {
			if task, _ := s.Runs().TaskOfRun(one.Run); task != nil { // it may have just been pruned
				run = task.Through(one.Run).Last()
			}
		}
		b := backends.find(run.Backend, one.Harness, one.Model)
		shares := map[store.UsageGroup]*share{}
		for _, p := range periods {
			at := time.Unix(p.start, 0)
			g, ok := t.group(store.UsageGroup{Day: at.Format(time.DateOnly), Backend: b.name, Model: p.basis.Model, Project: one.Dir, Task: run.Task})
			if !ok {
				continue
			}
			if shares[g] == nil {
				shares[g] = &share{meter: price.Meter{Terms: price.Terms{Rates: b.rates}}}
			}
			shares[g].used.Add(*used[p])
			shares[g].meter.Add(event.Event{Kind: event.Usage, Time: at, Usage: used[p], Basis: p.basis})
		}
		for g, share := range shares {
			u := store.Usage{Runs: 1, Tokens: share.used}
			cost, label := share.meter.Cost()
			u.Cost, u.Total = cost, label.Total(cost)
			t.add(g, u)
		}
		return nil
	})
}

type pricedBackend struct {
	name  string
	rates *price.Rates
}

type backendCache struct {
	service *service.Service
	known   map[[3]string]pricedBackend
}

// find returns the backend with a name, or for "" the one that a session belongs to. If
// there is none, the harness stands for it.
func (c backendCache) find(name, harnessType, model string) pricedBackend {
	key := [3]string{name, harnessType, model}
	found, ok := c.known[key]
	if !ok {
		if name == "" {
			name, _ = backend.ForSession(c.service, harnessType, model)
		}
		found.name = cmp.Or(name, harnessType)
		if b, err := backend.Find(c.service, name); err == nil && name != "" {
			found.rates = b.Price
		}
		c.known[key] = found
	}
	return found
}
