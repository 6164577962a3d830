package brief

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/text"
)

const (
	gap = " […] "
	// telling is the score from which a sentence is worth keeping on its own: one
	// cue in ordinary words, or no cue and words that are new to the session.
	telling = 2.5
)

// A sentence is a sentence or a line of a text.
type sentence struct {
	at    int
	text  string
	score float64
}

func sentences(s string) (list []sentence) {
	start := 0
	end := func(at int) {
		if body := strings.TrimSpace(s[start:at]); body != "" {
			list = append(list, sentence{at: start + strings.Index(s[start:at], body), text: body})
		}
		start = at
	}
	for i, r := range s {
		switch r {
		case '\n', '。', '！', '？':
			end(i + utf8.RuneLen(r))
		case '.', '!', '?':
			// Not after the number of a list item, or in "e.g. this".
			if i+1 < len(s) && s[i+1] == ' ' && i-start > 3 && s[i-2] != '.' {
				end(i + 1)
			}
		}
	}
	end(len(s))
	return list
}

// words yields a hash of each word of s, whatever its case. Chinese and Japanese
// have no spaces, so there each pair of characters stands for a word.
func words(s string) iter.Seq[uint32] {
	const empty, prime = 2166136261, 16777619 // FNV-1a
	return func(yield func(uint32) bool) {
		word, previous := uint32(empty), rune(0)
		for _, r := range s {
			switch {
			case 'a' <= r|0x20 && r|0x20 <= 'z':
				word = (word ^ uint32(r|0x20)) * prime
				continue
			case r == '\'' || r == '’':
				continue
			case r >= 0x2E80 && unicode.IsLetter(r):
				if previous != 0 && !yield(uint32(previous)*prime^uint32(r)) {
					return
				}
				previous = r
			case r >= utf8.RuneSelf && unicode.IsLetter(r):
				word = (word ^ uint32(unicode.ToLower(r))) * prime
				continue
			default:
				previous = 0
			}
			if word != empty && !yield(word) {
				return
			}
			word = empty
		}
		if word != empty {
			yield(word)
		}
	}
}

// cues are the words with which people and agents state a rule, a decision, an
// attempt or a finding.
var cues = sync.OnceValue(func() map[uint32]bool {
	set := map[uint32]bool{}
	for word := range words(`must never always don't avoid only important remember required requirement constraint prefer ensure keep
		decided decision chose chosen choosing opted settled instead rather because tradeoff
		tried attempted reverted abandoned rejected ruled didn't doesn't won't can't cannot isn't broke breaks worse
		found discovered learned realized noticed turns cause caused culprit reason actually confirmed note caveat gotcha workaround however
		remaining blocked unresolved
		必须 不要 不能 务必 注意 禁止 决定 选择 因为 改用 尝试 不行 放弃 发现 原因 原来 根因 结论`) {
		set[word] = true
	}
	return set
})

// A vocabulary counts the words of a conversation. A sentence in words that
// recur all through it is routine, or a line of a log.
type vocabulary map[uint32]int32

func newVocabulary(conversation []checkpoint.Entry) vocabulary {
	v := vocabulary{}
	for _, e := range conversation {
		for word := range words(e.Text) {
			v[word]++
		}
	}
	return v
}

// score tells how much a sentence is likely to matter, from 0 to about 7.
func (v vocabulary) score(s string) float64 {
	count, cued, novelty := 0.0, 0.0, 0.0
	isCue := cues()
	for word := range words(s) {
		count++
		novelty += 1 / math.Sqrt(float64(max(v[word], 1)))
		if isCue[word] {
			cued++
		}
	}
	if count < 3 {
		return 0
	}
	// A cue counts for less in a sentence that is otherwise routine.
	novelty = min(novelty/math.Sqrt(count), 1.5)
	score := 2*novelty + min(cued, 2)*min(0.5+2*novelty, 2)
	if cued == 0 && announces(s) || len(s) > 600 || strings.ContainsAny(s[len(s)-1:], "{};|") {
		score /= 2 // what the agent is about to do, or code
	}
	return score
}

func announces(s string) bool {
	return slices.ContainsFunc([]string{"Let me", "Let's", "Now ", "I'll ", "I’ll ", "I’m ", "Next", "让我", "现在"}, func(p string) bool { return strings.HasPrefix(s, p) })
}

