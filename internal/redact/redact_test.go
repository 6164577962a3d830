package redact

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

const (
	hex   = "0123456789abcdef"
	upper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	alnum = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
)

func random(rng *rand.Rand, alphabet string, n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[rng.IntN(len(alphabet))]
	}
	return string(b)
}

// secrets maps sample texts to the part of each that must be redacted.
func secrets(rng *rand.Rand) map[string]string {
	all := map[string]string{}
	add := func(format, alphabet string, n int) {
		secret := random(rng, alphabet, n-1) + "7"
		all[fmt.Sprintf(format, secret)] = secret
	}
	pemLine := func(word string) string { return "-----" + word + " RSA PRIVATE" + " KEY-----" }
	body := random(rng, alnum, 64)
	add("ghp_%s", alnum, 36)
	add("AKIA%s", upper, 16)
	add("sk-%s", hex, 32)
	add("sk-ant-api03-%s", alnum, 40)
	add("heroku_app = '0badcafe-1234-4abc-8def-%s'", hex, 12)
	add("datadog: %s", hex, 40)
	add("glpat-%s", alnum, 20)
	add("curl -H 'Authorization: Bearer %s'", alnum, 24)
	add("Authorization: Basic %s", alnum, 24)
	add("postgres://app:%s@db.internal/main", alnum, 9)
	add("redis://:p@%s@cache:6379", alnum, 9)
	add("export DB_PASSWORD=%s", alnum, 8)
	add("AWS_SECRET_ACCESS_KEY=%s", alnum+"/+", 40)
	add(`{"password": "%s"}`, alnum, 8)
	add(`{\"client_secret\":\"%s\"}`, alnum, 20)
	add("api_key: %s", hex, 40)
	add("mysql --password %s -h db", alnum, 10)
	add("the password is %s", alnum, 10)
	add("数据库密码是%s，别改", alnum, 10)
	add("https://x.test/a?token=%s&b=1", alnum, 12)
	add(pemLine("BEGIN")+"\n"+body+"\n%s\n"+pemLine("END"), alnum, 20)
	add(pemLine("BEGIN")+"\n"+body+"\n%s", alnum, 64)
	add(pemLine("BEGIN")+`\n`+body+`\n%s`, alnum, 64)
	add("     1→"+pemLine("BEGIN")+"\n     2→"+body+"\n     3→%s", alnum, 64)
	add("%s\n"+body+"\nAb==\n"+pemLine("END"), alnum, 64)
	return all
}

func TestSecretsAreRedactedAtAnyPosition(t *testing.T) {
	rng, r := rand.New(rand.NewPCG(1, 1)), New(nil)
	for range 20 {
		for s, secret := range secrets(rng) {
			before, after := strings.Repeat("the key task. ", rng.IntN(40)), strings.Repeat("(they ask) ", 1+rng.IntN(40))
			got := r.String(before + "\n" + s + "\n" + after)
			if strings.Contains(got, secret[2:]) || !strings.HasPrefix(got, before) || !strings.HasSuffix(got, after) {
				t.Fatalf("%q became %q", s, got)
			}
			if again := r.String(got); again != got {
				t.Fatalf("a second pass turned %q into %q", got, again)
			}
		}
	}
}

func TestPlainWordPasswordsAreRedacted(t *testing.T) {
	for _, format := range []string{"password: %s", "PGPASSWORD=%s psql", `password = "%s"`, "host=db password=%s user=app", "DB_PASS='%s and chips'"} {
		if got := New(nil).String(fmt.Sprintf(format, "swordfish")); strings.Contains(got, "swordfish") {
			t.Errorf("kept %q", got)
		}
	}
}

