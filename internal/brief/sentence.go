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
	cutMarker = " […] "
	// importantScore is the lowest score at which a sentence is worth keeping on its own. A
	// sentence reaches it with one signal word among ordinary words, or with no signal word if
	// its words are rare in the session.
	importantScore = 2.5
)

// A sentence is a sentence or a line of a text.
type sentence struct {
	offset int
	text   string
	score  float64
}

func splitSentences(s string) (list []sentence) {
	start := 0
	end := func(offset int) {
		if body := strings.TrimSpace(s[start:offset]); body != "" {
			list = append(list, sentence{offset: start + strings.Index(s[start:offset], body), text: body})
		}
		start = offset
	}
	for i, r := range s {
		switch r {
		case '\n', '。', '！', '？':
			end(i + utf8.RuneLen(r))
		case '.', '!', '?':
			// Do not split after the number of a list item, or in "e.g. this".
			if i+1 < len(s) && s[i+1] == ' ' && i-start > 3 && s[i-2] != '.' {
				end(i + 1)
			}
		}
	}
	end(len(s))
	return list
}

// wordHashes yields a case-insensitive hash of each word of s. Chinese and Japanese have
// no spaces, so each pair of their characters counts as a word.
func wordHashes(s string) iter.Seq[uint32] {
	const offsetBasis, prime = 2166136261, 16777619 // FNV-1a
	return func(yield func(uint32) bool) {
		word, previous := uint32(offsetBasis), rune(0)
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
			if word != offsetBasis && !yield(word) {
				return
			}
			word = offsetBasis
		}
		if word != offsetBasis {
			yield(word)
		}
	}
}

// signalWords holds the hashes of words that people and agents use to state a rule, a
// decision, an attempt or a finding.
var signalWords = sync.OnceValue(func() map[uint32]bool {
	set := map[uint32]bool{}
	for word := range wordHashes(`must never always don't avoid only important remember required requirement constraint prefer ensure keep
		decided decision chose chosen choosing opted settled instead rather because tradeoff
		tried attempted reverted abandoned rejected ruled didn't doesn't won't can't cannot isn't broke breaks worse
		found discovered learned realized noticed turns cause caused culprit reason actually confirmed note caveat gotcha workaround however
		remaining blocked unresolved
		必须 不要 不能 务必 注意 禁止 决定 选择 因为 改用 尝试 不行 放弃 发现 原因 原来 根因 结论`) {
		set[word] = true
	}
	return set
})

// wordCounts says how often each word occurs in a conversation. A sentence made of
// frequent words is probably routine, or a line of a log.
type wordCounts map[uint32]int32

func countWords(conversation []checkpoint.Entry) wordCounts {
	counts := wordCounts{}
	for _, e := range conversation {
		for word := range wordHashes(e.Text) {
			counts[word]++
		}
	}
	return counts
}

// score estimates the importance of a sentence, from 0 to about 7.
func (counts wordCounts) score(s string) float64 {
	count, signals, rarity := 0.0, 0.0, 0.0
	isSignal := signalWords()
	for word := range wordHashes(s) {
		count++
		rarity += 1 / math.Sqrt(float64(max(counts[word], 1)))
		if isSignal[word] {
			signals++
		}
	}
	if count < 3 {
		return 0
	}
	// A signal word counts for less if the other words are frequent.
	rarity = min(rarity/math.Sqrt(count), 1.5)
	score := 2*rarity + min(signals, 2)*min(0.5+2*rarity, 2)
	if signals == 0 && announcesNextStep(s) || len(s) > 600 || strings.ContainsAny(s[len(s)-1:], "{};|") {
		score /= 2 // what the agent is about to do, or code
	}
	return score
}

func announcesNextStep(s string) bool {
	return slices.ContainsFunc([]string{"Let me", "Let's", "Now ", "I'll ", "I’ll ", "I’m ", "Next", "让我", "现在"}, func(p string) bool { return strings.HasPrefix(s, p) })
}

// onlyAnnouncesNextStep reports whether a message says only what the agent will look at next.
func onlyAnnouncesNextStep(s string) bool {
	rest, ok := strings.CutPrefix(strings.TrimPrefix(strings.ToLower(text.Head(s, 40)), "now "), "let me ")
	verb, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(rest, "first "), "also "), " ")
	return ok && slices.Contains([]string{"look", "check", "read", "see", "verify", "examine", "find", "search", "run"}, verb) && len(s) < 120 && len(splitSentences(s)) == 1
}

