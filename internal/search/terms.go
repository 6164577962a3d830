package search

import (
	"slices"
	"strings"
	"unicode/utf8"

	"handoff/internal/plumbing/refusal"
)

const (
	// MaxQuery is the limit of a query, in characters.
	MaxQuery = 1000
	// minPrefix is the length of the shortest word that also finds those that begin with it.
	minPrefix = 3
	// shortHash is the length to which git cuts a commit's hash, at least.
	shortHash = 7
)

// A term is a word or a quoted phrase of a query. Its tokens must occur in a row.
type term struct {
	tokens []string
	prefix bool // the last token may be the start of a word
}

// parseTerms reads a query. Only quotes have a meaning, and one that is left open ends with
// the query. A term of nothing but punctuation is left out.
func parseTerms(query string) (terms []term, err error) {
	if n := utf8.RuneCountInString(query); n > MaxQuery {
		return nil, refusal.Errorf("the query has %d characters, over the limit of 1,000\nSearch for a few of its words.", n)
	}
	add := func(words string, quoted bool) {
		var t term
		for token := range tokens(words) {
			t.tokens = append(t.tokens, token.folded)
			t.prefix = !quoted && utf8.RuneCountInString(token.folded) >= minPrefix
		}
		if t.tokens != nil && !slices.ContainsFunc(terms, func(other term) bool { return other.expression() == t.expression() }) {
			terms = append(terms, t)
		}
	}
	for i, part := range strings.Split(strings.NewReplacer("“", `"`, "”", `"`).Replace(query), `"`) {
		if i%2 == 1 {
			add(part, true)
			continue
		}
		for word := range strings.FieldsSeq(part) {
			add(word, false)
		}
	}
	return terms, nil
}

// asPhrase returns the term that has all of terms in a row.
func asPhrase(terms []term) (phrase term) {
	for _, t := range terms {
		phrase.tokens = append(phrase.tokens, t.tokens...)
	}
	return phrase
}

// isWord reports whether t is one word without quotes, which also finds a part of an identifier.
func (t term) isWord() bool { return t.prefix && len(t.tokens) == 1 }

// isHash reports whether t is a commit's whole hash, which also finds the short one.
func (t term) isHash() bool {
	word := t.tokens[0]
	return t.isWord() && (len(word) == 40 || len(word) == 64) && strings.Trim(word, "0123456789abcdef") == ""
}

// expression returns t as an FTS5 query. A whole word matches twice, and so ranks above
// a longer word that begins with it.
func (t term) expression() string {
	phrase := `"` + strings.ReplaceAll(strings.Join(t.tokens, " "), `"`, " ") + `"`
	switch {
	case t.isHash():
		for n := shortHash; n <= 2*shortHash; n++ {
			phrase += ` OR "` + t.tokens[0][:n] + `"`
		}
		return phrase
	case t.isWord():
		return phrase + " OR " + phrase + "*"
	case t.prefix:
		return "-parts: (" + phrase + " OR " + phrase + "*)"
	}
	return "-parts: " + phrase
}

// startsAt reports whether t matches the first of list, which are tokens of s.
func (t term) startsAt(list []token, s string) bool {
	if len(list) < len(t.tokens) {
		return false
	}
	last := len(t.tokens) - 1
	for i, want := range t.tokens[:last] {
		if list[i].folded != want {
			return false
		}
	}
	got, want := list[last].folded, t.tokens[last]
	if got == want || t.prefix && strings.HasPrefix(got, want) || len(got) >= shortHash && strings.HasPrefix(want, got) && t.isHash() {
		return true
	}
	if t.isWord() {
		for part := range list[0].laterParts(s) {
			if strings.HasPrefix(part, want) {
				return true
			}
		}
	}
	return false
}
