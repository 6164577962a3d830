package redact

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// Tokens scrubs a fixed set of secrets. The zero value scrubs nothing.
type Tokens struct {
	forms []string // longest first, so that no secret leaves a part of another
}

// Known returns a scrubber for just these secrets: as they are, escaped for
// JSON once or twice, and escaped for a URL. It is cheap enough for every line
// of a log. A value too short to be a credential, such as the "ollama" that a
// local server is given, is left alone, or it would take ordinary words with it.
func Known(secrets []string) Tokens {
	var forms []string
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		word := !strings.ContainsFunc(secret, func(r rune) bool { return !unicode.IsLetter(r) })
		if len(secret) < 6 || word && len(secret) < 8 {
			continue
		}
		forms = append(forms, secret, url.QueryEscape(secret))
		for _, html := range []bool{false, true} {
			once := escape(secret, html)
			forms = append(forms, once, escape(once, html), strings.ReplaceAll(once, "/", `\/`))
		}
	}
	slices.Sort(forms)
	forms = slices.Compact(forms)
	slices.SortStableFunc(forms, func(a, b string) int { return len(b) - len(a) })
	return Tokens{forms}
}

// escape returns s as it stands between the quotes of a JSON string.
func escape(s string, html bool) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(html)
	_ = encoder.Encode(s) // a string always encodes
	return b.String()[1 : b.Len()-len("\"\n")]
}

// String returns s with a Mark in place of each secret.
func (t Tokens) String(s string) string {
	for _, form := range t.forms {
		s = strings.ReplaceAll(s, form, Mark)
	}
	return s
}

// Bytes is like String. It never changes b, and returns it if it holds no secret.
func (t Tokens) Bytes(b []byte) []byte {
	for _, form := range t.forms {
		if bytes.Contains(b, []byte(form)) {
			b = bytes.ReplaceAll(b, []byte(form), []byte(Mark))
		}
	}
	return b
}

func (t Tokens) find(s string) (found []span) {
	for _, form := range t.forms {
		for at := 0; ; {
			i := strings.Index(s[at:], form)
			if i < 0 {
				break
			}
			at += i + len(form)
			found = append(found, span{at - len(form), at})
		}
	}
	return found
}
