package redact

import (
	"slices"
	"strings"
)

// assignedAt finds the value that is given to a name such as "password", whose
// keyword lies at s[from:to]. Such names are everywhere in code, so this reads
// the text itself, which is many times faster than a pattern.
func assignedAt(s string, from, to int) (span, bool) {
	for limit := min(to+len("phrase"), len(s)); to < limit && isAlnum(s[to]); {
		to++
	}
	sign := signAt(s[to:min(to+24, len(s))])
	if sign == "" {
		return span{}, false
	}
	for limit := max(from-60, 0); from > limit && (isAlnum(s[from-1]) || strings.IndexByte("_.-", s[from-1]) >= 0); {
		from--
	}
	a := assigned{name: s[from:to], sign: sign}
	if sign == " " && !strings.HasPrefix(a.name, "--") || !isCredential(a.name, s[max(from-8, 0):from]) {
		return span{}, false
	}

	at := to + len(sign)
	rest := s[at:min(at+margin, len(s))]
	for _, quote := range []string{`"`, `\"`, "'", "`"} {
		if inside, ok := strings.CutPrefix(rest, quote); ok {
			line, _, _ := strings.Cut(inside, "\n")
			a.value, _, a.quoted = strings.Cut(line, quote)
			at, rest = at+len(quote), inside
			break
		}
	}
	if !a.quoted {
		ends := "\"'`,;\\"
		if from > 0 && (s[from-1] == '?' || s[from-1] == '&') {
			ends += "&" // in a URL's query
		}
		n := 0
		for n < len(rest) && ' ' < rest[n] && rest[n] <= '~' && strings.IndexByte(ends, rest[n]) < 0 {
			n++
		}
		a.value, a.after = rest[:n], rest[n:]
	}
	return span{at, at + len(a.value)}, a.isSecret()
}

// signAt returns what stands between a name and its value at the start of s.
func signAt(s string) string {
	rest := strings.TrimLeft(s, "\\\"'*] \t")
	for _, sign := range []string{":=", "=>", "=", ":**", ":", "：", "是", "is:", "is "} {
		if value, ok := strings.CutPrefix(rest, sign); ok {
			return s[:len(s)-len(strings.TrimLeft(value, " \t"))]
		}
	}
	if strings.HasPrefix(s, " ") {
		return " "
	}
	return ""
}

// isCredential reports whether a name, after the text before it, is that of a secret.
func isCredential(name, before string) bool {
	ends := func(s string, suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
	}
	lower := strings.ToLower(name)
	if kind, ok := strings.CutSuffix(lower, "key"); ok {
		kind = strings.TrimRight(strings.ToLower(before)+kind, "_- ")
		return ends(kind, "api", "access", "secret", "private", "signing", "encryption", "master", "auth")
	}
	return ends(name, "_PASS", "_PWD") || ends(lower, "password", "passwd", "passphrase", "db_pass", "dbpass", "secret", "token", "credential", "credentials", "密码")
}

type assigned struct {
	name, sign, value, after string
	quoted                   bool
}

var (
	expression = lazy(`^[&*!(\[]*[A-Za-z_$@][\w$]*(?:(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)+[!?)\]}]*$|(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)*!?[(\[<])`)
	notValue   = lazy(`^(?i:true|false|null|none|nil|undefined|str|string|text|bool|boolean|number|bytes|any|await|new|required|optional|empty|missing|invalid|incorrect|varchar|u?int\w*|base64|sha\d+|utf-?8)\W*$`)
)

// isSecret tells a literal credential from code and prose about one. A password
// can be any word, so it needs less proof than a token does.
func (a assigned) isSecret() bool {
	name, v := strings.ToLower(a.name), a.value
	password := strings.Contains(name, "pass") || strings.HasSuffix(name, "pwd") || strings.HasSuffix(name, "密码")
	flag := strings.HasPrefix(name, "--")
	path := slices.ContainsFunc([]string{"/", "./", "~/", "http"}, func(p string) bool { return strings.HasPrefix(v, p) }) && len(v) < 40
	if len(v) < 4 || path || v[0] == '=' || v[0] == '-' || strings.HasSuffix(name, strings.ToLower(strings.TrimRight(v, ")]}"))) {
		return false // the last three are a comparison, the next flag, and password=password
	}
	return a.isLikely(password, flag) && !isPlaceholder(v) && !notValue().MatchString(v) && (a.quoted || !expression().MatchString(v))
}

func (a assigned) isLikely(password, flag bool) bool {
	v := a.value
	odd := hasDigit(v) || strings.ContainsAny(strings.TrimRight(v, "!*"), "!@#$%^&*")
	spaced := strings.Contains(v, " ")
	switch sign := strings.Trim(a.sign, "\\\"'*]"); {
	case sign == "=" && (a.name == strings.ToUpper(a.name) || flag): // the environment
		return password || len(v) >= 8
	case !password:
		return !spaced && odd && (len(v) >= 16 || len(v) >= 8 && (a.quoted || sign == "="))
	case a.quoted:
		return !spaced || !strings.Contains(strings.ToLower(v), "password")
	case sign == " " || strings.HasPrefix(sign, " is"):
		return odd
	default:
		// A bare word is a variable in code, and the password itself in YAML or a URL.
		lineEnds := a.after == "" || a.after[0] == '\n' || a.after[0] == '\r'
		variable := strings.Contains(strings.ToLower(v), "pass") || strings.ContainsAny(v, ")}")
		return odd || !variable && (sign == "=" && !strings.HasPrefix(a.after, ",") || sign == ": " && lineEnds)
	}
}
