package manage

import (
	"testing"

	"handoff/internal/backend"
	"handoff/internal/config"
)

func TestAddBackendWithoutKey(t *testing.T) {
	const url = "http://127.0.0.1:1"
	answer := func(yes bool) func(string, string) bool { return func(string, string) bool { return yes } }
	byEnv := func() config.Backend { return config.Backend{Env: map[string]string{"ANTHROPIC_BASE_URL": url}} }
	for name, test := range map[string]struct {
		NewBackend
		key            string
		login, exposed bool
	}{
		"--url, unasked":  {NewBackend: NewBackend{URL: url}, key: "none"},
		"--url, declined": {NewBackend: NewBackend{URL: url, AskLogin: answer(false)}, key: "none"},
		"--url, agreed":   {NewBackend: NewBackend{URL: url, AskLogin: answer(true)}, login: true},
		"--login":         {NewBackend: NewBackend{URL: url, Backend: config.Backend{Login: true}, AskLogin: answer(false)}, login: true},
		"--env, unasked":  {NewBackend: NewBackend{Backend: byEnv()}, exposed: true},
		"--env, declined": {NewBackend: NewBackend{Backend: byEnv(), AskLogin: answer(false)}, key: "none"},
		"the maker's URL": {NewBackend: NewBackend{URL: "https://api.anthropic.com", AskLogin: answer(false)}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newManager(t)
			test.Name = "added"
			checkError(t, m.AddBackend(test.NewBackend), "")
			b, err := backend.Find(reload(m).service, "added")
			if key := b.Env["ANTHROPIC_AUTH_TOKEN"]; err != nil || key != test.key || b.Login != test.login || b.ExposesLogin() != test.exposed {
				t.Errorf("key %q, login %v, exposed %v, %v", key, b.Login, b.ExposesLogin(), err)
			}
		})
	}
}
