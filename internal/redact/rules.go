package redact

import (
	"regexp"
	"strings"
)

// ownRules cover what gitleaks, which is made for source files, lets through.
func ownRules() []*rule {
	return []*rule{
		{
			keywords: []string{"sk-"}, before: 2, after: 30, worth: startsWord,
			find: group(lazy(`(sk-[\w-]{16,})`), looksRandom),
		},
		{
			keywords: []string{"bearer "}, after: 30,
			find: group(lazy(`(?i)bearer +([\w.~+/-]{8,}=*)`), looksRandom),
		},
		{
			keywords: []string{"authorization"}, after: 60,
			find: group(lazy(`(?i)authorization\\?["']?\s*[:=]\s*\\?["']?(?:basic|bearer|token) +([\w.~+/-]{8,}=*)`), func(v string) bool { return !isPlaceholder(v) }),
		},
		{
			keywords: []string{"://"}, after: 300, worth: hasUserInfo,
			find: group(lazy(`://[^\s/:"'<>]*:([^\s/"'<>]+)@[\w\[]`), func(v string) bool { return !isPlaceholder(v) }),
		},
		{keywords: []string{"private key"}, at: privateKeyAt},
		{keywords: []string{"pass", "pwd", "secret", "token", "key", "credential", "密码"}, at: assignedAt},
	}
}

// group finds the first group of each match that is a secret.
func group(pattern func() *regexp.Regexp, secret func(string) bool) func(string) []span {
	return func(s string) (found []span) {
		for _, m := range pattern().FindAllStringSubmatchIndex(s, -1) {
			if secret(s[m[2]:m[3]]) {
				found = append(found, span{m[2], m[3]})
			}
		}
		return found
	}
}

// looksRandom tells a key from words such as "sk-fading-circle".
func looksRandom(s string) bool {
	capitals := 0
	for _, c := range []byte(s) {
		if 'A' <= c && c <= 'Z' {
			capitals++
		}
	}
	return hasDigit(s) || capitals > 4 && s != strings.ToUpper(s)
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

var placeholder = lazy(`^(?:\$[{(]|\$[A-Za-z_]+$|\$[A-Z_][A-Z0-9_]*$|\$\d$|%\w+%$|%[sqv]$|[{<]|\[REDACTED|#\{|[*.xX…•]+$|(?i:your|my)[_-]?(?i:api|key|token|pass|secret)[A-Za-z_-]*$|[A-Z]+(?:_[A-Z]+)+$)`)

// isPlaceholder reports whether a value only stands for a secret.
func isPlaceholder(s string) bool { return placeholder().MatchString(s) }

func hasUserInfo(s string, _, to int) bool {
	rest := s[to:min(to+300, len(s))]
	i := strings.IndexAny(rest, "@/ \n")
	return i > 0 && rest[i] == '@'
}

// What may separate the lines of a key: newlines, escaped or not, the quotes of
// source code, and the line numbers of a file viewer.
const keyBreak = `(?:\\+[nr]|\s\d+(?:→|\t|: ?)|[\s"',+>#-])`

var (
	keyStart = lazy(`^(?:` + keyBreak + `*(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*)*` +
		keyBreak + `*([A-Za-z0-9+/=]{16,}(?:` + keyBreak + `+[A-Za-z0-9+/=]{16,})*(?:\n[A-Za-z0-9+/=]+(?m:$))?)`)
	keyEnd = lazy(`((?:[A-Za-z0-9+/=]{16,}` + keyBreak + `+)*[A-Za-z0-9+/=]{16,}(?:` + keyBreak + `+[A-Za-z0-9+/=]+)?)` + keyBreak + `*$`)
	base64 = lazy(`[A-Za-z0-9+/]{40}`)
)

// privateKeyAt finds the body of the PEM block whose first or last line holds the
// keyword, also where its other end was cut off.
func privateKeyAt(s string, from, to int) (span, bool) {
	body, armored := strings.CutPrefix(strings.TrimPrefix(s[to:min(to+margin, len(s))], " BLOCK"), "-----")
	line := strings.LastIndex(s[max(from-30, 0):from], "-----")
	if !armored || line < 0 {
		return span{}, false
	}
	line += max(from-30, 0)
	if strings.HasPrefix(s[line:], "-----END") {
		start := max(line-margin, 0)
		start += strings.LastIndex(s[start:line], "-----") + 1
		if m := keyEnd().FindStringSubmatchIndex(s[start:line]); m != nil {
			return span{start + m[2], start + m[3]}, true
		}
		return span{}, false
	}
	at := min(to+margin, len(s)) - len(body)
	if whole, rest, _ := strings.Cut(body, "-----"); strings.HasPrefix(rest, "END") && base64().MatchString(whole) {
		return span{at, at + len(whole)}, true
	}
	if m := keyStart().FindStringSubmatchIndex(body); m != nil {
		return span{at + m[2], at + m[3]}, true
	}
	return span{}, false
}
