package redact

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An assignment is a name, an operator and a value, as in `password = "x"`.
type assignment struct {
	secretName
	operator, value string
	quoted          bool
	after           string // the text after an unquoted value
}

// findAssigned finds a secret that is assigned to name.
func findAssigned(s string, name secretName) (span, bool) {
	a := assignment{secretName: name, operator: operatorAt(following(s, name.to, 32))}
	if a.operator == "" || a.operator == " " && !a.isFlag() {
		return span{}, false
	}
	start := name.to + len(a.operator)
	rest := following(s, start, maxSecretDistance)
	for _, quote := range []string{`"`, `\"`, "'", "`"} {
		if inside, ok := strings.CutPrefix(rest, quote); ok {
			line, _, _ := strings.Cut(inside, "\n")
			a.value, _, a.quoted = strings.Cut(line, quote)
			start, rest = start+len(quote), inside
			break
		}
	}
	if !a.quoted {
		a.value = a.unquotedValue(rest, preceding(s, name.from, 1))
		a.after = rest[len(a.value):]
	}
	return span{start, start + len(a.value)}, a.isSecret()
}

// operatorAt returns the text between a name and its value, such as " = " or ": str = ", at the
// start of s. It returns "" if there is none.
func operatorAt(s string) string {
	rest := strings.TrimLeft(s, "\\\"'*] \t")
	if typed := strings.TrimLeft(rest, ": "); len(typed) < len(s) && hasAnyPrefix(typed, "str ", "string ", "String ", "&str ", "SecretStr ", "Optional[str] ") {
		_, rest, _ = strings.Cut(typed, " ")
	}
	for _, operator := range []string{":=", "=>", "?=", "=", ":**", ":", "：", "是", "is:", "is "} {
		if value, ok := strings.CutPrefix(rest, operator); ok {
			return s[:len(s)-len(strings.TrimLeft(value, " \t"))]
		}
	}
	if strings.HasPrefix(s, " ") {
		return " "
	}
	return ""
}

func (a assignment) isFlag() bool { return strings.HasPrefix(a.text, "-") }

// isVariable reports whether the assignment has the form NAME=value.
func (a assignment) isVariable() bool { return a.operator == "=" && a.text == strings.ToUpper(a.text) }

// unquotedValue returns the value that begins s. before is the byte that precedes the name.
func (a assignment) unquotedValue(s, before string) string {
	word := s[:prefixLength(s, func(c byte) bool { return ' ' < c && c <= '~' && c != '"' && c != '\'' && c != '`' && c != '\\' })]
	separators := ",;"
	switch {
	case before == "?" || before == "&": // in a URL's query
		separators += "&"
	case a.password && before != ";" && before != "," && !strings.Contains(strings.TrimRight(word, "="), "=") && hasDigit(word):
		return strings.TrimRight(word, separators) // no other setting follows, so these are the password's own
	}
	if end := strings.IndexAny(word, separators); end >= 0 {
		return word[:end]
	}
	return word
}

// isSecret reports whether the value is a literal credential, and not code or prose that
// mentions one.
func (a assignment) isSecret() bool {
	v := a.value
	if len(v) < 4 || v[0] == '=' || v[0] == '-' && !isRandom(v) || v[0] == ':' || strings.HasSuffix(strings.ToLower(a.text), strings.ToLower(strings.TrimRight(v, ")]}"))) {
		return false // the last cases are a comparison, the next flag, a symbol, and password=password
	}
	return a.looksLikeSecret() && isLiteral(v) && (a.quoted || !a.isCode())
}

const member = `(?:(?:\??\.#?|->|::)[A-Za-z_$][\w$]*)`

var codeExpression = lazyRegexp(`^[&*!(\[]*(?:\.\.\.)?[A-Za-z_$@][\w$]*(?:` + member + `+[!?)\]}]*(?:$|[,;])|` + member + `*!?[(\[<])`)

// isCode reports whether an unquoted value is a field or a call.
func (a assignment) isCode() bool {
	v := a.value
	if !strings.ContainsAny(v, ".([<:>") || !codeExpression().MatchString(v) {
		return false
	}
	if open := strings.IndexAny(v, "([<"); open >= 0 {
		line, _, _ := strings.Cut(a.after, "\n")
		return !a.password || open == len(v)-1 || !hasDigit(v) || strings.ContainsAny(v[open:]+line, ")]>") && !a.isVariable()
	}
	// A field that holds a secret is named for it, and seldom has a number.
	return !isRandom(v) && (containsAny(strings.ToLower(v), "pass", "pw", "secret", "token", "key", "env") || !a.password || !hasDigit(v))
}

func (a assignment) looksLikeSecret() bool {
	v := a.value
	hasDigitOrSymbol := hasDigit(v) || strings.ContainsAny(strings.TrimRight(v, "!*"), "!@#$%^&*")
	hasSpace := strings.Contains(v, " ")
	switch operator := strings.Trim(a.operator, "\\\"'*]"); {
	case a.vague && a.password:
		return !hasSpace && hasDigit(v) && len(v) >= 6 && strings.ContainsFunc(v, unicode.IsLetter)
	case a.vague:
		return !hasSpace && len(v) >= 16 && prefixLength(v, isTokenByte) == len(v) && isRandom(v) || a.isVariable() && strings.HasSuffix(a.text, "_KEY") && isLongHex(v)
	case a.isVariable() || operator == "=" && a.isFlag():
		return a.password || len(v) >= 8 && prefixLength(v, isDigit) < len(v) || len(v) >= 12
	case !a.password:
		explicit := a.quoted || operator == "="
		return !hasSpace && isASCII(v) && (isRandom(v) || hasDigitOrSymbol && (explicit && len(v) >= 8 || len(v) >= 16 && !IsName(v)))
	case a.quoted:
		return !isLabel(a.text, v)
	case operator == " " || strings.HasPrefix(operator, " is"):
		return hasDigitOrSymbol
	default:
		// An unquoted word is a variable in code, but is the password itself in YAML or a URL.
		lineEnds := a.after == "" || a.after[0] == '\n' || a.after[0] == '\r'
		variable := strings.Contains(strings.ToLower(v), "pass") || strings.ContainsAny(v, ")}")
		return hasDigitOrSymbol || !variable && (operator == "=" && !strings.HasPrefix(a.after, ",") || operator == ": " && lineEnds && !isLabel(a.text, v))
	}
}

// isLabel reports whether the value of a name such as "resetPassword" is text for an interface.
func isLabel(name, value string) bool {
	name, lower := strings.ToLower(name), strings.ToLower(value)
	isPhrase, namesPassword := strings.Contains(value, " "), containsAny(lower, "passw", "kennwort", "senha", "wachtwoord")
	switch {
	case isPhrase && (namesPassword || isUpper(value[0]) || !isASCII(value)):
		return true
	case hasDigit(value):
		return false
	}
	return !isASCII(value) || namesPassword && IsName(value) || slices.Contains([]string{"passwort", "kennwort", "senha", "wachtwoord"}, lower) ||
		containsAny(name, "reset", "forgot", "show", "hide", "enter", "change", "invalid", "wrong")
}

func isASCII(s string) bool {
	return prefixLength(s, func(c byte) bool { return c < utf8.RuneSelf }) == len(s)
}
