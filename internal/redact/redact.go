// Package redact takes credentials out of text.
//
// A Redactor applies the configured tokens, gitleaks' rules, and a few rules of
// its own for what people paste into a chat. One pass over the text finds every
// rule's keywords. A rule's pattern is compiled when its keyword is first seen,
// and is run only on the text around each hit. There is no way to turn a rule
// off, and a rule that does not compile is a panic, which a test rules out.
package redact

import (
	"slices"
	"strings"

	"handoff/internal/plumbing/text"
)

// Mark stands where a secret was.
const Mark = "[REDACTED]"

// margin is how far a secret may lie from the keyword that gives it away: the
// length of a large private key.
const margin = 8 << 10

// A Redactor finds secrets. It is safe for concurrent use.
type Redactor struct {
	known Tokens
}

// New returns a Redactor that also knows the given secrets, as Known does.
func New(secrets []string) *Redactor {
	return &Redactor{Known(secrets)}
}

// A span is a range of bytes.
type span struct{ from, to int }

// String returns s with a Mark in place of each secret.
func (r *Redactor) String(s string) string {
	return r.Part(s, 0, len(s))
}

// Part returns s[from:to], redacted in the light of the text around it, so that
// a secret that lies across either end leaves nothing behind.
func (r *Redactor) Part(s string, from, to int) string {
	start := max(from-margin, 0)
	s, from, to = s[start:min(to+margin, len(s))], from-start, to-start
	found := append(r.known.find(s), rules().find(s)...)
	slices.SortFunc(found, func(a, b span) int { return a.from - b.from })

	var b strings.Builder
	at := from
	for _, secret := range found {
		if secret.to <= at || secret.from >= to {
			continue
		}
		if secret.from > at || b.Len() == 0 {
			b.WriteString(s[at:max(at, secret.from)])
			b.WriteString(Mark)
		}
		at = min(secret.to, to)
	}
	if b.Len() == 0 {
		return s[from:to]
	}
	return b.String() + s[at:to]
}

// Cut redacts s and shortens it in the middle to at most n bytes. Its cost
// depends on n, however long s is.
func (r *Redactor) Cut(s string, n int) string {
	if len(s) > 2*n {
		head, tail := text.Head(s, n), text.Tail(s, n)
		s = r.Part(s, 0, len(head)) + " […] " + r.Part(s, len(s)-len(tail), len(s))
	} else {
		s = r.String(s)
	}
	return text.CutMiddle(s, n)
}
