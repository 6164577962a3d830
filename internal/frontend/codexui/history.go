package codexui

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"handoff/internal/chat"
	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
	"handoff/internal/store"
)

// A turn is the protocol's Turn object.
type turn struct {
	ID          string      `json:"id"`
	Items       []jsonl.Raw `json:"items"`
	View        string      `json:"itemsView"`
	Status      string      `json:"status"`
	Error       object      `json:"error,omitzero"`
	StartedAt   *int64      `json:"startedAt"`
	CompletedAt *int64      `json:"completedAt"`
	Duration    *int64      `json:"durationMs"`
}

func startedTurn(t *chat.Turn) turn {
	return turn{ID: t.UUID, View: "notLoaded", Status: "inProgress", StartedAt: new(t.StartedAt.Unix())}
}

// turnOf returns a turn's current state, without its items.
func turnOf(t *chat.Turn) turn {
	shown := startedTurn(t)
	if !t.Last.Ended() {
		return shown
	}
	shown.CompletedAt, shown.Duration = new(t.Last.EndedAt.Unix()), new(t.Last.EndedAt.Sub(t.StartedAt).Milliseconds())
	switch t.Last.Status {
	case store.Success:
		shown.Status = "completed"
	case store.Interrupted:
		shown.Status = "interrupted"
	default:
		shown.Status, shown.Error = "failed", object{"message": text.EscapeControls(t.Failure())}
	}
	return shown
}

// A historyCache holds one thread's finished turns, so that they are not read again for
// each page that a client asks for.
type historyCache struct {
	key   string // the ids of the thread and of its finished turns
	turns []turn
}

// history returns a thread's finished turns, and the turns that have not ended.
func (r *relay) history(ctx context.Context, t *thread) (finished []turn, live []*chat.Turn, err error) {
	all, err := t.Turns(t.service)
	if err != nil {
		return nil, nil, err
	}
	var ended []*chat.Turn
	key := t.ID
	for _, one := range all {
		if one.Last.Ended() {
			ended, key = append(ended, one), key+" "+one.ID
		} else {
			live = append(live, one)
		}
	}
	if r.cache.key == key {
		return r.cache.turns, live, nil
	}
	finished, err = r.nativeTurns(ctx, t)
	if err != nil {
		r.warn(t.ID, "what Codex did before the switch cannot be shown: "+err.Error())
		key = "" // try again next time
	}
	for _, one := range ended {
		shown := turnOf(one)
		shown.View = "full"
		one.Replay(ctx, func(e event.Event) {
			if e.Partial {
				return
			}
			if it := item(e, one.Cwd); it != nil {
				shown.Items = append(shown.Items, encode(it))
			}
		})
		finished = append(finished, shown)
	}
	r.cache = historyCache{key, finished}
	return finished, live, nil
}

// nativeTurns returns the turns from before a thread was adopted. Codex's session may have
// later turns too, but those are shown as handoff's runs.
func (r *relay) nativeTurns(ctx context.Context, t *thread) (turns []turn, err error) {
	params := object{"threadId": t.ID, "sortDirection": "asc", "itemsView": "full", "limit": 20}
	for t.LastNativeTurn != "" {
		var p struct {
			Data []turn `json:"data"`
			Next string `json:"nextCursor"`
		}
		if err := r.callUpstream(ctx, "thread/turns/list", params, &p); err != nil {
			return turns, err
		}
		turns = append(turns, p.Data...)
		if last := slices.IndexFunc(turns, func(turn turn) bool { return turn.ID == t.LastNativeTurn }); last >= 0 {
			return turns[:last+1], nil
		}
		params["cursor"] = p.Next
		if p.Next == "" {
			break
		}
	}
	return turns, nil
}

// paging holds the parameters for listing turns or items. A cursor is the id of the first
// element of a page.
type paging struct {
	Cursor    jsonl.Raw `json:"cursor"`
	Limit     uint32    `json:"limit"`
	Direction string    `json:"sortDirection"`
	View      string    `json:"itemsView"`
	Turn      string    `json:"turnId"`
}

