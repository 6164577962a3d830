// Package text truncates, escapes and quotes text from users and agents, so that a
// terminal, a shell or a Markdown renderer does not interpret it.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// EscapeControls escapes control characters other than newline and tab, so that s is safe to
// print to a terminal.
func EscapeControls(s string) string {
	isControl := func(r rune) bool {
		return r != '\n' && r != '\t' && unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
	}
	plain := 0 // most text is printable ASCII, which need not be decoded
	for plain < len(s) && (s[plain] >= ' ' && s[plain] <= '~' || s[plain] == '\n' || s[plain] == '\t') {
		plain++
	}
	if utf8.ValidString(s[plain:]) && !strings.ContainsFunc(s[plain:], isControl) {
		return s
	}
	var b strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		if isControl(r) {
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Line returns s as a single line of at most n characters, escaped as by EscapeControls.
func Line(s string, n int) string {
	var line []rune
	for word := range strings.FieldsSeq(s) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		line = append(line, []rune(EscapeControls(Head(word, utf8.UTFMax*(n+1))))...)
		if len(line) > n {
			return string(line[:n-1]) + "…"
		}
	}
	return string(line)
}

// Head returns at most the first n bytes of s, cut between code points.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:max(n, 0)]
}

// Tail returns at most the last n bytes of s, cut between code points.
func Tail(s string, n int) string {
	start := min(max(len(s)-n, 0), len(s))
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[start:]
}

// CutMiddle shortens s to at most n bytes, keeping its start and its end.
func CutMiddle(s string, n int) string {
	const mark = " […] "
	if len(s) <= n || n <= len(mark) {
		return Head(s, n)
	}
	head := Head(s, (n-len(mark))/2)
	return head + mark + Tail(s, n-len(mark)-len(head))
}

// Fence returns s as a Markdown code block. The fence is longer than any run of backticks in s.
func Fence(s string) string {
	fence := backticks(s, 3)
	return fence + "\n" + strings.TrimRight(s, "\n") + "\n" + fence
}

// Code returns line as a Markdown code span. The delimiter is longer than any run of
// backticks in line.
func Code(line string) string {
	ticks := backticks(line, 1)
	if len(ticks) > 1 {
		line = " " + line + " "
	}
	return ticks + line + ticks
}

// backticks returns at least minLen backticks, and more than the longest run of them in s.
func backticks(s string, minLen int) string {
	run := 0
	for _, b := range []byte(s) {
		if b != '`' {
			run = 0
			continue
		}
		run++
		minLen = max(minLen, run+1)
	}
	return strings.Repeat("`", minLen)
}

// ShellQuote returns s as one word of a POSIX shell.
func ShellQuote(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@%+,", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// ShellLine quotes each word for a POSIX shell, and joins them with spaces.
func ShellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = ShellQuote(word)
	}
	return strings.Join(quoted, " ")
}
