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

// importantScore is the lowest score at which a sentence is worth keeping on its own. A
// sentence reaches it with one signal word among ordinary words, or with no signal word if
// its words are rare in the session.
const importantScore = 2.5

// A sentence is a sentence, a line or a paragraph of a text.
type sentence struct {
	offset int
	text   string
	score  float64
}

func (s sentence) end() int { return s.offset + len(s.text) }

// mayEndSentence is true for the first byte of each character that splitSentences looks for.
// In UTF-8, "。" begins with 0xe3, and "！" and "？" with 0xef.
var mayEndSentence = [256]bool{'\n': true, '[': true, '.': true, '!': true, '?': true, 0xe3: true, 0xef: true}

func splitSentences(s string) (list []sentence) {
	start := 0
	end := func(offset int) {
		if body := strings.TrimSpace(s[start:offset]); body != "" {
			list = append(list, sentence{offset: start + strings.Index(s[start:offset], body), text: body})
		}
		start = offset
	}
	for i := range len(s) {
		if !mayEndSentence[s[i]] {
			continue
		}
		switch r, size := utf8.DecodeRuneInString(s[i:]); r {
		case '\n', '。', '！', '？':
			end(i + size)
		case '[':
			// A text may have been cut before, in an earlier brief.
			if mark := strings.TrimSpace(text.CutMark); strings.HasPrefix(s[i:], mark) {
				end(i)
				start = i + len(mark)
			}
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
type wordCounts map[uint32]*wordCount

type wordCount struct {
	uses     int32
	isSignal bool // kept here so that scoring a word takes one lookup
}

func countWords(conversation []checkpoint.Entry) wordCounts {
	counts := wordCounts{}
	for word := range signalWords() {
		counts[word] = &wordCount{isSignal: true}
	}
	for _, e := range conversation {
		for word := range wordHashes(e.Text) {
			if known := counts[word]; known != nil {
				known.uses++
			} else {
				counts[word] = &wordCount{uses: 1}
			}
		}
	}
	return counts
}

// score estimates the importance of a sentence, from 0 to about 7.
func (counts wordCounts) score(s string) float64 {
	count, signals, rarity := 0.0, 0.0, 0.0
	for word := range wordHashes(s) {
		var known wordCount
		if found := counts[word]; found != nil {
			known = *found
		}
		count++
		rarity += 1 / math.Sqrt(float64(max(known.uses, 1)))
		if known.isSignal {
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
	return slices.ContainsFunc([]string{"Let me", "Let's", "Now ", "I'll ", "I’ll ", "I’m ", "Next", "Want me to", "Would you like", "让我", "现在"}, func(p string) bool { return strings.HasPrefix(s, p) })
}

// onlyAnnouncesNextStep reports whether a message says only what the agent will do next, with
// no reason.
func onlyAnnouncesNextStep(s string) bool {
	if len(s) > 160 || slices.ContainsFunc(splitSentences(s), func(k sentence) bool { return len(k.text) > 15 && !announcesNextStep(k.text) }) {
		return false
	}
	for word := range wordHashes(s) {
		if signalWords()[word] {
			return false
		}
	}
	return announcesNextStep(s) || strings.HasSuffix(s, ":")
}

// scoreSentences returns the sentences of s, in order.
func (counts wordCounts) scoreSentences(s string) []sentence {
	list := splitSentences(s)
	inCode := false
	for i, sentence := range list {
		inCode = inCode != strings.HasPrefix(sentence.text, "```")
		list[i].score = counts.score(sentence.text)
		if inCode || isOutput(sentence.text) {
			list[i].score /= 4 // a line of code or of a log means little alone
		}
	}
	return list
}

// isOutput reports whether a line seems to be printed by a program, and not typed: it has
// columns, or begins with a time, a log level, a rule or a frame of a stack.
func isOutput(line string) bool {
	start := strings.TrimLeft(line, "[")
	first, _, _ := strings.Cut(start, " ")
	switch strings.TrimRight(first, ":]") {
	case "TRACE", "DEBUG", "INFO", "WARN", "warning", "PASS", "---", "===":
		return true
	case "at", "File":
		return strings.HasSuffix(line, ")") || strings.Contains(line, `", line `)
	}
	isTime := len(first) >= 8 && first[0] >= '0' && first[0] <= '9' && strings.Contains(text.Head(start, 20), ":") && strings.Trim(first, "0123456789-/:.,TZ+]") == ""
	return isTime || strings.Contains(line, "\t")
}

func sortByScore(list []sentence) {
	slices.SortStableFunc(list, func(a, b sentence) int { return cmp.Compare(b.score, a.score) })
}

func (counts wordCounts) bestScore(s string) (best float64) {
	for _, sentence := range counts.scoreSentences(s) {
		best = max(best, sentence.score)
	}
	return best
}
