package search

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"handoff/internal/plumbing/text"
)

const (
	// boundary is a token that no text yields. A phrase does not match across it.
	boundary = "¶"
	// maxToken is how many bytes of a word are indexed.
	maxToken = 128
	// maxIdentifier is the length of the longest word whose parts are indexed. A longer one
	// is usually encoded data.
	maxIdentifier = 48
)

// A token is one word of a text, or one character of a script that has no spaces.
type token struct {
	folded   string
	from, to int // in the text
}

type runeClass int

const (
	space runeClass = iota
	punctuation
	letter // or digit
	mark   // it belongs to the character before it
	single // it is a token by itself
)

func classify(r rune) runeClass {
	switch {
	case 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9':
		return letter
	case r <= ' ':
		return space
	case r < utf8.RuneSelf:
		return punctuation
	case 0x4e00 <= r && r <= 0x9fff:
		return single
	case unicode.IsMark(r) || r == 'ﾞ' || r == 'ﾟ':
		return mark
	case unicode.IsLetter(r) || unicode.IsNumber(r):
		if r >= 0xe00 && (r == 'ー' || r == 'ｰ' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)) {
			return single
		}
		return letter
	case r >= 0x2600 && r != utf8.RuneError && unicode.Is(unicode.So, r): // an emoji, and not a part of a drawn box
		return single
	case unicode.IsSpace(r):
		return space
	}
	return punctuation
}

// tokens splits a text, or a query, into what the index holds. FTS5's own tokenizers cannot
// find a word of two Chinese characters. Here each is a token, so such a word is a phrase.
func tokens(s string) iter.Seq[token] {
	return func(yield func(token) bool) {
		afterSingle, punctuated := false, false
		for from := 0; from < len(s); {
			r, size := utf8.DecodeRuneInString(s[from:])
			class, to := classify(r), from+size
			if class != letter && class != single {
				from, punctuated = to, punctuated || class == punctuation
				continue
			}
			for to < len(s) {
				r, size := utf8.DecodeRuneInString(s[to:])
				if next := classify(r); next != mark && (next != letter || class != letter) {
					break
				}
				to += size
			}
			if class == single && afterSingle && punctuated && !yield(token{boundary, from, from}) {
				return
			}
			if !yield(token{fold(s[from:to]), from, to}) {
				return
			}
			from, afterSingle, punctuated = to, class == single, false
		}
	}
}

// fold returns a word without letter case, accents or differences of width.
func fold(word string) string {
	word = text.Head(word, 4*maxToken)
	if utf8.RuneCountInString(word) == len(word) {
		return text.Head(strings.ToLower(word), maxToken)
	}
	word = strings.Map(func(r rune) rune {
		if 0x300 <= r && r <= 0x36f || unicode.Is(unicode.Variation_Selector, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFKD.String(word))
	return text.Head(strings.ReplaceAll(word, "ß", "ss"), maxToken)
}

// laterParts yields an identifier from each of its parts on, except the first: for
// parseHTTPHeader, httpheader and header.
func (t token) laterParts(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		word := s[t.from:t.to]
		if word == t.folded || len(word) != len(t.folded) || len(word) > maxIdentifier {
			return
		}
		isUpper := func(i int) bool { return 'A' <= word[i] && word[i] <= 'Z' }
		isLower := func(i int) bool { return 'a' <= word[i] && word[i] <= 'z' }
		for i := 1; i < len(word)-1; i++ {
			if isUpper(i) && (isLower(i-1) || isLower(i+1)) && !yield(t.folded[i:]) {
				return
			}
		}
	}
}
