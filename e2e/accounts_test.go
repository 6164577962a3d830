package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/e2e/browser"
	"handoff/e2e/rig"
	"handoff/internal/harness"
	"handoff/internal/manage"
)

// loginConfig is a Codex config that sends the stored login to the model, and fetches
// the account's limits from a given URL.
const loginConfig = `model = %q
model_provider = "scripted"
chatgpt_base_url = %q
check_for_update_on_startup = false
analytics.enabled = false
features = {plugins = false, apps = false}
model_providers.scripted = {name = "scripted", base_url = "%s/v1", requires_openai_auth = true}
`

func accountsOf(t *testing.T, r *rig.Rig, harnessType string) map[string]manage.Account {
	t.Helper()
	var list []manage.Account
	if err := json.Unmarshal([]byte(r.Run("handoff", "accounts", "list", "--harness", harnessType, "--json")), &list); err != nil {
		t.Fatal(err)
	}
	byID := map[string]manage.Account{}
	for _, a := range list {
		byID[a.ID] = a
		if a.Problem != "" {
			t.Fatalf("%s: %s", a.ID, a.Problem)
		}
	}
	return byID
}

func TestCodexAccountsStayApart(t *testing.T) {
	t.Parallel()
	r := rig.New(t, nil).Codex().Handoff()
	r.Config("backends: {codex: {type: codex}}")
	r.Run("handoff", "accounts", "add", "Day Job")
	r.Run("handoff", "accounts", "add", "hobby")
	homes := map[string]string{}
	for id, a := range accountsOf(t, r, "codex") {
		homes[id] = a.Home
		r.Write(filepath.Join(a.Home, "config.toml"), fmt.Sprintf(loginConfig, rig.CodexModel, r.Model.URL, r.Model.URL))
		login := r.Command("handoff", "accounts", "login", id, "--api-key")
		login.Stdin = strings.NewReader("dummy-key-of-" + id + "\n")
		if out, err := login.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	spends := func(account string, command ...string) string {
		t.Helper()
		r.Run("handoff", append(command, "--text", "hello")...)
		run := r.Show()
		if key := r.Model.Last().Credential; key != "dummy-key-of-"+account || run.Account != account {
			t.Errorf("%q is on account %s and sent %s, not %s's key", command, run.Account, key, account)
		}
		return run.ID
	}
	own := spends("default", "run")
	r.Run("handoff", "accounts", "use", "day job")
	job := spends("day-job", "run")
	spends("hobby", "run", "--account", "hobby")
	spends("default", "resume", own)
	r.Run("handoff", "accounts", "use", "hobby")
	spends("day-job", "fork", job)

	// Codex would delete the key before it asked for a device code.
	if out, err := r.Command("handoff", "accounts", "login", "hobby").CombinedOutput(); err == nil || !strings.Contains(string(out), "would lose that") {
		t.Errorf("a second login: %v: %s", err, out)
	}
	r.Run("handoff", "accounts", "logout", "day-job")
	for id, a := range accountsOf(t, r, "codex") {
		if *a.LoggedIn != (id != "day-job") || a.FiveHour != nil || a.SevenDay != nil {
			t.Errorf("after day-job's logout, %s is %+v", id, a)
		}
	}

	r.Run("handoff", "accounts", "remove", "hobby")
	var sessions []harness.Session
	_ = json.Unmarshal([]byte(r.Run("handoff", "sessions", "--json")), &sessions)
	var owners []string
	for _, session := range sessions {
		owners = append(owners, session.Account)
		if !strings.HasPrefix(session.Path, homes[session.Account]) {
			t.Errorf("a session of %s is in %s", session.Account, session.Path)
		}
	}
	slices.Sort(owners)
	if !slices.Equal(owners, []string{"day-job", "day-job", "default", "hobby"}) {
		t.Errorf("the sessions are those of %q", owners)
	}
	_ = filepath.WalkDir(r.Home, func(path string, _ fs.DirEntry, _ error) error {
		for id, home := range homes {
			if !strings.HasPrefix(path, home) && strings.Contains(r.Read(path), "dummy-key-of-"+id) {
				t.Errorf("%s's key is in %s", id, path)
			}
		}
		return nil
	})
}

// With a fake ChatGPT login, the real Codex fetches its limits from a fake server.
func TestCodexReportsAnAccountsLimits(t *testing.T) {
	t.Parallel()
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	maker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/usage") { // Codex then refuses to describe the login
			http.NotFound(w, r)
			return
		}
		const window = `{"used_percent": %d, "limit_window_seconds": %d, "reset_after_seconds": 3600, "reset_at": %d}`
		fmt.Fprintf(w, `{"plan_type": "plus", "rate_limit": {"allowed": true, "limit_reached": false, "primary_window": `+window+`, "secondary_window": `+window+`}}`,
			42, 5*3600, reset.Unix(), 7, 7*24*3600, reset.Unix()+86400)
	}))
	defer maker.Close()
	r := rig.New(t, nil).Codex().Handoff()
	claims := `{"exp": 9999999999, "https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "dummy"}}`
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
	r.Write(codexConfig(r), fmt.Sprintf(loginConfig, rig.CodexModel, maker.URL, r.Model.URL))
	r.Write(filepath.Join(r.Home, ".codex", "auth.json"), fmt.Sprintf(
		`{"tokens": {"id_token": %q, "access_token": %[1]q, "refresh_token": "dummy", "account_id": "dummy"}, "last_refresh": %q}`, token, time.Now().Format(time.RFC3339)))
	a := accountsOf(t, r, "codex")["default"]
	if !*a.LoggedIn || a.FiveHour == nil || a.SevenDay == nil {
		t.Fatalf("%+v", a)
	}
	if a.FiveHour.UsedPercent != 42 || !a.FiveHour.ResetsAt.Equal(reset) || a.SevenDay.UsedPercent != 7 || !a.SevenDay.ResetsAt.Equal(reset.Add(24*time.Hour)) {
		t.Errorf("the limits are %+v and %+v", a.FiveHour, a.SevenDay)
	}

	page := browser.New(t, r)
	page.Open(browser.Serve(t, r).Link + "#/settings/accounts")
	page.Await("5 hours: 42% used", "7 days: 7% used", "Resets")
}

func TestClaudeKeepsASessionInItsAccount(t *testing.T) {
	t.Parallel()
	r := rig.New(t, nil).WithAgents()
	r.Run("handoff", "accounts", "add", "work", "--harness", "claude")
	work := accountsOf(t, r, "claude")["work"]
	if *work.LoggedIn {
		t.Errorf("a new account is logged in, by %s", work.Method)
	}
	r.Run("handoff", "run", "--account", "work", "--text", "the word is plum")
	r.Run("handoff", "resume", r.Show().ID, "--text", "again")
	stored, _ := filepath.Glob(filepath.Join(work.Home, "projects", "*", r.Show().SessionID+".jsonl"))
	if len(stored) != 1 || !strings.Contains(r.Model.Last().Text, "plum") {
		t.Errorf("the account holds %q, and the model was told %q", stored, r.Model.Last().Prompt)
	}
	if out, err := r.Command("handoff", "run", "--effort", "most", "--text", "hello").CombinedOutput(); err == nil || !strings.Contains(string(out), "no reasoning level") {
		t.Errorf("a level that Claude Code would pass over: %v: %s", err, out)
	}
}
