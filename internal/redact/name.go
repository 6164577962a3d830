package redact

import (
	"slices"
	"strings"
)

// The words that name a secret, in lower case. A password can be any text, so the tests of its
// value are less strict than those of a token's. The index does not fold every capital letter
// outside ASCII, so some words are listed with one too.
const (
	passwordWords = "pass,pw,psk,identified by,kennwort,contraseña,senha,wachtwoord,hasło,lösenord,şifre,mật khẩu,пароль,密码,密碼,口令,パスワード,비밀번호,암호"
	tokenWords    = "secret,token,key,cred,auth,login,salt,sessid,sessionid,clave,clé,chave,schlüssel,ключ,токен,Токен,密钥,秘钥,密鑰,金鑰,令牌,凭证,キー,トークン,토큰,키는"
)

// A secretName is the whole name, such as "DB_PASSWORD", in which a keyword occurs.
type secretName struct {
	span
	text     string
	password bool
	// vague is set for a name such as "key" or "auth", which most often is not a secret's.
	vague bool
}

// findNamedSecret finds the secret whose name has the keyword at s[from:to]. Such names are very
// common in code, so this scans the text directly, which is many times faster than a regular
// expression.
func findNamedSecret(s string, from, to int, password bool) (span, bool) {
	if !password && !longValueIsNear(s, to) {
		return span{}, false
	}
	name, ok := readName(s, from, to, password)
	if !ok {
		return span{}, false
	}
	if found, ok := findAssigned(s, name); ok {
		return found, true
	}
	return findAfterName(s, name)
}

// longValueIsNear reports whether anything as long as a token begins soon after s[at-1]. Most
// lines of code fail this test, and cost no more.
func longValueIsNear(s string, at int) bool {
	const shortestToken = 8
	run := 0
	for i, c := range []byte(following(s, at, maxNameDistance+shortestToken)) {
		run++
		switch {
		case c == '\n' && !valueIsOnNextLine(s, at, at+i):
			return false
		case c <= ' ' || c == '(' || c == ')' || c == ',':
			run = 0
		case run == shortestToken:
			return true
		}
	}
	return false
}

// readName returns the name that ends with a keyword. It returns false for a name such as
// "tokens" or "password_file", in which the keyword is not the last word.
func readName(s string, from, to int, password bool) (secretName, bool) {
	keywordStart, latin := from, isLetter(s[to-1])
	if latin {
		to += prefixLength(following(s, to, 12), isLetter)
	}
	word := strings.ToLower(s[keywordStart:to])
	if strings.EqualFold(following(s, to, 5), "_base") { // Rails' secret_key_base
		to += 5
	}
	// A variable may be one of several, as in API_KEY_2 and TOKEN_PROD.
	if suffix := following(s, to, 12); suffix != "" && (suffix[0] == '_' || isDigit(suffix[0])) {
		suffix = suffix[:prefixLength(suffix, func(c byte) bool { return isAlnum(c) || c == '_' })]
		if !slices.Contains([]string{"", "prod", "production", "dev", "test", "staging", "live", "old", "new"}, strings.ToLower(strings.Trim(suffix, "_0123456789"))) {
			return secretName{}, false
		}
		to += len(suffix)
	}
	for limit := max(from-60, 0); latin && from > limit && isNameByte(s[from-1]); {
		from--
	}
	name := secretName{span: span{from, to}, text: s[from:to], password: password}
	ownWord := startsWord(s, keywordStart, to) || isUpper(s[keywordStart]) && isLower(s[keywordStart-1])
	switch word {
	case "password", "passwd", "passphrase", "passcode", "passwort", "secret", "token", "credential", "credentials", "creds":
	case "pass", "pw", "pwd":
		// Alone, these are also a verb, a test's result and the working folder.
		qualified := from < keywordStart && (ownWord || hasAnySuffix(strings.ToLower(s[from:keywordStart]), "db", "require", "ssh", "store", "key"))
		name.vague = !qualified || hasAnySuffix(strings.ToLower(strings.TrimRight(s[from:keywordStart], "_-.")), "first", "second", "single", "one", "two", "proxy", "render", "must", "should")
		return name, (qualified || ownWord) && (name.text != "PASS" || strings.HasPrefix(s[to:], "="))
	case "psk":
		return name, ownWord
	case "sessid", "sessionid": // a cookie, and not an agent's sessionId
		return name, strings.HasPrefix(s[to:], "=") && !strings.HasSuffix(name.text, "Id") && !strings.HasSuffix(name.text, "nID")
	case "passe":
		return name, strings.HasSuffix(strings.ToLower(preceding(s, keywordStart, 7)), "mot de ")
	case "key":
		kind := strings.ToLower(strings.TrimRight(preceding(s, keywordStart, 12), "_-. "))
		name.vague = !hasAnySuffix(kind, "api", "access", "secret", "private", "signing", "encryption", "master", "auth", "account", "license", "subscription")
		return name, (ownWord || !name.vague) && !hasAnySuffix(kind, "public", "pub", "idempotency", "cache", "host")
	case "auth", "authorization", "login", "salt", "clave", "clé", "chave", "schlüssel", "ключ", "キー", "키는":
		name.vague = true
	default:
		return name, !latin || password && slices.Contains([]string{"identified by", "kennwort", "contraseña", "senha", "wachtwoord", "hasło", "lösenord", "şifre", "mật khẩu"}, word)
	}
	return name, true
}
