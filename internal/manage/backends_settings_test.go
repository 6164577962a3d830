package manage

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"handoff/internal/price"
)

func TestAKeyIsNotTakenForAVariablesName(t *testing.T) {
	newManager(t)
	t.Setenv("X7Q9Z2K4", "set")
	for _, name := range []string{"KIMI_API_KEY", "AI21_API_KEY", "QWEN3CODER_KEY_2", "OPENROUTERAPIKEY", "GPT4O", "X7Q9Z2K4"} {
		if !isVariableName(name) {
			t.Errorf("%s is refused", name)
		}
	}
	for _, key := range []string{"AB12CD34EF56GH78", "3F2A9C", "QWERTYUIOPASDFGHJKLZ", "AB12_CD34_EF56", "SK_LIVE_KEY_1234567890", "A1B2C3D4E5F6G7H8I9KEY", "ABC+DEF=", "A}B"} {
		if isVariableName(key) {
			t.Errorf("%s is accepted", key)
		}
	}
}

func TestEditBackend(t *testing.T) {
	const (
		keyed   = `{model: m, env: {ANTHROPIC_BASE_URL: "http://a", ANTHROPIC_API_KEY: "${OLD_KEY}"}}`
		literal = `{model: m, env: {ANTHROPIC_BASE_URL: "http://u:secret@a", ANTHROPIC_AUTH_TOKEN: secret}}`
		dummy   = `{model: m, env: {ANTHROPIC_BASE_URL: "http://a", ANTHROPIC_AUTH_TOKEN: none}}`
	)
	type settings = *BackendSettings
	for name, test := range map[string]struct {
		before         string
		edit           func(settings)
		after, wantErr string
	}{
		"nothing":             {before: literal, edit: func(settings) {}, after: literal},
		"another key":         {before: keyed, edit: func(s settings) { s.KeyVariable = "NEW_KEY" }, after: strings.Replace(keyed, "OLD", "NEW", 1)},
		"a written key stays": {before: literal, edit: func(s settings) { s.URL = "http://b" }, after: strings.Replace(literal, "u:secret@a", "b", 1)},
		"no key":              {before: keyed, edit: func(s settings) { s.KeyVariable = "" }, after: strings.Replace(keyed, `"${OLD_KEY}"`, "none", 1)},
		"a first server":      {before: "{model: m}", edit: func(s settings) { s.URL = "http://a" }, after: dummy},
		"login":               {before: dummy, edit: func(s settings) { s.Login = true }, after: `{model: m, env: {ANTHROPIC_BASE_URL: "http://a"}, login: true}`},
		"no login":            {before: `{model: m, login: true, env: {ANTHROPIC_BASE_URL: "http://a"}}`, edit: func(s settings) { s.Login = false }, after: dummy},
		"the shell":           {before: dummy, edit: func(s settings) { s.URL, s.InheritEnv = "", new(true) }, after: "{model: m, inherit_env: true}"},
		"a price":             {before: "{}", edit: func(s settings) { s.Price = &price.Rates{Input: 1, Output: 2.5} }, after: "{price: {input: 1, output: 2.5, cache_read: 0, cache_write: 0}}"},
		"login and key":       {before: keyed, edit: func(s settings) { s.Login = true }, after: keyed, wantErr: "Give only one"},
		"shell and key":       {before: keyed, edit: func(s settings) { s.InheritEnv = new(true) }, after: keyed, wantErr: "from your shell"},
		"a pasted key":        {before: keyed, edit: func(s settings) { s.KeyVariable = "AB12CD34EF56GH78" }, after: keyed, wantErr: "and not the key"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newManager(t)
			t.Setenv("OLD_KEY", "secret")
			must(t, os.WriteFile(m.service.Home.Config(), []byte("backends:\n  a: "+test.before+" # mine\n"), 0o600))
			m = reload(m)
			s, err := m.BackendSettings("a")
			must(t, err)
			if strings.Contains(fmt.Sprint(s), "secret") {
				t.Errorf("the settings show a credential: %+v", s)
			}
			test.edit(&s)
			checkError(t, m.EditBackend("a", s), test.wantErr)
			if got, _ := os.ReadFile(m.service.Home.Config()); string(got) != "backends:\n  a: "+test.after+" # mine\n" {
				t.Errorf("got %s\nwant %s", got, test.after)
			}
		})
	}
}
