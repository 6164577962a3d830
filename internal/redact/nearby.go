package redact

import (
	"slices"
	"strings"
	"unicode"
)

// A secret is often not assigned to its name, but stands near it: in a sentence, a table, an XML
// element or the arguments of a call. The further from its name it stands, the more it must look
// like a secret.

// maxNameDistance is how many bytes after its name a secret may begin.
const maxNameDistance = 64

// findAfterName finds a secret among the words that follow name on its line.
func findAfterName(s string, name secretName) (span, bool) {
	if name.to < len(s) && strings.IndexByte("./-[", s[name.to]) >= 0 && !strings.HasPrefix(s[name.to:], ". ") {
		return span{}, false // the name goes on, as a path or a field does
	}
	words := make([]string, 0, maxNameDistance/2) // those between the name and the current one
	for at := name.to; at < min(name.to+maxNameDistance, len(s)); {
		if s[at] == '\n' && !valueIsOnNextLine(s, name.to, at) || s[at] == '[' && strings.HasPrefix(s[at:], Marker) {
			break
		}
		if s[at] == '\\' {
			at++ // an escape such as \n is not a part of the next word
		}
		n := prefixLength(following(s, min(at, len(s)), maxJudged), isWordByte)
		if n == 0 {
			at++
			continue
		}
		word := s[at : at+n]
		if last := word[n-1]; last == '.' || last == '?' {
			word = strings.TrimRight(word, ".?")
		}
		if found := (span{at, at + len(word)}); len(word) >= 6 && isNearbySecret(s, name, words, found) {
			return wholeValue(s, found), true
		}
		if name.vague && len(words) > 3 {
			break
		}
		if strings.HasPrefix(s[at+n:], "://") { // the ids in a URL are not secrets
			n = prefixLength(following(s, at, maxNameDistance), func(c byte) bool { return c > ' ' && c != '\'' && c != '"' })
		}
		words, at = append(words, word), at+n
	}
	return span{}, false
}

// isWordByte reports whether c may be a part of a secret that stands among other words.
func isWordByte(c byte) bool {
	switch c {
	case '+', '/', '!', '@', '#', '$', '%', '^', '&', '?', '~':
		return true
	}
	return isNameByte(c)
}

// valueIsOnNextLine reports whether the line that ends at s[end] is continued by the value of the
// name that ends at s[from], as in a list of "name:" and "value:" pairs.
func valueIsOnNextLine(s string, from, end int) bool {
	if end-from > 8 {
		return false
	}
	gap := strings.Trim(s[from:end], "\"', \t\r\n`")
	if gap == "" && containsAny(strings.ToLower(preceding(s, from, 32)), "here's the ", "here is the ", "here's my ", "here is my ") {
		return true
	}
	return slices.Contains([]string{":", "：", "is:", ": |", ": |-", ": >", ": >-", "</key>"}, gap) || gap == "" && hasAnyPrefix(strings.ToLower(strings.TrimLeft(following(s, end, 48), "\"' \t\r\n")), "value:", `value"`, "value =")
}

// isNearbySecret reports whether the word at a span is the secret of name.
func isNearbySecret(s string, name secretName, between []string, at span) bool {
	word, gap := s[at.from:at.to], s[name.to:at.from]
	if !name.password && len(word) < 16 {
		return false
	}
	isValue := introducesValue(name, between, gap)
	switch {
	case name.vague && !isValue, strings.HasPrefix(s[at.to:], "(") && !hasDigit(word), strings.HasSuffix(gap, " h1:"):
		return false
	case isRandom(word):
		return isLiteral(word) && (isValue || !hasAnyPrefix(word, "toolu_", "call_", "msg_", "req_", "ses_", "sha256-", "sha512-") && strings.Count(word, ".") < 3)
	case !isValue || name.vague:
		return false
	case !name.password:
		return isLongHex(word) || strings.HasSuffix(strings.ToLower(name.text), "key") && hashOrUUID().MatchString(word) || len(word) >= 20 && countWords(word).innerNumbers > 3 && !hashOrUUID().MatchString(word)
	}
	quoted := hasAnySuffix(gap, `"`, "'", ">", "“", "「") && hasAnyPrefix(s[at.to:], `"`, `\"`, "'", "</", "”", "」")
	return isLiteral(word) && looksLikePassword(word, quoted, name, gap)
}

