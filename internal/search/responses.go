package search

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/stamp"
)

// responses is the usage in a chunk: for each response its numbers as varints, its model and
// a zero byte.
type responses []byte

func (r *responses) add(e event.Event) {
	u := e.Usage
	if u == nil || u.Input+u.Output+u.CacheRead+u.CacheWrite == 0 {
		return
	}
	id := stamp.New.Text(e.ID)
	if e.ID == "" {
		id = id.Number(e.Time.UnixMilli(), u.Input, u.Output, u.CacheRead, u.CacheWrite).Text(e.Basis.Model)
	}
	var subscription int64
	if e.Basis.Subscription {
		subscription = 1
	}
	for _, n := range [...]int64{
		int64(id), e.Time.Unix(), u.Input, u.Output, u.CacheRead, u.CacheWrite, u.HourCacheWrite, u.Reasoning, u.Turns, int64(math.Float64bits(u.Cost)), subscription,
	} {
		*r = binary.AppendVarint(*r, n)
	}
	*r = append(append(*r, bytes.ReplaceAll([]byte(e.Basis.Model), []byte{0}, nil)...), 0)
}

// each calls visit with every response's id and event, which is valid only during the call.
func (r responses) each(visit func(id int64, e event.Event)) {
	next := func() int64 {
		n, size := binary.Varint(r)
		r = r[max(size, 0):]
		return n
	}
	var used event.Tokens
	e := event.Event{Kind: event.Usage, Usage: &used}
	for len(r) > 0 {
		id := next()
		e.Time = time.Unix(next(), 0)
		used = event.Tokens{
			Input: next(), Output: next(), CacheRead: next(), CacheWrite: next(), HourCacheWrite: next(), Reasoning: next(), Turns: next(), Cost: math.Float64frombits(uint64(next())),
		}
		e.Basis.Subscription = next() == 1
		model, rest, _ := bytes.Cut(r, []byte{0})
		if string(model) != e.Basis.Model {
			e.Basis.Model = string(model)
		}
		r = rest
		visit(id, e)
	}
}
