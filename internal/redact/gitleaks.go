package redact

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"github.com/zricethezav/gitleaks/v8/config"
)

// A gitleaksRule is a rule in gitleaks' default configuration. This package decodes the
// configuration itself, because gitleaks' loader compiles every pattern.
type gitleaksRule struct {
	ID          string
	Regex       string
	SecretGroup int
	Entropy     float64
	Keywords    []string
	Path        string
	Allowlists  []allowlist
}

// An allowlist describes matches of a rule that are not secrets.
type allowlist struct {
	RegexTarget string
	Regexes     []string
	Stopwords   []string
	Paths       []string
}

// genericRule matches any random value that is assigned to a name like "key".
const genericRule = "generic-api-key"

// namePrefixPattern begins the rules for a value that is assigned to a service's name. It
// also matches the empty string, and it makes those rules many times slower.
const namePrefixPattern = `[\w.-]{0,50}?`

func gitleaksRules() (list []*rule) {
	var file struct {
		Allowlist allowlist
		Rules     []gitleaksRule
	}
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &file); err != nil {
		panic(err)
	}
	globalAllowlist := sync.OnceValue(file.Allowlist.compile)
	for _, g := range file.Rules {
		// Skip rules that need a file name, because a conversation has none. Skip the private key
		// rule, because it can match from the start of one block to the end of another.
		// findPrivateKey replaces it.
		if g.Regex == "" || g.Path != "" || g.ID == "private-key" {
			continue
		}
		finder := sync.OnceValue(func() func(string) []span { return g.compile(globalAllowlist()) })
		r := &rule{before: 200, after: 400, find: func(s string) []span { return finder()(s) }}
		for _, word := range g.Keywords {
			r.keywords = append(r.keywords, strings.ToLower(word))
		}
		// A short keyword such as "ey" or "sk" is a token's prefix. It also occurs inside many
		// words, so it must start a word.
		r.precheck = func(s string, from, to int) bool { return to-from > 3 || startsWord(s, from, to) }
		switch {
		case g.ID == genericRule:
			r.before, r.after, r.precheck = 30, 50, randomValueFollows
		case strings.Contains(g.Regex, namePrefixPattern):
			// Only the generic rule's allowlist needs the whole name to be matched.
			g.Regex = strings.ReplaceAll(g.Regex, namePrefixPattern, "")
			r.before, r.after, r.precheck = 50, 80, longTokenIsNear
		}
		list = append(list, r)
	}
	return list
}

// randomValueFollows reports whether a keyword is soon followed by an assignment operator
// and a long token that is not all letters.
func randomValueFollows(s string, _, to int) bool {
	operator := strings.IndexAny(s[to:min(to+24, len(s))], "=>:|,")
	if operator < 0 {
		return false
	}
	value := strings.TrimLeft(s[to+operator:min(to+200, len(s))], "=>:|,`'\" \t\r\n")
	n := 0
	for n < len(value) && isTokenByte(value[n]) {
		n++
	}
	return n >= 10 && strings.ContainsAny(value[:n], "0123456789+=")
}

// longTokenIsNear reports whether a long token, other than a name_like_this,
// begins at a keyword or soon after it.
func longTokenIsNear(s string, from, _ int) bool {
	for at := from; at < min(from+70, len(s)); at++ {
		start := at
		for at < min(start+200, len(s)) && isTokenByte(s[at]) {
			at++
		}
		if token := s[start:at]; len(token) >= 14 && (hasDigit(token) || !strings.Contains(token, "_")) {
			return true
		}
	}
	return false
}

func (g gitleaksRule) compile(globalAllowlist func(secret, match string) bool) func(string) []span {
	pattern := regexp.MustCompile(g.Regex)
	allowed := []func(secret, match string) bool{globalAllowlist}
	for _, a := range g.Allowlists {
		if len(a.Paths) == 0 {
			allowed = append(allowed, a.compile())
		}
	}
	return func(s string) (found []span) {
		for _, m := range pattern.FindAllStringSubmatchIndex(s, -1) {
			at := g.secretSpan(m)
			secret, match := s[at.from:at.to], s[m[0]:m[1]]
			// A hash or a UUID is a secret only if it is assigned to a service's name.
			unnamed := g.ID == genericRule || at.from == m[0]
			if entropy(secret) <= g.Entropy || unnamed && hashOrUUID().MatchString(secret) {
				continue
			}
			if !slices.ContainsFunc(allowed, func(allows func(string, string) bool) bool { return allows(secret, match) }) {
				found = append(found, at)
			}
		}
		return found
	}
}

// secretSpan returns the secret in a match: the group that the rule names, or else its
// only or outermost group.
func (g gitleaksRule) secretSpan(m []int) span {
	for group := max(g.SecretGroup, 1); 2*group < len(m); group++ {
		// A group of a few bytes is a prefix that the rule's author did not mean to capture.
		if at := (span{m[2*group], m[2*group+1]}); at.to-at.from > 5 {
			return at
		}
	}
	return span{m[0], m[1]}
}

var hashOrUUID = lazyRegexp(`^(?i:[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.?$`)

func (a allowlist) compile() func(secret, match string) bool {
	var patterns []*regexp.Regexp
	for _, expr := range a.Regexes {
		patterns = append(patterns, regexp.MustCompile(expr))
	}
	return func(secret, match string) bool {
		target, lower := secret, strings.ToLower(secret)
		if a.RegexTarget != "" {
			target = match
		}
		return slices.ContainsFunc(a.Stopwords, func(word string) bool { return strings.Contains(lower, word) }) ||
			slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(target) })
	}
}

// entropy is the Shannon entropy of s, in bits per byte.
func entropy(s string) (bits float64) {
	var counts [256]int
	for i := range len(s) {
		counts[s[i]]++
	}
	for _, n := range counts {
		if n > 0 {
			p := float64(n) / float64(len(s))
			bits -= p * math.Log2(p)
		}
	}
	return bits
}

func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
