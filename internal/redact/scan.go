package redact

import (
	"strings"
	"sync"
)

// A rule finds one kind of secret in the text around its keywords.
type rule struct {
	keywords      []string // in lower case, and at least two bytes long
	before, after int      // how far around a keyword to look
	// worth, if set, is a cheap test of the keyword at s[from:to] that spares
	// most calls of find.
	worth func(s string, from, to int) bool
	find  func(window string) []span
	// at, in place of all those, reads the secret straight from the keyword on.
	at func(s string, from, to int) (span, bool)
}

type keyword struct {
	word string
	rule *rule
}

// An index finds all keywords in one pass, by their first two bytes.
type index struct {
	slot    [1 << 16]uint16 // into buckets; zero for none
	buckets [][]keyword
}

var rules = sync.OnceValue(func() *index {
	x := &index{buckets: make([][]keyword, 1)}
	for _, r := range append(gitleaksRules(), ownRules()...) {
		for _, word := range r.keywords {
			slot := &x.slot[pair(word[0], word[1])]
			if *slot == 0 {
				*slot = uint16(len(x.buckets))
				x.buckets = append(x.buckets, nil)
			}
			x.buckets[*slot] = append(x.buckets[*slot], keyword{word, r})
		}
	}
	return x
})

// pair folds the case of letters. Other bytes may collide, which costs only a
// comparison.
func pair(a, b byte) uint16 { return uint16(a|0x20)<<8 | uint16(b|0x20) }

func (x *index) find(s string) (found []span) {
	windows := map[*rule][]span{}
	for i := 0; i+1 < len(s); i++ {
		slot := x.slot[pair(s[i], s[i+1])]
		if slot == 0 {
			continue
		}
		for _, k := range x.buckets[slot] {
			end := i + len(k.word)
			if end > len(s) || s[end-1]|0x20 != k.word[len(k.word)-1]|0x20 || !strings.EqualFold(s[i:end], k.word) {
				continue
			}
			switch r := k.rule; {
			case r.at == nil:
				if r.worth == nil || r.worth(s, i, end) {
					windows[r] = widen(windows[r], s, i-r.before, end+r.after)
				}
			case len(found) == 0 || end+8 >= found[len(found)-1].to: // else it is deep in a secret already
				if secret, ok := r.at(s, i, end); ok {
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

// widen adds a window to an ordered list. The window grows so as not to end
// inside a token, and joins the previous one if they touch.
func widen(list []span, s string, from, to int) []span {
	from, to = max(from, 0), min(to, len(s))
	if n := len(list); n > 0 && from <= list[n-1].to {
		if to <= list[n-1].to {
			return list
		}
		from, list = list[n-1].from, list[:n-1]
	}
	for limit := min(to+margin, len(s)); to < limit && inToken(s[to]); {
		to++
	}
	return append(list, span{from, min(to+1, len(s))})
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }
func inToken(c byte) bool { return isAlnum(c) || strings.IndexByte("_-.+/=", c) >= 0 }

// startsWord reports whether s[from] begins a word, as it does after an escaped
// newline.
func startsWord(s string, from, _ int) bool {
	return from == 0 || !isAlnum(s[from-1]) || from > 1 && s[from-2] == '\\'
}
