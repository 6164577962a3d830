package redact

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// IsName reports whether s reads as words, as the name of a function, a branch, a model or a
// release does.
func IsName(s string) bool {
	c := countWords(s)
	return c.words >= 2 && c.wordBytes*10 >= c.bytes*7 && c.innerNumbers <= 1+len(s)/20 ||
		c.words == 1 && c.wordBytes*10 >= c.bytes*8 && c.shortParts >= 2 && c.innerNumbers == 0
}

// wordCounts describes a text whose parts are separated by punctuation.
type wordCounts struct {
	shortParts   int // the parts such as "v2" and "20250805", which the other fields leave out
	bytes        int
	words        int
	wordBytes    int
	innerNumbers int // numbers between two letters
}

const twoLetterWords = "As At Be By Do Go ID Id If In Is It No Of OK On Or To Up"

func countWords(s string) (c wordCounts) {
	for part := range strings.FieldsFuncSeq(s, func(r rune) bool { return r >= utf8.RuneSelf || !isAlnum(byte(r)) }) {
		if digits := prefixLength(part, isDigit); len(part) <= 2 || len(part) == 3 && !isWord(part) || digits == len(part) && digits <= 8 {
			c.shortParts++
			continue
		}
		c.bytes += len(part)
		for at := 0; at < len(part); {
			piece := firstPiece(part[at:])
			switch {
			case isWord(piece):
				c.words++
				c.wordBytes += len(piece)
			case isDigit(piece[0]) && at > 0 && at+len(piece) < len(part):
				c.innerNumbers++
			case len(piece) == 2 && strings.Contains(twoLetterWords, piece):
				c.wordBytes += len(piece)
			}
			at += len(piece)
		}
	}
	return c
}

// firstPiece returns the number, word or acronym that begins s, which has only letters and digits.
func firstPiece(s string) string {
	capitals := prefixLength(s, isUpper)
	switch {
	case isDigit(s[0]):
		return s[:prefixLength(s, isDigit)]
	case capitals <= 1:
		return s[:capitals+prefixLength(s[capitals:], isLower)]
	case capitals < len(s) && isLower(s[capitals]):
		return s[:capitals-1]
	}
	return s[:capitals]
}

// isWord reports whether s could be pronounced, or is a common acronym.
func isWord(s string) bool {
	if len(s) < 3 || len(s) > 16 || isDigit(s[0]) {
		return false
	}
	consonants, rare, hasVowel := 0, 0, false
	for _, c := range []byte(s) {
		consonants++
		switch c | 0x20 {
		case 'a', 'e', 'i', 'o', 'u', 'y':
			consonants, hasVowel = 0, true
		case 'j', 'q', 'x', 'z':
			rare++
		}
		if consonants > 4 || rare > 1 {
			return false
		}
	}
	return hasVowel || slices.Contains([]string{"http", "https", "html", "grpc", "jwt", "sql", "ssh", "ssl", "tls", "xml"}, strings.ToLower(s))
}

// isRandom reports whether s looks like a generated key even when nothing is assigned to it. A
// hash, a UUID and most ids do not, because their letters have one case.
func isRandom(s string) bool {
	if len(s) < 12 {
		return false
	}
	var lower, upper, digits int
	for _, c := range []byte(s) {
		switch {
		case isLower(c):
			lower++
		case isUpper(c):
			upper++
		case isDigit(c):
			digits++
		}
	}
	if lower < 2 || upper < 2 || digits == 0 && len(s) < 20 {
		return false
	}
	c := countWords(s)
	return c.bytes >= 12 && (c.wordBytes*10 < c.bytes*4 || digits > 0 && c.wordBytes*10 < c.bytes*6 || c.innerNumbers > 2 && !IsName(s))
}

// looksGenerated is a looser test than isRandom, for a value that stands where a key would.
func looksGenerated(s string) bool { return hasDigit(s) && !IsName(s) || isRandom(s) }

// isLongHex reports whether s is a hexadecimal number of at least 128 bits.
func isLongHex(s string) bool {
	return len(s) >= 32 && hasDigit(s) && prefixLength(s, func(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }) == len(s)
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

var (
	placeholder = lazyRegexp(`^(?:\$[{(]|\$[A-Za-z_]+$|\$[A-Z_][A-Z0-9_]*$|\$env:|\$\d$|%\w+%$|(?:%[sqv]\W?)+$|%\(|[\w:/-]{0,16}(?:\.\.\.|…|[_-]x{4,})$|[{<]|\[REDACTED|#\{|[*.xX…•]+$|(?i:(?:your[a-z_-]*|my[_-]?)(?:api|key|token|pass|secret))[A-Za-z_-]*$|[A-Z]+(?:_[A-Z]+)+$)`)
	commonWord  = lazyRegexp(`^(?i:true|false|null|none|nil|undefined|str|string|text|bool|boolean|number|bytes|any|await|new|required|optional|empty|missing|invalid|incorrect|varchar|u?int\w*|` +
		`(?:base\d\d|sha-?\d+|utf-?\d+|md5|argon2|pbkdf2|[bs]crypt|aes-?\d+|oauth\d|x509|i18n|2fa|e2e|k8s|ipv\d)(?:id)?(?:[-_][a-z0-9-]+)?|\d+(?:-\d+)?\+?-?(?:bits?|bytes?|char\w*|digits?|days?)|\d\d?-\d+|v\d+(?:\.\d+)*|` +
		`[\w-]+-(?:hashed|encoded|encrypted|salted|protected|based|only)|(?:required|nullable)\|.*)\W*$`)
	fileName = lazyRegexp(`^(?:[A-Za-z]:\\|[\w@~./\\-]*\w\.(?:json|ya?ml|toml|txt|pem|key|p12|env|ini|conf|md|go|py|[jt]sx?|rs|rb|java|php|sh|html|sql)(?::\d+)*$)`)
)

// isPlaceholder reports whether s is a placeholder such as $TOKEN, and not a real secret.
func isPlaceholder(s string) bool { return placeholder().MatchString(s) }

// isLocation reports whether s says where a secret is kept.
func isLocation(s string) bool {
	return hasAnyPrefix(s, "/", "./", "../", "~/") && !isRandom(s) || hasAnyPrefix(s, "http://", "https://", "op://", "arn:") ||
		strings.ContainsAny(s, `.\`) && fileName().MatchString(s)
}

// isLiteral reports whether s may be a secret itself, and does not only describe or locate one.
func isLiteral(s string) bool {
	return len(s) >= 4 && !isLocation(s) && !isPlaceholder(s) && !commonWord().MatchString(s)
}
