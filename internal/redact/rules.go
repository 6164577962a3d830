package redact

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// chatRules find secrets that gitleaks misses, because gitleaks is made for source files.
func chatRules() []*rule {
	return []*rule{
		{keywords: strings.Fields(keyPrefixes), findAt: findPrefixedKey},
		{
			keywords: []string{"bearer "}, after: 30,
			find: firstGroupFinder(lazyRegexp(`(?i)bearer +([\w.~+/-]{8,}=*)`), looksGenerated),
		},
		{
			keywords: []string{"authorization"}, after: 60,
			find: firstGroupFinder(lazyRegexp(`(?i)authorization\\?["']?\s*[:=]\s*\\?["']?(?:basic|bearer|token|bot|api-?key) +([\w.~+/-]{8,}=*)`), func(v string) bool { return !isPlaceholder(v) }),
		},
		{keywords: []string{"cookie"}, after: 2000, precheck: startsCookies, find: findCookies},
		{keywords: []string{"://"}, findAt: findInUserInfo},
		{keywords: []string{"login", "creds", "credentials", "账号", "账密"}, after: 100, precheck: pairFollows, find: firstGroupFinder(userAndPassword, isPlainPassword)},
		{keywords: []string{"auth=(", "auth = (", "basicauth("}, after: 100, find: firstGroupFinder(authArguments, isPlainPassword)},
		{
			keywords: []string{"@tcp(", "@unix("}, before: 100,
			find: firstGroupFinder(lazyRegexp(`\w:([^\s:"'/]+)@(?:tcp|unix)\(`), func(v string) bool { return !isPlaceholder(v) }),
		},
		{
			keywords: []string{"/api/webhooks/", "/v2/hook/", ".com/services/t", "sig=", "signature="}, before: 1, after: 50,
			find: firstGroupFinder(lazyRegexp(`(?:/api/webhooks/\d+/|/v2/hook/|\.com/services/T\w+/B\w+/|[?&;-](?i:sig|signature)=)([\w%+-]{16,})`), looksGenerated),
		},
		{
			keywords: []string{":aa"}, before: 12, after: 40, precheck: func(s string, from, _ int) bool { return from > 0 && isDigit(s[from-1]) },
			find: firstGroupFinder(lazyRegexp(`\d{8}:(AA[\w-]{30,})`), looksGenerated), // a Telegram bot's token
		},
		{keywords: []string{"private key"}, findAt: findPrivateKey},
		{keywords: slices.Collect(maps.Keys(passwordFlags())), findAt: findInCommand},
		{keywords: []string{"sqlplus ", "expdp ", "impdp ", "smbclient ", "rpcclient "}, after: 200, find: firstGroupFinder(loginArgument, isLiteral)},
		{keywords: []string{"| sudo -s", "|sudo -s", "--password-stdin", "| chpasswd"}, before: 200, find: firstGroupFinder(pipedPassword, isLiteral)},
		{keywords: strings.Split(linkWords, ","), findAt: findBeforeName},
		{keywords: strings.Split(passwordWords, ","), findAt: func(s string, from, to int) (span, bool) { return findNamedSecret(s, from, to, true) }},
		{keywords: strings.Split(tokenWords, ","), findAt: func(s string, from, to int) (span, bool) { return findNamedSecret(s, from, to, false) }},
	}
}

// keyPrefixes begin the keys of services for which gitleaks has no rule, or only a narrow one.
const keyPrefixes = `sk- sk_ csk- gsk_ xai- pplx- nvapi- tvly- hf_ r8_ fw_ jina_ pcsk_ lsv2_ ctx7sk- sbp_ whsec_ gocspx- ya29.
dckr_pat_ figd_ ntn_ tskey- ghp_ gho_ ghs_ ghu_ github_pat_ glpat- xoxb- xoxp- npm_ re_ fc- aizasy ltai akid`

// findPrefixedKey finds a key that begins with the keyword.
func findPrefixedKey(s string, from, to int) (span, bool) {
	if !startsWord(s, from, to) {
		return span{}, false
	}
	isKeyByte := func(c byte) bool { return isNameByte(c) && c != '.' }
	n := prefixLength(following(s, to, maxJudged), isKeyByte)
	if n < 16 {
		return span{}, false
	}
	// The prefix that most services use is enough. Any other may also begin a name.
	body := s[to : to+n]
	if isRandom(body) || isLongHex(body) && !isLetter(s[to-1]) || s[from:to] == "sk-" && looksGenerated(body) {
		return span{from, to + prefixLength(following(s, to, maxSecretDistance), isKeyByte)}, true
	}
	return span{}, false
}

// firstGroupFinder returns a function that finds the first group of each match of pattern,
// if secret accepts that group.
func firstGroupFinder(pattern func() *regexp.Regexp, secret func(string) bool) func(string) []span {
	return func(s string) (found []span) {
		for _, m := range pattern().FindAllStringSubmatchIndex(s, -1) {
			if secret(s[m[2]:m[3]]) {
				found = append(found, span{m[2], m[3]})
			}
		}
		return found
	}
}

var (
	userAndPassword = lazyRegexp(`(?i)(?:login|creds|credentials|账号|账号密码|账密)(?:(?: are| is| with|是|:|：) *[\w.@-]+[/:]|(?: are| is| with|是)?[:： ]*[\w.@-]+ / )([\w!#-&*+./?@^~-]*[\w!])`)
	authArguments   = lazyRegexp(`(?i)auth(?: ?= ?)?\(["'][^"'\n]*["'], ?["']([^"'\n]+)["']`)
)

