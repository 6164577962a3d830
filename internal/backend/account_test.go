package backend

import (
	"os"
	"testing"

	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
	"handoff/internal/store"
)

func newService(t *testing.T) *service.Service {
	t.Helper()
	s := service.New(home.Dir(t.TempDir()), func(string) {})
	const backends = `backends:
  keyed: {type: claude, model: "cheap[1m]", env: {ANTHROPIC_AUTH_TOKEN: dummy-token, ANTHROPIC_BASE_URL: "http://127.0.0.1:1"}}
  opus: {type: claude, model: opus}
  sonnet: {type: claude, model: sonnet}
  pinned: {type: claude, account: work}
  script: {type: scripted}
`
	if err := os.WriteFile(s.Home.Config(), []byte(backends), 0o600); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestChooseAccount(t *testing.T) {
	s := newService(t)
	for _, name := range []string{"work", "home"} {
		if _, err := s.Accounts().Add("claude", name); err != nil {
			t.Fatal(err)
		}
	}
	on := func(name, id string) store.Task {
		return store.Task{{Backend: name, Options: store.Options{Account: id}}}
	}
	tookOver := store.Task{{State: store.State{Origin: store.Origin{Session: "s", Backend: "opus", Account: "home"}}}}
	for name, c := range map[string]struct {
		task               store.Task
		backend, requested string
		want               string
	}{
		"a new task":                       {nil, "opus", "", "default"},
		"the requested one":                {nil, "pinned", "home", "home"},
		"the backend's":                    {nil, "pinned", "", "work"},
		"the task's on this backend":       {on("pinned", "home"), "pinned", "", "home"},
		"the task's on this harness":       {on("opus", "home"), "sonnet", "", "home"},
		"the backend's over that":          {on("opus", "home"), "pinned", "", "work"},
		"none for a backend with a key":    {on("opus", "home"), "keyed", "", "default"},
		"that of the session taken over":   {tookOver, "opus", "", "home"},
		"another than the session's":       {on("opus", "home"), "opus", "work", "refused"},
		"an unknown one":                   {nil, "opus", "nobody", "refused"},
		"a harness without accounts":       {nil, "script", "", ""},
		"requested of a harness like that": {nil, "script", "work", "refused"},
	} {
		b, err := Find(s, c.backend)
		if err != nil {
			t.Fatal(err)
		}
		got, err := ChooseAccount(s, c.task, b, c.requested)
		if refusal.Is(err) {
			got, err = "refused", nil
		}
		if got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestForSession(t *testing.T) {
	s := newService(t)
	for model, want := range map[string]string{"sonnet": "sonnet sonnet", "Cheap": "keyed cheap[1m]", "unheard-of": "opus unheard-of"} {
		if name, spelled := ForSession(s, "claude", model); name+" "+spelled != want {
			t.Errorf("a session on %s goes to %s %s, want %s", model, name, spelled, want)
		}
	}
}
