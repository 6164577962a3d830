package web

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"handoff/internal/event"
	"handoff/internal/store"
)

func TestAMessageNamesControls(t *testing.T) {
	s := serve(t)
	if err := os.WriteFile(s.service.Home.Config(), []byte("backends:\n  agent: {type: scripted}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	outside := strconv.Quote(t.TempDir())
	for _, c := range [][3]string{
		{"api/tasks", `{"prompt": "a", "cwd": "/no/such"}`, "“Folder”"},
		{"api/tasks", `{"prompt": "a", "worktree": true, "cwd": ` + outside + `}`, "“In a worktree”"},
		{"api/tasks", `{"prompt": " "}`, "Write a message"},
		{"api/backends", `{"name": "a", "key_variable": "sk-a"}`, "“Key variable”"},
		{"api/backends", `{"name": "a", "url": "ftp://a"}`, "“Server”"},
		{"api/backends", `{"name": "a", "key_variable": "A_KEY", "login": true}`, "“Send my login”"},
		{"api/backends", `{"name": "a", "url": "http://a.invalid", "inherit_env": true}`, "“Follow my shell”"},
		{"api/backends", `{"name": "a", "url": "http://a.invalid"}`, "“Key variable”"},
		{"api/backends", `{"name": "b", "harness": "pi", "url": "http://a.invalid"}`, "its own settings"},
		{"api/servers", `{"name": "a", "command": []}`, "“Command”"},
		{"api/servers", `{"name": "a", "command": ["a"], "project": "/"}`, "“Every project”"},
	} {
		if got := doRequest(t, "POST", s.Link()+c[0], strings.NewReader(c[1])).body; !strings.Contains(got, c[2]) || strings.Contains(got, "--") {
			t.Errorf("%s gets %s", c[1], got)
		}
	}
	const whole = "it is logged out\nRun `handoff accounts login work --harness codex`."
	if got := reword(whole); got != whole {
		t.Errorf("a whole command became %q", got)
	}
}

func TestEveryFailureHasANextStepOnThePage(t *testing.T) {
	for kind, want := range map[event.ErrorKind]string{
		event.Auth: "Retry Settings", event.Quota: "Retry Switch", event.Billing: "Retry Switch", event.Overloaded: "Retry Switch",
		event.Network: "Retry", event.Context: "Side task", event.Model: "Side task", event.Timeout: "Retry", event.Setup: "Retry",
		event.Check: "Retry Switch", event.Crashed: "Retry", event.Review: "Retry", event.Conflict: "Retry", event.Land: "Retry",
	} {
		view := newFailureView(&store.Run{ID: "1227-a-01", Task: "1227-a-01", Backend: "a", Status: store.Error, ErrorKind: kind})
		if strings.Join(view.Controls, " ") != want || strings.Contains(view.Next, "handoff") || strings.Contains(view.Next, "--") {
			t.Errorf("%s has %+v, want the controls %s", kind, view, want)
		}
	}
}

func TestSummarizeError(t *testing.T) {
	for message, want := range map[string]string{
		`API Error: 529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded \"now\""}}`: `API Error: 529 Overloaded "now"`,
		"status 401: {\n  \"error\": {\"message\": \"Bad key\"}\n}":                                          "status 401: Bad key",
		"\nError: no model\n    at main (a.js:1)\n{\"message\": \"other\"}":                                  "Error: no model",
	} {
		if got := summarizeError(message); got != want {
			t.Errorf("%q became %q, want %q", message, got, want)
		}
	}
}
