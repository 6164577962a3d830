package redact

import (
	"slices"
	"strings"
)

// findAssignedSecret finds a secret that is assigned to a name such as "password". The
// keyword is at s[from:to]. Such names are very common in code, so this scans the text
// directly, which is many times faster than a regular expression.
func findAssignedSecret(s string, from, to int) (span, bool) {
	for limit := min(to+len("phrase"), len(s)); to < limit && isAlnum(s[to]); {
		to++
	}
	operator := operatorAt(s[to:min(to+24, len(s))])
	if operator == "" {
		return span{}, false
	}
	for limit := max(from-60, 0); from > limit && (isAlnum(s[from-1]) || strings.IndexByte("_.-", s[from-1]) >= 0); {
		from--
	}
	a := assignment{name: s[from:to], operator: operator}
	if operator == " " && !strings.HasPrefix(a.name, "--") || !isCredentialName(a.name, s[max(from-8, 0):from]) {
		return span{}, false
	}

	start := to + len(operator)
	rest := s[start:min(start+maxSecretDistance, len(s))]
	for _, quote := range []string{`"`, `\"`, "'", "`"} {
		if inside, ok := strings.CutPrefix(rest, quote); ok {
			line, _, _ := strings.Cut(inside, "\n")
			a.value, _, a.quoted = strings.Cut(line, quote)
			start, rest = start+len(quote), inside
			break
		}
	}
	if !a.quoted {
		terminators := "\"'`,;\\"
		if from > 0 && (s[from-1] == '?' || s[from-1] == '&') {
			terminators += "&" // in a URL's query
		}
		n := 0
		for n < len(rest) && ' ' < rest[n] && rest[n] <= '~' && strings.IndexByte(terminators, rest[n]) < 0 {
			n++
		}
		a.value, a.after = rest[:n], rest[n:]
	}
	return span{start, start + len(a.value)}, a.isSecret()
}

// operatorAt returns the text between a name and its value, such as " = ", at the start of
// s. It returns "" if there is none.
func operatorAt(s string) string {
	rest := strings.TrimLeft(s, "\\\"'*] \t")
	for _, operator := range []string{":=", "=>", "=", ":**", ":", "：", "是", "is:", "is "} {
		if value, ok := strings.CutPrefix(rest, operator); ok {
			return s[:len(s)-len(strings.TrimLeft(value, " \t"))]
		}
	}
	if strings.HasPrefix(s, " ") {
		return " "
	}
	return ""
}

// isCredentialName reports whether name is the name of a secret. before is the text that
// precedes it, as in "api key".
func isCredentialName(name, before string) bool {
	hasSuffix := func(s string, suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
	}
	lower := strings.ToLower(name)
	if kind, ok := strings.CutSuffix(lower, "key"); ok {
		kind = strings.TrimRight(strings.ToLower(before)+kind, "_- ")
		return hasSuffix(kind, "api", "access", "secret", "private", "signing", "encryption", "master", "auth")
	}
	return hasSuffix(name, "_PASS", "_PWD") || hasSuffix(lower, "password", "passwd", "passphrase", "db_pass", "dbpass", "secret", "token", "credential", "credentials", "密码")
}

type assignment struct {
	name, operator, value, after string
	quoted                       bool
}

var (
	codeExpression = lazyRegexp(`^[&*!(\[]*[A-Za-z_$@][\w$]*(?:(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)+[!?)\]}]*$|(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)*!?[(\[<])`)
	commonWord     = lazyRegexp(`^(?i:true|false|null|none|nil|undefined|str|string|text|bool|boolean|number|bytes|any|await|new|required|optional|empty|missing|invalid|incorrect|varchar|u?int\w*|base64|sha\d+|utf-?8)\W*$`)
)

// isSecret reports whether the value is a literal credential, and not code or prose that
// mentions one. A password can be any word, so its test is less strict than a token's.
func (a assignment) isSecret() bool {
	name, v := strings.ToLower(a.name), a.value
	password := strings.Contains(name, "pass") || strings.HasSuffix(name, "pwd") || strings.HasSuffix(name, "密码")
	flag := strings.HasPrefix(name, "--")
	path := slices.ContainsFunc([]string{"/", "./", "~/", "http"}, func(p string) bool { return strings.HasPrefix(v, p) }) && len(v) < 40
	if len(v) < 4 || path || v[0] == '=' || v[0] == '-' || strings.HasSuffix(name, strings.ToLower(strings.TrimRight(v, ")]}"))) {
		return false // the last three cases are a comparison, the next flag, and password=password
	}
	return a.looksLikeSecret(password, flag) && !isPlaceholder(v) && !commonWord().MatchString(v) && (a.quoted || !codeExpression().MatchString(v))
}

func (a assignment) looksLikeSecret(password, flag bool) bool {
	v := a.value
	hasDigitOrSymbol := hasDigit(v) || strings.ContainsAny(strings.TrimRight(v, "!*"), "!@#$%^&*")
	hasSpace := strings.Contains(v, " ")
	switch operator := strings.Trim(a.operator, "\\\"'*]"); {
	case operator == "=" && (a.name == strings.ToUpper(a.name) || flag): // an environment variable or a flag
		return password || len(v) >= 8
	case !password:
		return !hasSpace && hasDigitOrSymbol && (len(v) >= 16 || len(v) >= 8 && (a.quoted || operator == "="))
	case a.quoted:
		return !hasSpace || !strings.Contains(strings.ToLower(v), "password")
	case operator == " " || strings.HasPrefix(operator, " is"):
		return hasDigitOrSymbol
	default:
		// An unquoted word is a variable in code, but is the password itself in YAML or a URL.
		lineEnds := a.after == "" || a.after[0] == '\n' || a.after[0] == '\r'
		variable := strings.Contains(strings.ToLower(v), "pass") || strings.ContainsAny(v, ")}")
		return hasDigitOrSymbol || !variable && (operator == "=" && !strings.HasPrefix(a.after, ",") || operator == ": " && lineEnds)
	}
}
