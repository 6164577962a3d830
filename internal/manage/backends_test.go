package manage

import (
	"maps"
	"testing"

	"handoff/internal/backend"
	"handoff/internal/config"
	"handoff/internal/harness"
)

func TestAddBackend(t *testing.T) {
	for _, test := range []struct{ name, harness, account, wantType, wantErr string }{
		{name: "kimi-2.5_fast", wantType: "claude"},
		{name: "模型", harness: " Codex ", wantType: "codex"},
		{name: "", wantErr: "cannot name"},
		{name: "use", wantErr: "cannot name"},
		{name: "-a", wantErr: "cannot name"},
		{name: ".a", wantErr: "cannot name"},
		{name: "a b", wantErr: "cannot name"},
		{name: "a/b", wantErr: "cannot name"},
		{name: "a", harness: "nothing", wantErr: "unknown harness"},
		{name: "a", harness: "acp", wantErr: "needs a command"},
		{name: "a", account: "nobody", wantErr: "no account"},
	} {
		t.Run(test.name+" "+test.wantErr, func(t *testing.T) {
			m := newManager(t)
			checkError(t, m.AddBackend(NewBackend{Backend: config.Backend{Name: test.name, Type: test.harness, Account: test.account}}), test.wantErr)
			c, err := reload(m).service.Config()
			must(t, err)
			if added, _ := c.Backend(test.name); added.Type != test.wantType {
				t.Errorf("the config has type %q, want %q", added.Type, test.wantType)
			}
		})
	}
}

func TestSetEndpointEnv(t *testing.T) {
	type env = map[string]string
	const url = "https://example.test"
	for name, test := range map[string]struct {
		url, key   string
		own, want  env
		noEndpoint bool
		wantErr    string
	}{
		"nothing to set":            {noEndpoint: true},
		"a URL and a key":           {url: url, key: "MY_KEY", want: env{"URL": url, "KEY": "${MY_KEY}"}},
		"a key written as ${NAME}":  {key: "${MY_KEY}", want: env{"KEY": "${MY_KEY}"}},
		"a URL alone":               {url: url, want: env{"URL": url}},
		"its own variables win":     {url: url, own: env{"KEY": "${OWN}"}, want: env{"URL": url, "KEY": "${OWN}"}},
		"a key instead of its name": {key: "sk-dummy", wantErr: "and not the key"},
		"another scheme":            {url: "ftp://example.test", wantErr: "must begin with"},
		"a password in the URL":     {url: "https://a:b@example.test", wantErr: "no password"},
		"no endpoint variables":     {url: url, noEndpoint: true, wantErr: "its own settings"},
	} {
		t.Run(name, func(t *testing.T) {
			h := &harness.Harness{Endpoint: &harness.Endpoint{URL: "URL", Key: "KEY"}}
			if test.noEndpoint {
				h.Endpoint = nil
			}
			b := NewBackend{Backend: config.Backend{Env: test.own}, URL: test.url, KeyVariable: test.key}
			checkError(t, b.setEndpointEnv(h), test.wantErr)
			if !maps.Equal(b.Env, test.want) {
				t.Errorf("got %v, want %v", b.Env, test.want)
			}
		})
	}
}

func TestUseModel(t *testing.T) {
	for _, test := range []struct{ backend, model, want, wantErr string }{
		{backend: "opus", model: " unlisted ", want: "unlisted"},
		{backend: "opus", model: "", want: ""},
		{backend: "openclaw", model: "any", wantErr: "its own settings"},
		{backend: "nothing", model: "any", wantErr: "nothing"},
	} {
		t.Run(test.backend+" "+test.model, func(t *testing.T) {
			m := newManager(t)
			checkError(t, m.UseModel(test.backend, test.model), test.wantErr)
			if b, _ := backend.Find(reload(m).service, test.backend); b.Model != test.want {
				t.Errorf("the model is %q, want %q", b.Model, test.want)
			}
		})
	}
}
