package search

import (
	"slices"
	"strings"

	"handoff/internal/plumbing/text"
)

const (
	snippetLength = 160 // in characters
	snippetLead   = 50  // how many bytes come before the match, at most
)

// snippet returns the entry that has most of the terms, as one line around its first match.
// Of equal entries, the first is taken.
func (e entries) snippet(terms []term) (r role, line string) {
	var list []token
	most := 0
	for entryRole, s := range e.all() {
		list = slices.AppendSeq(list[:0], tokens(s))
		count, first := 0, len(list)
		for _, t := range terms {
			for i := range list {
				if t.startsAt(list[i:], s) {
					count, first = count+1, min(first, i)
					break
				}
			}
		}
		if count > most {
			most, r, line = count, entryRole, lineAround(s, list[:first+1])
		}
		if most == len(terms) {
			break
		}
	}
	return r, line
}

// lineAround returns s from shortly before the last of some tokens, but from no earlier line.
func lineAround(s string, upTo []token) string {
	match := upTo[len(upTo)-1].from
	if lineStart := strings.LastIndexByte(s[:match], '\n') + 1; lineStart > 0 && match-lineStart <= snippetLead {
		return "…" + text.Line(s[lineStart:], snippetLength-1)
	}
	if match <= snippetLead {
		return text.Line(s, snippetLength)
	}
	start := slices.IndexFunc(upTo, func(t token) bool { return t.from >= match-snippetLead })
	return "…" + text.Line(s[upTo[start].from:], snippetLength-1)
}
