package e2e

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/plumbing/home"
	"handoff/internal/price"
	"handoff/internal/store"
)

// pricedUsage is what every reply in this file uses.
var pricedUsage = model.Usage{Input: 10_000, Output: 1000, Cached: 20_000}

const (
	ownPrice = "price: {input: 10, output: 100, cache_read: 1}"
	ownCost  = 0.22
)

func costRig(t *testing.T, backends string) *rig.Rig {
	t.Helper()
	r := rig.New(t, model.Always(model.Reply{Usage: pricedUsage})).Claude().Codex().Handoff()
	env := fmt.Sprintf("env: {ANTHROPIC_BASE_URL: %q, ANTHROPIC_API_KEY: %q}", r.Model.URL, rig.ClaudeKey)
	login := strings.Replace(env, "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", 1)
	r.Config("backends:\n" + strings.NewReplacer("KEY", env, "LOGIN", login).Replace(backends))
	return r
}

func checkCost(t *testing.T, run store.Run, want float64, label price.Label) {
	t.Helper()
	if math.Abs(run.Usage.Cost-want) > 1e-9 || run.Label != label {
		t.Errorf("%s cost %g, %+v; want %g, %+v", run.ID, run.Usage.Cost, run.Label, want, label)
	}
}

func checkShown(t *testing.T, r *rig.Rig, command, want string) {
	t.Helper()
	if out := r.Run("handoff", command); !strings.Contains(out, want) {
		t.Errorf("%s lacks %q:\n%s", command, want, out)
	}
}

func TestCostSources(t *testing.T) {
	for _, test := range []struct {
		name, backend string
		cost          float64
		label         price.Label
		shown         string
	}{
		{"claude with a price", "type: claude, model: sonnet, KEY, " + ownPrice, ownCost, price.Label{Source: price.Backend}, "$0.22 (backend)"},
		{"claude on another maker", "type: claude, model: 'glm-4.7[1m]', KEY", 0.0104, price.Label{Source: price.Table}, "$0.0104 (table)"},
		{"claude on an unknown model", "type: claude, model: mystery, KEY", 0, price.Label{Source: price.Unknown}, "unknown"},
		{"claude on a subscription", "type: claude, model: claude-sonnet-4-6, LOGIN", 0.051, price.Label{Source: price.Table, Notional: true}, "notional)"},
		{"codex", "type: codex", 0.09, price.Label{Source: price.Table}, "$0.0900 (table)"},
		{"codex on an unknown model", "type: codex, model: mystery", 0, price.Label{Source: price.Unknown}, "unknown"},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := costRig(t, "  a: {"+test.backend+"}\n")
			r.Run("handoff", "run", "--text", "Go")
			checkCost(t, r.Show(), test.cost, test.label)
			r.Run("handoff", "resume", "1", "--text", "Go on")
			checkCost(t, r.Show(), test.cost, test.label)
			checkShown(t, r, "usage", string(test.label.Source))
		})
	}
}

func TestCostOfDeepSeekAndOfTheHarness(t *testing.T) {
	r := costRig(t, "  a: {type: claude, model: 'deepseek-v4-flash[1m]', KEY}\n  b: {type: claude, model: claude-3-5-sonnet-20241022, KEY}\n")
	r.Run("handoff", "run", "--text", "Go")
	want := 0.00216
	if r.Show().Usage.Cost > 1.5*want { // in peak hours
		want *= 2
	}
	checkCost(t, r.Show(), want, price.Label{Source: price.Table})

	r.Run("handoff", "run", "--backend", "b", "--text", "Go")
	checkCost(t, r.Show(), 0.051, price.Label{Source: price.Harness})
	checkShown(t, r, "show", "from the harness's figure")
}

func TestCostOnACodexSubscription(t *testing.T) {
	r := costRig(t, "  a: {type: codex}\n")
	target, _ := url.Parse(r.Model.URL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(response *http.Response) error {
		response.Header.Set("X-Codex-Primary-Used-Percent", "12")
		response.Header.Set("X-Codex-Primary-Window-Minutes", "300")
		return nil
	}
	server := httptest.NewServer(proxy)
	defer server.Close()
	settings := filepath.Join(r.Home, ".codex", "config.toml")
	r.Write(settings, strings.ReplaceAll(r.Read(settings), r.Model.URL, server.URL))

	r.Run("handoff", "run", "--text", "Go")
	checkCost(t, r.Show(), 0.09, price.Label{Source: price.Table, Notional: true})
	checkShown(t, r, "show", "notional: a subscription covered it")
}

func TestCostOfAttemptsIsKept(t *testing.T) {
	r := costRig(t, "  a: {type: codex, "+ownPrice+"}\n  b: {type: codex, model: mystery}\n")
	r.Run("handoff", "run", "--check", "test -e checked || ! touch checked", "--attempts", "2", "--text", "Go")
	r.Config("backends:\n  a: {type: codex, price: {input: 0, output: 0}}\n  b: {type: codex, model: mystery}\n")
	r.Run("handoff", "run", "--backend", "b", "--text", "Go")
	for _, attempt := range r.Runs()[:2] {
		checkCost(t, attempt, ownCost, price.Label{Source: price.Backend})
	}
	checkShown(t, r, "usage", "$0.44 (backend, partial)")
}

func TestCostOfACrashedRun(t *testing.T) {
	r := costRig(t, "  a: {type: codex, "+ownPrice+"}\n")
	r.Model.SetScript(model.Rules(model.On("Go", model.Reply{Shell: "true", Usage: pricedUsage}, model.Reply{Hang: true})))
	watcher := r.Command("handoff", "run", "--text", "Go")
	if err := watcher.Start(); err != nil {
		t.Fatal(err)
	}
	dir := home.Dir(filepath.Join(r.Home, ".handoff"))
	rig.Eventually(t, "the first reply's tokens", func() bool {
		return len(r.Model.Last().Results) > 0 && strings.Contains(r.Read(dir.Events(r.Show().ID)), `"input_tokens"`)
	})
	st, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	live, err := st.Live()
	if err != nil || len(live) != 1 {
		t.Fatal(live, err)
	}
	supervisor, err := os.FindProcess(live[0].State.Supervisor.PID)
	if err != nil || supervisor.Kill() != nil {
		t.Fatal("cannot kill the supervisor:", err)
	}
	_ = watcher.Wait() // it fails, as the run does
	checkCost(t, r.Show(), ownCost, price.Label{Source: price.Backend})
}