func pageOf[T any](all []T, id func(T) string, p paging, direction string) (object, error) {
	if cmp.Or(p.Direction, direction) == "desc" {
		all = slices.Clone(all)
		slices.Reverse(all)
	}
	after := jsonl.As[struct {
		Item string `json:"itemId"`
	}](p.Cursor).Item
	if from := cmp.Or(after, jsonl.As[string](p.Cursor)); from != "" {
		at := slices.IndexFunc(all, func(one T) bool { return id(one) == from })
		if at < 0 {
			return nil, fmt.Errorf("invalid cursor: %q", from)
		} else if after != "" {
			at++
		}
		all = all[at:]
	}
	size := min(len(all), int(cmp.Or(p.Limit, 25)))
	result := object{"data": all[:size]}
	if size > 0 {
		result["backwardsCursor"] = id(all[0])
	}
	if size < len(all) {
		result["nextCursor"] = id(all[size])
	}
	return result, nil
}

func turnsPage(turns []turn, p paging) (object, error) {
	if p.View == "notLoaded" {
		turns = slices.Clone(turns)
		for i := range turns {
			turns[i].Items, turns[i].View = nil, p.View
		}
	}
	return pageOf(turns, func(t turn) string { return t.ID }, p, "desc")
}

type entry struct {
	Turn string    `json:"turnId"`
	Item jsonl.Raw `json:"item"`
}

func (e entry) id() string {
	return jsonl.As[struct {
		ID string `json:"id"`
	}](e.Item).ID
}

func entries(turns []turn, only string) (all []entry) {
	for _, t := range turns {
		if only == "" || t.ID == only {
			for _, item := range t.Items {
				all = append(all, entry{t.ID, item})
			}
		}
	}
	return all
}

// read answers thread/read and the lists of turns and items. It starts no agent.
func (r *relay) read(t *thread, m message) error {
	p, err := decode[struct {
		IncludeTurns bool `json:"includeTurns"`
		paging       `json:",inline"`
	}](m.Params)
	if err != nil {
		return err
	}
	var turns []turn
	if p.IncludeTurns || m.Method != "thread/read" {
		if turns, _, err = r.history(r.ctx, t); err != nil {
			return err
		}
	}
	var result object
	switch m.Method {
	case "thread/turns/list":
		result, err = turnsPage(turns, p.paging)
	case "thread/items/list":
		result, err = pageOf(entries(turns, p.Turn), entry.id, p.paging, "asc")
	default:
		s := r.threadInfo(t)
		s.Turns = turns
		result = object{"thread": s}
	}
	if err != nil {
		return err
	}
	r.reply(m.ID, result)
	return nil
}

// resume loads a thread. If a turn is still running, it shows that turn from its start.
func (r *relay) resume(t *thread, m message) error {
	p, err := decode[struct {
		ExcludeTurns bool    `json:"excludeTurns"`
		Page         *paging `json:"initialTurnsPage"`
		change       `json:",inline"`
	}](m.Params)
	if err != nil {
		return err
	}
	if err := t.apply(p.change); err != nil {
		return err
	}
	r.unload(t.ID)
	turns, live, err := r.history(r.ctx, t)
	if err != nil {
		return err
	}
	if err := t.save(); err != nil {
		return err
	}
	r.load(t.ID, nil)
	s := r.threadInfo(t)
	if !p.ExcludeTurns {
		s.Turns = turns
	}
	result := encode(t.currentSettings().openResult(s))
	if p.Page != nil {
		first, _ := turnsPage(turns, *p.Page) // only a bad cursor causes an error, and a first page has none
		result = withField(result, "initialTurnsPage", first)
	}
	if items := entries(turns, ""); len(items) > 0 {
		result = withField(result, "itemsBackwardsCursor", items[len(items)-1].id())
	}
	if len(turns) > 0 {
		result = withField(result, "turnsBackwardsCursor", turns[len(turns)-1].ID)
	}
	r.reply(m.ID, result)
	if len(live) > 0 {
		r.startViewer(r.newViewer(t, live[0]))
	} else if all, _ := t.Turns(t.service); len(all) > 0 {
		last := all[len(all)-1]
		r.newViewer(t, last).Show(event.Event{Kind: event.Usage, Usage: new(last.Used())})
	}
	return nil
}