func TestOrdinaryTextIsUnchanged(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	commit := random(rng, hex, 40)
	uuid := fmt.Sprintf("%s-%s-4%s-a%s-%s", commit[:8], commit[8:12], commit[12:15], commit[15:18], commit[18:30])
	for _, s := range []string{
		"commit " + commit + " fixes sourcegraph", "auth fix: " + commit, "cache key: " + commit, "session key = " + uuid,
		"password = input('Password: ')", "password: string;", "password: str", "login(user=user, password=password)",
		"const token = await getToken(req)", "token := cfg.OAuth2.Token", "apiKey: process.env.API_KEY,",
		"API_KEY=$DEEPSEEK_API_KEY", "TOKEN=${TOKEN:-}", "max_tokens=4096", "if password == other {", "secret: Uint8Array",
		"--- PASS: TestLogin2 (0.01s)", "PWD=/home/dev/app2", "a task-runner-with-a-long-name2", "class=\"sk-fading-circle-large\"",
		"http://localhost:8080/a@b", "postgres://app:${PASSWORD}@db/x", "Bearer authentication is used", "the password is required",
		`"password": "Password is too short"`, `token = "identifier"`, "self.password = hashed", "Authorization: Bearer YOUR_API_TOKEN",
		"if strings.HasPrefix(s, \"-----BEGIN PRIVATE" + " KEY-----\") {\n\treturn parse(s)\n}",
	} {
		if got := New(nil).String(s); got != s {
			t.Errorf("%q became %q", s, got)
		}
	}
}

func TestTruncationLeavesNoPartOfSecret(t *testing.T) {
	rng, r := rand.New(rand.NewPCG(3, 3)), New(nil)
	for s, secret := range secrets(rng) {
		padding := strings.Repeat("word ", 200)
		for n := 20; n < 300; n += 13 {
			for _, got := range []string{r.Truncate(s+"\n"+padding, n), r.Truncate(padding+"\n"+s, n)} {
				if len(got) > n || strings.Contains(got, secret[:6]) || strings.Contains(got, secret[len(secret)-6:]) {
					t.Fatalf("%q cut to %d is %q", s, n, got)
				}
			}
		}
	}
}

func TestSecretIsFoundAmongRandomKeywords(t *testing.T) {
	rng, r := rand.New(rand.NewPCG(5, 5)), New(nil)
	pieces := []string{"password", "token", "key", "=", ":", " ", `"`, `\`, "\n", "密码", "\xff", "-----", "END ", "BEGIN ", "PRIVATE KEY", "sk-", "://", "@", "--", "a1"}
	for range 3000 {
		var noise string
		for range rng.IntN(20) {
			noise += pieces[rng.IntN(len(pieces))]
		}
		secret := random(rng, alnum, 30) + "7"
		if got := r.String(noise + "\nDB_PASSWORD=" + secret + "\n" + noise); strings.Contains(got, secret) {
			t.Fatalf("kept %q", got)
		}
	}
}

func TestKnownScrubsEscapedForms(t *testing.T) {
	token := `a"b\c<d>/` + random(rand.New(rand.NewPCG(4, 4)), alnum, 8)
	once, _ := json.Marshal(token)
	twice, _ := json.Marshal(string(once))
	known := NewScrubber([]string{"", "ollama", token[:7], token})
	for line, want := range map[string]string{token + " ollama": Marker + " ollama", string(once): `"` + Marker + `"`, string(twice): `"\"` + Marker + `\""`} {
		for _, got := range []string{known.String(line), string(known.Bytes([]byte(line))), New([]string{token}).String(line)} {
			if got != want {
				t.Errorf("%s became %s", line, got)
			}
		}
	}
}

func TestEveryRuleCompilesAndHasKeywords(t *testing.T) {
	imported := gitleaksRules()
	if len(imported) < 200 {
		t.Errorf("only %d rules were imported", len(imported))
	}
	for i, r := range append(imported, chatRules()...) {
		if len(r.keywords) == 0 || r.find != nil && r.find("plain words") != nil {
			t.Errorf("rule %d has no keywords, or matches plain words", i)
		}
	}
}

func BenchmarkString(b *testing.B) {
	s := strings.Repeat("func (c *Client) token(key string) (string, error) { // they ask the API for access\n\treturn c.auth.Get(key, 30)\n}\n", 1000)
	r := New(nil)
	b.SetBytes(int64(len(s)))
	for b.Loop() {
		r.String(s)
	}
}