// idle reports whether a message says only what the agent will look at next.
func idle(s string) bool {
	rest, ok := strings.CutPrefix(strings.TrimPrefix(strings.ToLower(text.Head(s, 40)), "now "), "let me ")
	verb, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(rest, "first "), "also "), " ")
	return ok && slices.Contains([]string{"look", "check", "read", "see", "verify", "examine", "find", "search", "run"}, verb) && len(s) < 120 && len(sentences(s)) == 1
}

// ranked returns the sentences of s, the best first.
func (v vocabulary) ranked(s string) []sentence {
	list := sentences(s)
	code := false
	for i, sentence := range list {
		code = code != strings.HasPrefix(sentence.text, "```")
		list[i].score = v.score(sentence.text)
		if code {
			list[i].score /= 4 // a line of code means little alone
		}
	}
	slices.SortStableFunc(list, func(a, b sentence) int { return cmp.Compare(b.score, a.score) })
	return list
}

func (v vocabulary) best(s string) float64 {
	score, _ := v.appraise(s)
	return score
}

// appraise returns the score of the best sentence of s, and the room that
// extract needs for those that are about as good.
func (v vocabulary) appraise(s string) (score float64, size int) {
	for i, sentence := range v.ranked(s) {
		score = max(score, sentence.score)
		if i > 0 && sentence.score < max(telling, score*0.75) {
			break
		}
		size += len(sentence.text) + len(gap)
	}
	return score, size + len(gap)
}

// pick returns, in their own order, the best of ranked sentences that score at
// least least and fit in n bytes with a gap each.
func pick(ranked []sentence, n int, least float64) (list []sentence) {
	for _, sentence := range ranked {
		if size := len(sentence.text) + len(gap); sentence.score >= least && size <= n {
			list, n = append(list, sentence), n-size
		}
	}
	slices.SortFunc(list, func(a, b sentence) int { return a.at - b.at })
	return list
}

// join writes sentences of s with a gap wherever something lay between them.
func join(s string, list []sentence) string {
	var b strings.Builder
	at := 0
	for _, sentence := range append(list, sentence{at: len(s)}) {
		if between := s[at:sentence.at]; len(between) > len(gap) || strings.TrimSpace(between) != "" {
			b.WriteString(gap)
		} else {
			b.WriteString(between)
		}
		b.WriteString(sentence.text)
		at = sentence.at + len(sentence.text)
	}
	return b.String()
}

// extract shortens s to its best sentences.
func (v vocabulary) extract(s string, n int) string {
	ranked := v.ranked(s)
	switch {
	case len(ranked) == 0:
		return ""
	case len(ranked[0].text)+2*len(gap) > n:
		return text.CutMiddle(ranked[0].text, n)
	}
	return strings.TrimSpace(join(s, pick(ranked, n-len(gap), ranked[0].score/4)))
}

// abridge cuts s in the middle, but keeps the telling sentences that lay there.
func (v vocabulary) abridge(s string, n int) string {
	// In a pasted log, even plain words stand out from the lines around them.
	ranked, least := v.ranked(s), telling
	if len(ranked) > 0 {
		least = min(least, 0.1+1.5*ranked[len(ranked)/2].score)
	}
	// The ends get at least this, and whatever the middle does not use.
	head, tail := len(text.Head(s, n*35/100)), len(s)-len(text.Tail(s, n*15/100))
	kept := slices.DeleteFunc(pick(ranked, n/2-len(gap), least), func(k sentence) bool { return k.at+len(k.text) <= head || k.at >= tail })
	if len(kept) == 0 {
		return text.CutMiddle(s, n)
	}
	spare := n - len(gap)
	for _, k := range kept {
		spare -= len(k.text) + len(gap)
	}
	first, last := kept[0], kept[len(kept)-1]
	end := text.Tail(s[last.at+len(last.text):], spare/3)
	start := text.Head(s[:first.at], spare-len(end))
	end = text.Tail(s[last.at+len(last.text):], spare-len(start))
	return join(s, slices.Concat([]sentence{{text: start}}, kept, []sentence{{at: len(s) - len(end), text: end}}))
}
