package redact

import (
	"regexp"
	"strings"
)

// chatRules find secrets that gitleaks misses, because gitleaks is made for source files.
func chatRules() []*rule {
	return []*rule{
		{
			keywords: []string{"sk-"}, before: 2, after: 30, precheck: startsWord,
			find: firstGroupFinder(lazyRegexp(`(sk-[\w-]{16,})`), looksRandom),
		},
		{
			keywords: []string{"bearer "}, after: 30,
			find: firstGroupFinder(lazyRegexp(`(?i)bearer +([\w.~+/-]{8,}=*)`), looksRandom),
		},
		{
			keywords: []string{"authorization"}, after: 60,
			find: firstGroupFinder(lazyRegexp(`(?i)authorization\\?["']?\s*[:=]\s*\\?["']?(?:basic|bearer|token) +([\w.~+/-]{8,}=*)`), func(v string) bool { return !isPlaceholder(v) }),
		},
		{
			keywords: []string{"://"}, after: 300, precheck: hasUserInfo,
			find: firstGroupFinder(lazyRegexp(`://[^\s/:"'<>]*:([^\s/"'<>]+)@[\w\[]`), func(v string) bool { return !isPlaceholder(v) }),
		},
		{keywords: []string{"private key"}, findAt: findPrivateKey},
		{keywords: []string{"pass", "pwd", "secret", "token", "key", "credential", "密码"}, findAt: findAssignedSecret},
	}
}

// firstGroupFinder returns a function that finds the first group of each match of pattern,
// if secret accepts that group.
func firstGroupFinder(pattern func() *regexp.Regexp, secret func(string) bool) func(string) []span {
	return func(s string) (found []span) {
		for _, m := range pattern().FindAllStringSubmatchIndex(s, -1) {
			if secret(s[m[2]:m[3]]) {
				found = append(found, span{m[2], m[3]})
			}
		}
		return found
	}
}

// looksRandom distinguishes a key from words such as "sk-fading-circle".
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

var placeholder = lazyRegexp(`^(?:\$[{(]|\$[A-Za-z_]+$|\$[A-Z_][A-Z0-9_]*$|\$\d$|%\w+%$|%[sqv]$|[{<]|\[REDACTED|#\{|[*.xX…•]+$|(?i:your|my)[_-]?(?i:api|key|token|pass|secret)[A-Za-z_-]*$|[A-Z]+(?:_[A-Z]+)+$)`)

// isPlaceholder reports whether s is a placeholder such as $TOKEN, and not a real secret.
func isPlaceholder(s string) bool { return placeholder().MatchString(s) }

func hasUserInfo(s string, _, to int) bool {
	rest := s[to:min(to+300, len(s))]
	i := strings.IndexAny(rest, "@/ \n")
	return i > 0 && rest[i] == '@'
}

// keyLineSeparator matches what may separate the lines of a key: plain or escaped
// newlines, quotes in source code, and the line numbers of a file viewer.
const keyLineSeparator = `(?:\\+[nr]|\s\d+(?:→|\t|: ?)|[\s"',+>#-])`

var (
	keyStart = lazyRegexp(`^(?:` + keyLineSeparator + `*(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*)*` +
		keyLineSeparator + `*([A-Za-z0-9+/=]{16,}(?:` + keyLineSeparator + `+[A-Za-z0-9+/=]{16,})*(?:\n[A-Za-z0-9+/=]+(?m:$))?)`)
	keyEnd = lazyRegexp(`((?:[A-Za-z0-9+/=]{16,}` + keyLineSeparator + `+)*[A-Za-z0-9+/=]{16,}(?:` + keyLineSeparator + `+[A-Za-z0-9+/=]+)?)` + keyLineSeparator + `*$`)
	base64 = lazyRegexp(`[A-Za-z0-9+/]{40}`)
)

// findPrivateKey finds the body of the PEM block whose first or last line contains the
// keyword. It also works if the other end of the block was cut off.
func findPrivateKey(s string, from, to int) (span, bool) {
	body, hasPEMDashes := strings.CutPrefix(strings.TrimPrefix(s[to:min(to+maxSecretDistance, len(s))], " BLOCK"), "-----")
	line := strings.LastIndex(s[max(from-30, 0):from], "-----")
	if !hasPEMDashes || line < 0 {
		return span{}, false
	}
	line += max(from-30, 0)
	if strings.HasPrefix(s[line:], "-----END") {
		start := max(line-maxSecretDistance, 0)
		start += strings.LastIndex(s[start:line], "-----") + 1
		if m := keyEnd().FindStringSubmatchIndex(s[start:line]); m != nil {
			return span{start + m[2], start + m[3]}, true
		}
		return span{}, false
	}
	at := min(to+maxSecretDistance, len(s)) - len(body)
	if whole, rest, _ := strings.Cut(body, "-----"); strings.HasPrefix(rest, "END") && base64().MatchString(whole) {
		return span{at, at + len(whole)}, true
	}
	if m := keyStart().FindStringSubmatchIndex(body); m != nil {
		return span{at + m[2], at + m[3]}, true
	}
	return span{}, false
}
