package search

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/service"
)

// A Spender is a session that has used a model, with its subagents.
type Spender struct {
	harness.Session
	Run string // its first run, if it has any
	// Responses calls visit with the Usage event of each response, which is valid only
	// during the call.
	Responses func(visit func(event.Event)) error
}

// EachSpender calls visit for every session, and may start again after calling reset.
//
// Each response is in one session only: of those that have a copy, the one that began as a run
// first, after those that no run began. It is counted by its largest record.
func EachSpender(ctx context.Context, s *service.Service, progress Progress, reset func(), visit func(Spender) error) error {
	return withIndex(ctx, s, progress, []kind{transcripts, runs}, func(v view) error {
		reset()
		spenders, err := v.spenders()
		if err != nil {
			return err
		}
		largest := map[int64]int64{} // the size of each response that has not been counted yet
		size := func(u *event.Tokens) int64 { return u.Input + u.Output + u.CacheRead + u.CacheWrite }
		err = v.eachResponse(`SELECT responses FROM contents`, nil, func(id int64, e event.Event) { largest[id] = max(largest[id], size(e.Usage)) })
		for _, one := range spenders {
			if err != nil || ctx.Err() != nil {
				break
			}
			one.Responses = func(visit func(event.Event)) error {
				const query = `SELECT responses FROM sources JOIN chunks ON source = sources.id JOIN contents ON chunk = chunks.id WHERE session = ? ORDER BY key, number`
				return v.eachResponse(query, []any{one.key}, func(id int64, e event.Event) {
					if largest[id] == size(e.Usage) {
						delete(largest, id)
						visit(e)
					}
				})
			}
			err = visit(one.Spender)
		}
		return cmp.Or(err, context.Cause(ctx))
	})
}

type keyedSpender struct {
	Spender
	key   int64
	began time.Time // as a run
}

// spenders returns the sessions that have a transcript, in the order in which they claim a response.
func (v view) spenders() (list []keyedSpender, err error) {
	var key int64
	var keys []int64
	if err := eachRow(v.tx, `SELECT DISTINCT session FROM sources WHERE kind = ?`, []any{transcripts}, []any{&key}, func() { keys = append(keys, key) }); err != nil {
		return nil, err
	}
	described, err := v.sessions(keys)
	for key, sources := range described {
		one := keyedSpender{key: key}
		slices.SortFunc(sources, func(a, b info) int { return strings.Compare(a.Path, b.Path) })
		for _, i := range sources {
			switch {
			case i.Run == "" && (!i.Hidden || one.ID == ""):
				one.Session = i.Session
			case i.Run != "" && (one.Run == "" || i.UpdatedAt.Before(one.began)):
				one.Run, one.began = i.Run, i.UpdatedAt
			}
		}
		list = append(list, one)
	}
	slices.SortFunc(list, func(a, b keyedSpender) int {
		return cmp.Or(a.began.Compare(b.began), a.UpdatedAt.Compare(b.UpdatedAt), cmp.Compare(a.key, b.key))
	})
	return list, err
}

func (v view) eachResponse(query string, args []any, visit func(id int64, e event.Event)) error {
	var packed packedChunk
	var damage error
	err := eachRow(v.tx, query, args, []any{&packed.responses}, func() {
		c, err := packed.unpack()
		damage = cmp.Or(damage, err)
		c.responses.each(visit)
	})
	return cmp.Or(err, damage)
}
