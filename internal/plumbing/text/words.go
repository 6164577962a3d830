package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// CutMark stands where text was removed.
const CutMark = " […] "

// HeadWords returns at most the first n bytes of s, cut between words. It is empty if the
// first word is longer.
func HeadWords(s string, n int) string {
	end := len(Head(s, max(n, 0)))
	for !betweenWords(s, end) {
		_, size := utf8.DecodeLastRuneInString(s[:end])
		end -= size
	}
	return strings.TrimRightFunc(s[:end], unicode.IsSpace)
}

// TailWords is like HeadWords, for the last n bytes.
func TailWords(s string, n int) string {
	start := len(s) - len(Tail(s, max(n, 0)))
	for !betweenWords(s, start) {
		_, size := utf8.DecodeRuneInString(s[start:])
		start += size
	}
	return strings.TrimLeftFunc(s[start:], unicode.IsSpace)
}

// CutWords shortens s to at most n bytes. It keeps the start and the end, and cuts between
// words.
func CutWords(s string, n int) string {
	if len(s) <= n {
		return s
	}
	n -= len(CutMark)
	if n < 0 {
		return ""
	}
	tail := TailWords(s, n/3)
	return strings.TrimSpace(HeadWords(s, n-len(tail)) + CutMark + tail)
}

// betweenWords reports whether s may be cut at offset i. Chinese and Japanese have no
// spaces, and neither has compact JSON.
func betweenWords(s string, i int) bool {
	if i == 0 || i == len(s) {
		return true
	}
	before, _ := utf8.DecodeLastRuneInString(s[:i])
	after, _ := utf8.DecodeRuneInString(s[i:])
	separates := func(r rune) bool {
		return unicode.IsSpace(r) || r == ',' || r == '|' || r >= 0x2E80 && !unicode.Is(unicode.Hangul, r)
	}
	return separates(before) || separates(after)
}
