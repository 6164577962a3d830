package redact

import (
	"math"
	"slices"
	"strings"
	"sync"
)

// A rule finds one kind of secret in the text around its keywords.
type rule struct {
	keywords      []string // in lower case, and at least two bytes long
	before, after int      // how far around a keyword to look
	// precheck, if set, is a cheap test of the keyword at s[from:to]. It avoids most calls to
	// find.
	precheck func(s string, from, to int) bool
	find     func(window string) []span
	// findAt, if set, replaces before, after, precheck and find. It reads the secret directly
	// from the position of the keyword.
	findAt func(s string, from, to int) (span, bool)
}

type keyword struct {
	word string
	rule *rule
}

// A keywordIndex finds all keywords in one pass, by their first three bytes. Both of its tables
// are indexed by a pairKey.
type keywordIndex struct {
	third    [1 << 10]uint32 // the thirdBit of each byte that follows the pair in a keyword
	keywords [1 << 10][]keyword
}

var defaultIndex = sync.OnceValue(func() *keywordIndex {
	x := new(keywordIndex)
	for _, r := range append(gitleaksRules(), chatRules()...) {
		for _, word := range r.keywords {
			pair := pairKey(word[0], word[1])
			x.keywords[pair] = append(x.keywords[pair], keyword{word, r})
			if len(word) == 2 {
				x.third[pair] = math.MaxUint32
			} else {
				x.third[pair] |= thirdBit(word[2])
			}
		}
	}
	return x
})

// pairKey and thirdBit use the low five bits of a byte, which are the same for a letter in either
// case. Other bytes collide, which costs only one extra comparison.
func pairKey(a, b byte) int  { return int(a&0x1f)<<5 | int(b&0x1f) }
func thirdBit(c byte) uint32 { return 1 << (c & 0x1f) }

// next returns the first position from i on at which a keyword may begin, or len(s).
func (x *keywordIndex) next(s string, i int) int {
	for ; i+2 < len(s); i++ {
		if x.third[pairKey(s[i], s[i+1])]&thirdBit(s[i+2]) != 0 {
			return i
		}
	}
	return len(s)
}

func (x *keywordIndex) find(s string) (found []span) {
	windows := map[*rule][]span{}
	for i := x.next(s, 0); i < len(s); i = x.next(s, i+1) {
		for _, k := range x.keywords[pairKey(s[i], s[i+1])] {
			end := i + len(k.word)
			if end > len(s) || s[end-1]|0x20 != k.word[len(k.word)-1]|0x20 || !strings.EqualFold(s[i:end], k.word) {
				continue
			}
			switch r := k.rule; {
			case r.findAt == nil:
				if r.precheck == nil || r.precheck(s, i, end) {
					windows[r] = addWindow(windows[r], s, i-r.before, end+r.after)
				}
			case len(found) == 0 || i < found[len(found)-1].from || end+8 >= found[len(found)-1].to: // otherwise the keyword is inside a secret that was already found
				if secret, ok := r.findAt(s, i, end); ok {
					found = append(found, secret)
				}
			}
		}
	}
	for r, list := range windows {
		for _, w := range list {
			for _, secret := range r.find(s[w.from:w.to]) {
				found = append(found, span{w.from + secret.from, w.from + secret.to})
			}
		}
	}
	return found
}

// addWindow appends a range to a sorted list. It extends the range so that it does not end
// inside a token, and merges it with the previous range if they touch.
func addWindow(list []span, s string, from, to int) []span {
	from, to = max(from, 0), min(to, len(s))
	if n := len(list); n > 0 && from <= list[n-1].to {
		if to <= list[n-1].to {
			return list
		}
		from, list = list[n-1].from, list[:n-1]
	}
	for limit := min(to+maxSecretDistance, len(s)); to < limit && isTokenByte(s[to]); {
		to++
	}
	return append(list, span{from, min(to+1, len(s))})
}

func isDigit(c byte) bool     { return '0' <= c && c <= '9' }
func isLower(c byte) bool     { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool     { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool    { return isLower(c | 0x20) }
func isAlnum(c byte) bool     { return isDigit(c) || isLetter(c) }
func isNameByte(c byte) bool  { return isAlnum(c) || c == '_' || c == '-' || c == '.' }
func isTokenByte(c byte) bool { return isNameByte(c) || c == '+' || c == '/' || c == '=' }

// prefixLength returns how many bytes at the start of s pass a test.
func prefixLength(s string, test func(byte) bool) (n int) {
	for n < len(s) && test(s[n]) {
		n++
	}
	return n
}

// following returns the text after s[at-1], up to n bytes.
func following(s string, at, n int) string { return s[at:min(at+n, len(s))] }

// preceding returns the text before s[at], up to n bytes.
func preceding(s string, at, n int) string { return s[max(at-n, 0):at] }

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func hasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// startsWord reports whether s[from] begins a word. A position after an escape such as \n
// also counts.
func startsWord(s string, from, _ int) bool {
	return from == 0 || !isAlnum(s[from-1]) || from > 1 && s[from-2] == '\\'
}
