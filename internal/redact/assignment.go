package redact

import (
	"slices"
	"strings"
)

// assignment matches a credential's name, a sign, and a value in quotes or bare.
var assignment = lazy(`((?:--)?[\w.-]*(?:(?i:pass(?:word|wd|phrase)|db_?pass|secret|token|credentials?|` +
	`(?:api|access|secret|private|signing|encryption|master|auth)[_ -]?key)|_PASS|_PWD|密码))` +
	`(\\?["'*]{0,2}[ \t]*(?::=|=>|[:=：是])\*{0,2}[ \t]*| is:? | )` +
	`(?:\\?"([^"\n]*[^"\n\\])\\?"|'([^'\n]+)'|\x60([^\x60\n]+)\x60|((?:[^\s"'\x60,;\\[:^ascii:]])+))`)

// valueFollows reports whether the word that holds a keyword may be given a value.
func valueFollows(s string, from, to int) bool {
	for limit := min(to+len("phrase"), len(s)); to < limit && isAlnum(s[to]); {
		to++
	}
	rest := strings.TrimLeft(s[to:min(to+16, len(s))], "\\\"'* \t")
	for _, sign := range []string{"=", ":", "：", "是", "is ", "is:"} {
		if strings.HasPrefix(rest, sign) {
			return true
		}
	}
	word := s[max(from-20, 0):from]
	return strings.HasPrefix(word[strings.LastIndexAny(word, " \t\n")+1:], "--")
}

// assignments finds the values that are given to names such as "password".
func assignments(s string) (found []span) {
	for at := 0; ; {
		m := assignment().FindStringSubmatchIndex(s[at:])
		if m == nil {
			return found
		}
		rest := s[at:]
		group := 3
		for m[2*group] < 0 {
			group++
		}
		from, to := m[2*group], m[2*group+1]
		a := assigned{name: rest[m[2]:m[3]], sign: rest[m[4]:m[5]], value: rest[from:to], quoted: group < 6, after: rest[m[1]:]}
		if query := at+m[2] > 0 && strings.IndexByte("?&", s[at+m[2]-1]) >= 0; query && !a.quoted {
			a.value, _, _ = strings.Cut(a.value, "&")
		}
		if a.isSecret() {
			found = append(found, span{at + from, at + from + len(a.value)})
			from += len(a.value)
		}
		at += from // a value that is no secret may be the next name
	}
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
	if len(v) < 4 || path || isPlaceholder(v) || notValue().MatchString(v) || !a.quoted && expression().MatchString(v) {
		return false
	}
	if v[0] == '=' || v[0] == '-' || strings.HasSuffix(name, strings.ToLower(strings.TrimRight(v, ")]}"))) {
		return false // a comparison, the next flag, or password=password
	}
	odd := hasDigit(v) || strings.ContainsAny(strings.TrimRight(v, "!*"), "!@#$%^&*")
	spaced := strings.Contains(v, " ")
	switch sign := strings.Trim(a.sign, "\\\"'*"); {
	case sign == " " && !flag:
		return false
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
