package search

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
	"handoff/internal/redact"
	"handoff/internal/service"
)

// A view reads one state of the index, whatever other processes write.
type view struct {
	ctx context.Context
	tx  *sql.Tx
}

// A grouping says which sources must have a query's terms between them.
type grouping struct{ column, filter string }

var (
	bySession = grouping{"session", "true"}
	byTask    = grouping{"task", "run != ''"}
	byRun     = grouping{"sources.id", "run != ''"}
)

// A match is a group of sources that has all terms.
type match struct {
	group int64
	score float64
	hits  []hit
	path  string // the edited one, if a file was asked for
}

// A hit is a chunk that has a term.
type hit struct {
	chunk, number int64
	run           string
	score         float64
}

// eachHit calls visit for each chunk that has a term. A word counts most in a title or in
// what the person said, and least in a folder's name.
func (v view) eachHit(t term, by grouping, visit func(group int64, h hit)) error {
	if v.ctx.Err() != nil {
		return context.Cause(v.ctx)
	}
	var group int64
	var h hit
	return eachRow(v.tx, `SELECT `+by.column+`, chunks.id, number, run, -bm25(words, 2, 1, 0.3, 0.05)
		FROM words CROSS JOIN chunks ON chunks.id = words.rowid CROSS JOIN sources ON sources.id = source WHERE words MATCH ? AND `+by.filter,
		[]any{t.expression()}, []any{&group, &h.chunk, &h.number, &h.run, &h.score}, func() { visit(group, h) })
}

// match returns the groups that have all terms, and that edited file unless it is "". The
// best comes first.
func (v view) match(terms []term, file string, by grouping) ([]*match, error) {
	var found map[int64]*match // nil until something has narrowed it
	var err error
	if file != "" {
		found, err = v.editorsOf(file, by)
	}
	for _, t := range terms {
		if err != nil || found != nil && len(found) == 0 {
			break
		}
		found, err = v.narrow(found, t, by)
	}
	if err == nil && len(terms) > 1 && len(found) > 1 {
		_, err = v.narrow(found, asPhrase(terms), by) // it only adds to the scores
	}
	return slices.SortedFunc(maps.Values(found), func(a, b *match) int { return cmp.Compare(b.score, a.score) }), err
}

// narrow returns those of candidates, or of all groups for nil, that have a term. It adds
// the term to their scores: that of the best chunk, and a little for each further one.
func (v view) narrow(candidates map[int64]*match, t term, by grouping) (map[int64]*match, error) {
	hits := map[int64][]hit{}
	err := v.eachHit(t, by, func(group int64, h hit) {
		if candidates == nil || candidates[group] != nil {
			hits[group] = append(hits[group], h)
		}
	})
	found := make(map[int64]*match, len(hits))
	for group, list := range hits {
		m := candidates[group]
		if m == nil {
			m = &match{group: group}
		}
		best := slices.MaxFunc(list, func(a, b hit) int { return cmp.Compare(a.score, b.score) })
		m.score += best.score * (1 + math.Log(float64(len(list)))/10)
		m.hits = append(m.hits, list...)
		found[group] = m
	}
	return found, err
}

// editorsOf returns the groups that edited a path which ends in the whole names of file.
func (v view) editorsOf(file string, by grouping) (map[int64]*match, error) {
	found, suffix := map[int64]*match{}, pathKey(file)
	var group int64
	var edited string
	return found, eachRow(v.tx, `SELECT `+by.column+`, path FROM edits JOIN chunks ON chunks.id = chunk JOIN sources ON sources.id = source
		WHERE name = ? AND `+by.filter+` ORDER BY path DESC`, []any{path.Base(suffix)}, []any{&group, &edited}, func() {
		if strings.HasSuffix(pathKey(edited), suffix) {
			found[group] = &match{group: group, path: edited}
		}
	})
}

// snippet returns the best place where m has the terms. The description of a source is
// shown only if nothing that was said or done has any.
func (v view) snippet(m *match, terms []term) (role, string, error) {
	if len(m.hits) == 0 {
		return edit, text.Line(m.path, maxLine), nil
	}
	scores := map[int64]float64{}
	for _, h := range m.hits {
		scores[h.chunk] += h.score
	}
	best := slices.MaxFunc(m.hits, func(a, b hit) int {
		return cmp.Or(cmp.Compare(min(a.number, 0), min(b.number, 0)), cmp.Compare(scores[a.chunk], scores[b.chunk]),
			cmp.Compare(b.number, a.number), cmp.Compare(b.run, a.run))
	})
	content, err := v.entries(best.chunk)
	r, line := content.snippet(terms)
	return r, line, err
}

func (v view) entries(chunk int64) (entries, error) {
	var packed packedChunk
	if err := v.tx.QueryRow(`SELECT entries FROM contents WHERE chunk = ?`, chunk).Scan(&packed.entries); err != nil {
		return nil, err
	}
	c, err := packed.unpack()
	return c.entries, err
}

// sessions describes the sources of some sessions, by their keys.
func (v view) sessions(keys []int64) (map[int64][]info, error) {
	described := map[int64][]info{}
	var key int64
	var data sql.RawBytes
	var damage error
	err := eachRow(v.tx, `SELECT session, info FROM sources WHERE session IN (SELECT value FROM json_each(?))`, []any{jsonList(keys)}, []any{&key, &data}, func() {
		var i info
		if jsonl.Decode(data, &i) != nil {
			damage = errDamaged
		}
		described[key] = append(described[key], i)
	})
	return described, cmp.Or(err, damage)
}

// checkSecrets fails if the index holds a configured token, which it may if the token was
// configured after its transcript was read.
func (v view) checkSecrets(s *service.Service) error {
	c, err := s.Config()
	if err != nil {
		return nil // the redactor has warned of it
	}
	for _, secret := range c.Secrets() {
		var t term
		for token := range tokens(secret) {
			t.tokens = append(t.tokens, token.folded)
		}
		// Redaction leaves a very short token alone, and may itself write one that is part of its marker.
		inMarker := strings.Contains(redact.Marker, secret) //nolint:gocritic // the secret is the part
		if t.tokens == nil || inMarker || redact.NewScrubber([]string{secret}).String(secret) == secret {
			continue
		}
		var chunks []int64
		if err := v.eachHit(t, bySession, func(_ int64, h hit) { chunks = append(chunks, h.chunk) }); err != nil {
			return err
		}
		for _, chunk := range chunks {
			content, err := v.entries(chunk)
			if err != nil {
				return err
			}
			for r, s := range content.all() {
				if r != about && strings.Contains(s, secret) {
					return fmt.Errorf("%w: it holds a configured token", errDamaged)
				}
			}
		}
	}
	return nil
}