// looksLikePassword reports whether a word that is not random, and stands where a password
// would, is one.
func looksLikePassword(word string, quoted bool, name secretName, gap string) bool {
	if quoted && holdsOnlyValues(name, gap) {
		return !isLabel(name.text, word)
	}
	inCode := !quoted && strings.ContainsAny(gap, "(),;[]{}=\n") && !strings.Contains(gap, "value")
	isReference := strings.ContainsAny(word[:1], "#-@") || strings.Count(word, "_") > 1 || strings.Contains(word, "/") || isUpper(word[1]) && strings.Contains(word, "-")
	isNumber := prefixLength(word, isDigit) == len(word)
	isLongName := IsName(word) && countWords(word).words > 2
	hasLetters := strings.ContainsFunc(word, unicode.IsLetter) && !hashOrUUID().MatchString(word)
	return !inCode && !isReference && !isLongName && hasDigit(word) && (isNumber || hasLetters)
}

// isPlainPassword reports whether a word that stands where a password would is one, when no syntax says so.
func isPlainPassword(word string) bool {
	return len(word) >= 6 && (isRandom(word) || looksLikePassword(word, false, secretName{}, "")) && isLiteral(word)
}

// holdsOnlyValues reports whether the syntax between a name and a quoted word leaves no doubt that
// the word is its value: an XML element, a setter, a "value" field, or SQL.
func holdsOnlyValues(name secretName, gap string) bool {
	return gap == ">" || strings.Contains(strings.ToLower(gap), "value") || gap == `("` && strings.Contains(name.text, "setP") ||
		gap == " '" && (name.text == "PASSWORD" || strings.EqualFold(name.text, "identified by"))
}

// introducesValue reports whether the text between a name and a word says that the word is its
// value. words are the words in gap that are in ASCII.
func introducesValue(name secretName, words []string, gap string) bool {
	end := strings.TrimRight(gap, " \t\"'`*“「")
	if strings.Contains(gap, ". ") || containsAny(gap, "。", "，") {
		return false
	}
	if !isASCII(gap) && !name.vague {
		return len(end) <= 6 || hasAnySuffix(end, "是", "为", "為", "成", "了", "：", ":", "は", "는", "은", "—", "→", " é", " è", "это")
	}
	if len(words) == 0 {
		return true
	}
	first, last := strings.ToLower(words[0]), strings.ToLower(words[len(words)-1])
	links := []string{"is", "s", "was", "be", "by", "to", "now", "es", "est", "ist", "lautet", "value", "body", "string", "-", "--body"}
	if len(words) == 1 {
		return slices.Contains(links, last) || strings.HasSuffix(end, ":") && name.password && !name.vague && slices.Contains([]string{"again", "here"}, last)
	}
	// As in "the password for the staging database is" and "the password was changed to".
	goesOn := slices.Contains([]string{"for", "of", "on", "to", "is", "was", "has", "should", "changed", "set", "reset", "de", "del", "du", "do", "da", "pour", "para", "von", "value"}, first)
	return goesOn && (slices.Contains(links, last) || hasAnySuffix(end, ":", "=")) && (name.text == strings.TrimLeft(name.text, "-.") || !name.vague)
}

// wholeValue extends the span of a secret to the end of its word, and over the punctuation inside it.
func wholeValue(s string, at span) span {
	at.to += prefixLength(following(s, at.to, maxSecretDistance), isWordByte)
	at.to = at.from + len(strings.TrimRight(s[at.from:at.to], ".?"))
	rest := following(s, at.to, 64)
	rest = rest[:prefixLength(rest, func(c byte) bool { return isWordByte(c) || strings.IndexByte("(;,*=", c) >= 0 })]
	if strings.Contains(strings.TrimRight(rest, "="), "=") { // another setting follows
		return at
	}
	return span{at.from, at.to + len(strings.TrimRight(rest, ".?,;(*"))}
}

// linkWords join a secret to a name that follows it.
const linkWords = " as , is the , is my , is our ,是,作为"

var linkedName = lazyRegexp(`^(?i)(?:(?:[a-z]+ ){0,3}|\p{Han}{0,6} ?)(?:(password\b|passphrase\b|密码|密碼|口令)|(?:token|key|secret)\b|密钥|令牌)`)

// findBeforeName finds the secret in "use X as the password" and "X is my API key". The keyword
// is one of linkWords.
func findBeforeName(s string, from, to int) (span, bool) {
	end := from
	for end > max(from-2, 0) && strings.IndexByte("\"'` ", s[end-1]) >= 0 {
		end--
	}
	start := end
	for start > max(end-maxJudged, 0) && isWordByte(s[start-1]) {
		start--
	}
	word := s[start:end]
	if len(word) < 6 || !hasDigit(word) {
		return span{}, false
	}
	name := linkedName().FindStringSubmatch(following(s, to, 48))
	if name == nil {
		return span{}, false
	}
	return span{start, end}, isPlainPassword(word) && (name[1] != "" || isRandom(word))
}
