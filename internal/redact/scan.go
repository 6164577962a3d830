package redact

import (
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

// A keywordIndex finds all keywords in one pass, by their first two bytes.
type keywordIndex struct {
	slot    [1 << 16]uint16 // index into buckets; zero for none
	buckets [][]keyword
}

var defaultIndex = sync.OnceValue(func() *keywordIndex {
	x := &keywordIndex{buckets: make([][]keyword, 1)}
	for _, r := range append(gitleaksRules(), chatRules()...) {
		for _, word := range r.keywords {
			slot := &x.slot[pairKey(word[0], word[1])]
			if *slot == 0 {
				*slot = uint16(len(x.buckets))
				x.buckets = append(x.buckets, nil)
			}
			x.buckets[*slot] = append(x.buckets[*slot], keyword{word, r})
		}
	}
	return x
})

// pairKey returns a case-insensitive key for two bytes. Bytes that are not letters may
// collide, which costs only one extra comparison.
func pairKey(a, b byte) uint16 { return uint16(a|0x20)<<8 | uint16(b|0x20) }

func (x *keywordIndex) find(s string) (found []span) {
	windows := map[*rule][]span{}
	for i := 0; i+1 < len(s); i++ {
		slot := x.slot[pairKey(s[i], s[i+1])]
		if slot == 0 {
			continue
		}
		for _, k := range x.buckets[slot] {
			end := i + len(k.word)
			if end > len(s) || s[end-1]|0x20 != k.word[len(k.word)-1]|0x20 || !strings.EqualFold(s[i:end], k.word) {
				continue
			}
			switch r := k.rule; {
			case r.findAt == nil:
				if r.precheck == nil || r.precheck(s, i, end) {
					windows[r] = addWindow(windows[r], s, i-r.before, end+r.after)
				}
			case len(found) == 0 || end+8 >= found[len(found)-1].to: // otherwise the keyword is inside a secret that was already found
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
func isAlnum(c byte) bool     { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }
func isTokenByte(c byte) bool { return isAlnum(c) || strings.IndexByte("_-.+/=", c) >= 0 }

// startsWord reports whether s[from] begins a word. A position after an escape such as \n
// also counts.
func startsWord(s string, from, _ int) bool {
	return from == 0 || !isAlnum(s[from-1]) || from > 1 && s[from-2] == '\\'
}