// rankSentences returns the sentences of s, the best first.
func (counts wordCounts) rankSentences(s string) []sentence {
	list := splitSentences(s)
	inCode := false
	for i, sentence := range list {
		inCode = inCode != strings.HasPrefix(sentence.text, "```")
		list[i].score = counts.score(sentence.text)
		if inCode {
			list[i].score /= 4 // a line of code means little alone
		}
	}
	slices.SortStableFunc(list, func(a, b sentence) int { return cmp.Compare(b.score, a.score) })
	return list
}

func (counts wordCounts) bestScore(s string) float64 {
	score, _ := counts.scoreAndSize(s)
	return score
}

// scoreAndSize returns the score of the best sentence of s, and the bytes that
// shortenToBestSentences needs to keep all sentences with a similar score.
func (counts wordCounts) scoreAndSize(s string) (score float64, size int) {
	for i, sentence := range counts.rankSentences(s) {
		score = max(score, sentence.score)
		if i > 0 && sentence.score < max(importantScore, score*0.75) {
			break
		}
		size += len(sentence.text) + len(cutMarker)
	}
	return score, size + len(cutMarker)
}

// selectSentences returns the best of the ranked sentences that score at least minScore
// and fit in n bytes, counting one cutMarker each. The result is in text order.
func selectSentences(ranked []sentence, n int, minScore float64) (list []sentence) {
	for _, sentence := range ranked {
		if size := len(sentence.text) + len(cutMarker); sentence.score >= minScore && size <= n {
			list, n = append(list, sentence), n-size
		}
	}
	slices.SortFunc(list, func(a, b sentence) int { return a.offset - b.offset })
	return list
}

// joinSentences joins sentences of s, with a cutMarker wherever text is left out.
func joinSentences(s string, list []sentence) string {
	var b strings.Builder
	offset := 0
	for _, sentence := range append(list, sentence{offset: len(s)}) {
		if between := s[offset:sentence.offset]; len(between) > len(cutMarker) || strings.TrimSpace(between) != "" {
			b.WriteString(cutMarker)
		} else {
			b.WriteString(between)
		}
		b.WriteString(sentence.text)
		offset = sentence.offset + len(sentence.text)
	}
	return b.String()
}

// shortenToBestSentences shortens s to its best sentences.
func (counts wordCounts) shortenToBestSentences(s string, n int) string {
	ranked := counts.rankSentences(s)
	switch {
	case len(ranked) == 0:
		return ""
	case len(ranked[0].text)+2*len(cutMarker) > n:
		return text.CutMiddle(ranked[0].text, n)
	}
	return strings.TrimSpace(joinSentences(s, selectSentences(ranked, n-len(cutMarker), ranked[0].score/4)))
}

// shortenMiddle removes the middle of s, except for its important sentences.
func (counts wordCounts) shortenMiddle(s string, n int) string {
	// In a pasted log, an ordinary sentence scores well above the log lines, so lower the
	// threshold to keep it.
	ranked, minScore := counts.rankSentences(s), importantScore
	if len(ranked) > 0 {
		minScore = min(minScore, 0.1+1.5*ranked[len(ranked)/2].score)
	}
	// The start and the end get at least this much, plus what the middle does not use.
	head, tail := len(text.Head(s, n*35/100)), len(s)-len(text.Tail(s, n*15/100))
	kept := slices.DeleteFunc(selectSentences(ranked, n/2-len(cutMarker), minScore), func(k sentence) bool { return k.offset+len(k.text) <= head || k.offset >= tail })
	if len(kept) == 0 {
		return text.CutMiddle(s, n)
	}
	spare := n - len(cutMarker)
	for _, k := range kept {
		spare -= len(k.text) + len(cutMarker)
	}
	first, last := kept[0], kept[len(kept)-1]
	end := text.Tail(s[last.offset+len(last.text):], spare/3)
	start := text.Head(s[:first.offset], spare-len(end))
	end = text.Tail(s[last.offset+len(last.text):], spare-len(start))
	return joinSentences(s, slices.Concat([]sentence{{text: start}}, kept, []sentence{{offset: len(s) - len(end), text: end}}))
}
