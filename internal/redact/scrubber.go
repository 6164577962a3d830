package redact

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// Scrubber scrubs a fixed set of secrets. The zero value scrubs nothing.
type Scrubber struct {
	variants []string // longest first, so that a secret that contains another is replaced completely
}

// NewScrubber returns a scrubber for only these secrets. It matches each one unchanged,
// JSON-escaped once or twice, and URL-escaped. It is fast enough for every line of a log.
// A value that is too short to be a credential, such as "ollama" for a local server, is
// ignored, because replacing it would also replace ordinary words.
func NewScrubber(secrets []string) Scrubber {
	var variants []string
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		allLetters := !strings.ContainsFunc(secret, func(r rune) bool { return !unicode.IsLetter(r) })
		if len(secret) < 6 || allLetters && len(secret) < 8 {
			continue
		}
		variants = append(variants, secret, url.QueryEscape(secret))
		for _, html := range []bool{false, true} {
			once := escapeJSON(secret, html)
			variants = append(variants, once, escapeJSON(once, html), strings.ReplaceAll(once, "/", `\/`))
		}
	}
	slices.Sort(variants)
	variants = slices.Compact(variants)
	slices.SortStableFunc(variants, func(a, b string) int { return len(b) - len(a) })
	return Scrubber{variants}
}

// escapeJSON returns s as a JSON string without the surrounding quotes.
func escapeJSON(s string, html bool) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(html)
	_ = encoder.Encode(s) // a string always encodes
	return b.String()[1 : b.Len()-len("\"\n")]
}

// String returns s with each secret replaced by [REDACTED].
func (t Scrubber) String(s string) string {
	for _, variant := range t.variants {
		s = strings.ReplaceAll(s, variant, Marker)
	}
	return s
}

// Bytes is like String. It never changes b, and returns it if it holds no secret.
func (t Scrubber) Bytes(b []byte) []byte {
	for _, variant := range t.variants {
		if bytes.Contains(b, []byte(variant)) {
			b = bytes.ReplaceAll(b, []byte(variant), []byte(Marker))
		}
	}
	return b
}

func (t Scrubber) find(s string) (found []span) {
	for _, variant := range t.variants {
		for offset := 0; ; {
			i := strings.Index(s[offset:], variant)
			if i < 0 {
				break
			}
			offset += i + len(variant)
			found = append(found, span{offset - len(variant), offset})
		}
	}
	return found
}
