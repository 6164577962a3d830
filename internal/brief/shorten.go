package brief

import (
	"slices"
	"strings"

	"handoff/internal/plumbing/text"
)

// maxPassageBytes is the size over which a paragraph is divided into its lines, and a line
// into its sentences.
const maxPassageBytes = 450

// rankPassages returns the parts of s that can be understood alone, the best first. A passage
// has the score of its best sentence.
func (counts wordCounts) rankPassages(s string) []sentence {
	sentences := counts.scoreSentences(s)
	passages := merge(s, sentences, func(between string) bool { return !strings.Contains(between, "\n") })
	passages = merge(s, passages, func(between string) bool { return strings.Count(between, "\n") == 1 })
	sortByScore(passages)
	return passages
}

// merge makes one passage of each run of neighbours that belong together, if it is short enough.
func merge(s string, list []sentence, together func(between string) bool) (merged []sentence) {
	for start := 0; start < len(list); {
		end, score := start+1, list[start].score
		for end < len(list) && together(s[list[end-1].end():list[end].offset]) {
			score = max(score, list[end].score)
			end++
		}
		if body := s[list[start].offset:list[end-1].end()]; len(body) <= maxPassageBytes {
			merged = append(merged, sentence{list[start].offset, body, score})
		} else {
			merged = append(merged, list[start:end]...)
		}
		start = end
	}
	return merged
}

// scoreAndSize returns the score of the best passage of s, and the bytes that
// shortenToBestPassages needs to keep all passages with a similar score.
func (counts wordCounts) scoreAndSize(s string) (score float64, size int) {
	for i, passage := range counts.rankPassages(s) {
		score = max(score, passage.score)
		if i > 0 && passage.score < max(importantScore, score*0.75) {
			break
		}
		size += len(passage.text) + len(text.CutMark)
	}
	if len(s) <= wholeMessageBytes {
		return score, len(s)
	}
	return score, size + len(text.CutMark)
}

// shortenToBestPassages shortens s to its best passages. It returns nothing rather than a part
// of a short message or of a passage.
func (counts wordCounts) shortenToBestPassages(s string, n int) string {
	ranked := counts.rankPassages(s)
	if len(s) <= wholeMessageBytes || len(ranked) == 0 {
		return ""
	}
	kept := selectSentences(ranked, n-len(text.CutMark), ranked[0].score/2)
	if len(kept) == 0 {
		return ""
	}
	return strings.TrimSpace(joinSentences(s, kept))
}

// selectSentences returns the best of the ranked sentences that score at least minScore
// and fit in n bytes, counting one cut mark each. The result is in text order.
func selectSentences(ranked []sentence, n int, minScore float64) (list []sentence) {
	for _, sentence := range ranked {
		if size := len(sentence.text) + len(text.CutMark); sentence.score >= minScore && size <= n {
			list, n = append(list, sentence), n-size
		}
	}
	slices.SortFunc(list, func(a, b sentence) int { return a.offset - b.offset })
	return list
}

// joinSentences joins sentences of s, with a cut mark wherever text is left out.
func joinSentences(s string, list []sentence) string {
	var b strings.Builder
	offset := 0
	for _, sentence := range append(list, sentence{offset: len(s)}) {
		if between := s[offset:sentence.offset]; len(between) > len(text.CutMark) || strings.TrimSpace(between) != "" {
			b.WriteString(text.CutMark)
		} else {
			b.WriteString(between)
		}
		b.WriteString(sentence.text)
		offset = sentence.end()
	}
	return b.String()
}

// shortenMiddle removes the middle of s, except for its important sentences.
func (counts wordCounts) shortenMiddle(s string, n int) string {
	// In a pasted log, an ordinary sentence scores well above the log lines, so lower the
	// threshold to keep it.
	ranked, minScore := counts.scoreSentences(s), importantScore
	favorTyped(ranked)
	sortByScore(ranked)
	if len(ranked) > 0 {
		minScore = min(minScore, 0.1+1.5*ranked[len(ranked)/2].score)
	}
	// The start and the end get at least this much, plus what the middle does not use.
	head, tail := len(startOf(s, n*30/100)), len(s)-len(endOf(s, n*15/100))
	kept := slices.DeleteFunc(selectSentences(ranked, n/2-len(text.CutMark), minScore), func(k sentence) bool { return k.end() <= head || k.offset >= tail })
	spare, before, after := n-len(text.CutMark), s, s
	for _, k := range kept {
		spare -= len(k.text) + len(text.CutMark)
	}
	if len(kept) > 0 {
		before, after = s[:kept[0].offset], s[kept[len(kept)-1].end():]
	}
	start := startOf(before, spare-len(endOf(after, spare/3)))
	end := endOf(after, spare-len(start))
	return joinSentences(s, slices.Concat([]sentence{{text: start}}, kept, []sentence{{offset: len(s) - len(end), text: end}}))
}

// favorTyped makes every typed sentence important, if most of the list is a program's output.
func favorTyped(list []sentence) {
	var typed []int
	for i, sentence := range list {
		if !isOutput(sentence.text) {
			typed = append(typed, i)
		}
	}
	for _, i := range typed {
		if len(typed) < len(list)/2 && list[i].score > 0 {
			list[i].score += importantScore
		}
	}
}

// startOf returns at most the first n bytes of s. It ends with a line or a sentence, unless
// that would waste half of n.
func startOf(s string, n int) string {
	start := text.HeadWords(s, n)
	end := max(strings.LastIndexByte(start, '\n'), strings.LastIndex(start, ". ")+1)
	if len(s) > n && end > len(start)/2 {
		return start[:end]
	}
	return start
}

// endOf is like startOf, for the last n bytes.
func endOf(s string, n int) string {
	end := text.TailWords(s, n)
	for _, separator := range []string{"\n", ". "} {
		if before, rest, found := strings.Cut(end, separator); found && len(s) > n && len(before) < len(rest) {
			return rest
		}
	}
	return end
}
