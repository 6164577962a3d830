// Package redact removes credentials from text.
//
// A Redactor applies the configured tokens, gitleaks' rules, and a few extra rules for
// what people write in a chat. One pass over the text finds the keywords of all rules. A
// rule's pattern is compiled when its keyword is first seen, and runs only on the text
// around each keyword. Rules cannot be turned off. A rule that does not compile causes a
// panic, and a test checks that all of them compile.
package redact

import (
	"slices"
	"strings"

	"handoff/internal/plumbing/text"
)

// Marker replaces each secret.
const Marker = "[REDACTED]"

// maxSecretDistance is how many bytes a secret may extend from its keyword. It is the
// length of a large private key.
const maxSecretDistance = 8 << 10

// maxJudged is how many bytes of a word are looked at to decide whether it is a secret.
const maxJudged = 256

// A Redactor finds secrets. It is safe for concurrent use.
type Redactor struct {
	known Scrubber
}

// New returns a Redactor that also removes the given secrets, as a Scrubber does.
func New(secrets []string) *Redactor {
	return &Redactor{NewScrubber(secrets)}
}

// A span is a range of bytes.
type span struct{ from, to int }

// String returns s with each secret replaced by [REDACTED].
func (r *Redactor) String(s string) string {
	return r.Substring(s, 0, len(s))
}

// Substring returns s[from:to], redacted. It also scans the surrounding text, so that a secret
// that crosses either end of the range is removed completely.
func (r *Redactor) Substring(s string, from, to int) string {
	start := max(from-maxSecretDistance, 0)
	s, from, to = s[start:min(to+maxSecretDistance, len(s))], from-start, to-start
	found := append(r.known.find(s), defaultIndex().find(s)...)
	slices.SortFunc(found, func(a, b span) int { return a.from - b.from })

	var b strings.Builder
	offset := from
	for _, secret := range found {
		if secret.to <= offset || secret.from >= to {
			continue
		}
		if secret.from > offset || b.Len() == 0 {
			b.WriteString(s[offset:max(offset, secret.from)])
			b.WriteString(Marker)
		}
		offset = min(secret.to, to)
	}
	if b.Len() == 0 {
		return s[from:to]
	}
	return b.String() + s[offset:to]
}

// Truncate redacts s and shortens it in the middle to at most n bytes. Its cost depends on n,
// not on the length of s.
func (r *Redactor) Truncate(s string, n int) string {
	if len(s) > 2*n {
		head, tail := text.Head(s, n), text.Tail(s, n)
		s = r.Substring(s, 0, len(head)) + " […] " + r.Substring(s, len(s)-len(tail), len(s))
	} else {
		s = r.String(s)
	}
	return text.CutMiddle(s, n)
}