// pairFollows reports whether the keyword may be followed by a pair such as "admin / PASSWORD".
func pairFollows(s string, _, to int) bool {
	line, _, _ := strings.Cut(following(s, to, 80), "\n")
	return line != "" && (line[0] == ':' || line[0] == ' ' || line[0] >= utf8.RuneSelf) && strings.ContainsAny(line[1:], "/:") && hasDigit(line)
}

// startsCookies reports whether the keyword is the name of a header or a flag that holds cookies.
func startsCookies(s string, _, to int) bool {
	rest := following(s, to, 80)
	list := strings.TrimLeft(strings.TrimPrefix(rest, "s"), `\"':= `)
	name := prefixLength(list, isNameByte)
	return len(list) < len(rest)-1 && name > 0 && strings.HasPrefix(list[name:], "=") || strings.HasPrefix(rest, ":") && strings.Contains(rest, "=")
}

var (
	cookieList  = lazyRegexp(`(?i)cookies?[\\"':= ]+((?:[\w.-]+=[^\s;"'\\]*;? ?)+)`)
	cookieValue = lazyRegexp(`=([^\s;]{8,})`)
)

func findCookies(s string) (found []span) {
	findValues := firstGroupFinder(cookieValue, func(v string) bool { return looksGenerated(v) && v[0] != '/' && !isPlaceholder(v) })
	for _, list := range cookieList().FindAllStringSubmatchIndex(s, -1) {
		for _, value := range findValues(s[list[2]:list[3]]) {
			found = append(found, span{list[2] + value.from, list[2] + value.to})
		}
	}
	return found
}

// findInUserInfo finds the password in a URL, or the token that stands for its user. People do
// not escape a password, so it may hold a slash or an @.
func findInUserInfo(s string, _, to int) (span, bool) {
	url := following(s, to, 400)
	url = url[:prefixLength(url, func(c byte) bool { return c > ' ' && c != '"' && c != '\'' && c != '<' && c != '>' && c != '`' })]
	at := strings.IndexByte(url, '@')
	if at < 0 {
		return span{}, false
	}
	host, _, _ := strings.Cut(url[at:], "/")
	host, _, _ = strings.Cut(host, "?")
	at += strings.LastIndexByte(host, '@')
	user, password, _ := strings.Cut(url[:at], ":")
	port := prefixLength(password, isDigit)
	path := password[port:]
	hasPort := hasAnyPrefix(path, "/", "?", "#") && port <= 5 && (port > 1 || password[0] == '/') && (strings.ContainsAny(path[1:], "/=") || !isRandom(path[1:]))
	switch {
	case at+1 == len(url) || strings.ContainsAny(user, "/?#[") || hasPort:
		return span{}, false // the @ is in the path or the query
	case (isRandom(user) || isLongHex(user)) && !isPlaceholder(user):
		return span{to, to + at}, true
	}
	name, _, _ := strings.Cut(password, "/")
	return span{to + len(user) + 1, to + at}, password != "" && !isPlaceholder(password) && !isPlaceholder(name) && name != "port"
}

// keyLineSeparator matches what may separate the lines of a key: plain or escaped
// newlines, quotes in source code, and the line numbers of a file viewer.
const keyLineSeparator = `(?:\\+[nr]|\s\d+(?:→|\t|: ?)|[\s"',+>#-])`

var (
	keyStart = lazyRegexp(`^(?:` + keyLineSeparator + `*(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*)*` +
		keyLineSeparator + `*([A-Za-z0-9+/=]{16,}(?:` + keyLineSeparator + `+[A-Za-z0-9+/=]{16,})*(?:\n[A-Za-z0-9+/=]+(?m:$))?)`)
	keyEnd = lazyRegexp(`((?:[A-Za-z0-9+/=]{16,}` + keyLineSeparator + `+)*[A-Za-z0-9+/=]{16,}(?:` + keyLineSeparator + `+[A-Za-z0-9+/=]+)?)` + keyLineSeparator + `*$`)
	base64 = lazyRegexp(`[A-Za-z0-9+/]{40}`)
)

// findPrivateKey finds the body of the PEM block whose first or last line contains the
// keyword. It also works if the other end of the block was cut off.
func findPrivateKey(s string, from, to int) (span, bool) {
	body, hasPEMDashes := strings.CutPrefix(strings.TrimPrefix(s[to:min(to+maxSecretDistance, len(s))], " BLOCK"), "-----")
	line := strings.LastIndex(s[max(from-30, 0):from], "-----")
	if !hasPEMDashes || line < 0 {
		return span{}, false
	}
	line += max(from-30, 0)
	if strings.HasPrefix(s[line:], "-----END") {
		start := max(line-maxSecretDistance, 0)
		start += strings.LastIndex(s[start:line], "-----") + 1
		if m := keyEnd().FindStringSubmatchIndex(s[start:line]); m != nil {
			return span{start + m[2], start + m[3]}, true
		}
		return span{}, false
	}
	at := min(to+maxSecretDistance, len(s)) - len(body)
	if whole, rest, _ := strings.Cut(body, "-----"); strings.HasPrefix(rest, "END") && base64().MatchString(whole) {
		return span{at, at + len(whole)}, true
	}
	if m := keyStart().FindStringSubmatchIndex(body); m != nil {
		return span{at + m[2], at + m[3]}, true
	}
	return span{}, false
}
