package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/account"
)

// canaries is a rig in which every credential is a different "canary-NAME", and every
// endpoint a different server on loopback: the maker's, a third party's, the gateway
// of the user's shell, and a cloud provider's.
type canaries struct {
	*rig.Rig
	servers map[string]*model.Server
}

const canaryBackends = `backends:
  opus: {model: sonnet}
  inherit: {model: sonnet, inherit_env: true}
  token: {model: other, env: {ANTHROPIC_BASE_URL: THIRD, ANTHROPIC_AUTH_TOKEN: "${THIRD_KEY}"}}
  key: {model: other, env: {ANTHROPIC_BASE_URL: THIRD, ANTHROPIC_API_KEY: "${THIRD_KEY}"}}
  unset: {model: other, env: {ANTHROPIC_BASE_URL: THIRD, ANTHROPIC_API_KEY: "${UNSET_KEY}"}}
  keyless: {env: {ANTHROPIC_BASE_URL: THIRD}}
  login: {login: true, env: {ANTHROPIC_BASE_URL: THIRD}}
  codex: {type: codex}
  codex-inherit: {type: codex, inherit_env: true}
  codex-key: {type: codex, env: {OPENAI_BASE_URL: THIRD/v1, OPENAI_API_KEY: "${THIRD_KEY}"}}
  codex-unset: {type: codex, env: {OPENAI_BASE_URL: THIRD/v1, OPENAI_API_KEY: "${UNSET_KEY}"}}
  codex-keyless: {type: codex, env: {OPENAI_BASE_URL: THIRD/v1}}
  codex-login: {type: codex, login: true, env: {OPENAI_BASE_URL: THIRD/v1}}
`

func newCanaries(t *testing.T, shell string) canaries {
	t.Helper()
	r := rig.New(t, nil).Claude().Codex().Handoff()
	c := canaries{r, map[string]*model.Server{"maker": r.Model, "third": model.Start(t, nil), "gateway": model.Start(t, nil), "cloud": model.Start(t, nil)}}
	delete(r.Env, "ANTHROPIC_BASE_URL")
	delete(r.Env, "ANTHROPIC_API_KEY")
	r.Env["THIRD_KEY"], r.Env["CLAUDE_CODE_MAX_RETRIES"] = "canary-third", "0"
	c.standInForAnthropic(t)
	r.Config(strings.ReplaceAll(canaryBackends, ": THIRD", ": "+c.servers["third"].URL))
	c.logIn("default", filepath.Join(r.Home, ".claude"), filepath.Join(r.Home, ".codex"))

	// No provider may look for credentials or a server anywhere else.
	r.Env["AWS_EC2_METADATA_DISABLED"], r.Env["AWS_REGION"], r.Env["METADATA_SERVER_DETECTION"] = "true", "us-east-1", "none"
	r.Env["ANTHROPIC_AWS_WORKSPACE_ID"] = "dummy"
	for _, provider := range []string{"BEDROCK", "BEDROCK_MANTLE", "VERTEX", "FOUNDRY", "AWS", "GOOGLE_CLOUD"} {
		r.Env["ANTHROPIC_"+provider+"_BASE_URL"] = c.servers["cloud"].URL
	}
	for _, provider := range cloudProviders {
		r.Env["CLAUDE_CODE_SKIP_"+provider+"_AUTH"] = "1"
	}
	switch gateway := c.servers["gateway"].URL; shell {
	case "gateway":
		r.Env["ANTHROPIC_BASE_URL"], r.Env["ANTHROPIC_AUTH_TOKEN"] = gateway, "canary-shell"
		r.Env["ANTHROPIC_CUSTOM_HEADERS"] = "X-Gateway-Key: canary-shell"
		r.Env["OPENAI_BASE_URL"], r.Env["OPENAI_API_KEY"] = gateway+"/v1", "canary-shell"
	case "cloud":
		r.Env["CLAUDE_CODE_USE_MANTLE"] = "1"
	}
	return c
}

var cloudProviders = []string{"BEDROCK", "MANTLE", "VERTEX", "FOUNDRY", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD"}

// standInForAnthropic makes the maker's server answer for api.anthropic.com, through a
// proxy on loopback that connects to nothing else.
func (c canaries) standInForAnthropic(t *testing.T) {
	t.Helper()
	const host = "api.anthropic.com"
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: host}, DNSNames: []string{host}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	maker := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: strings.TrimPrefix(c.Model.URL, "http://")}))
	maker.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	maker.StartTLS()
	t.Cleanup(maker.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != host+":443" {
			http.NotFound(w, r)
			return
		}
		server, err := net.Dial("tcp", maker.Listener.Addr().String())
		if err != nil {
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client) }()
		_, _ = io.Copy(client, server)
	}))
	t.Cleanup(proxy.Close)
	c.Env["HTTPS_PROXY"], c.Env["https_proxy"], c.Env["NODE_EXTRA_CA_CERTS"] = proxy.URL, proxy.URL, filepath.Join(c.Home, "ca.pem")
	c.Write(c.Env["NODE_EXTRA_CA_CERTS"], string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
}

// logIn stores an account's canary as the login of both harnesses.
func (c canaries) logIn(id, claudeHome, codexHome string) {
	c.Write(filepath.Join(claudeHome, ".credentials.json"), fmt.Sprintf(
		`{"claudeAiOauth": {"accessToken": "canary-%s", "expiresAt": %d, "scopes": ["user:inference"], "subscriptionType": "max"}}`,
		id, time.Now().Add(24*time.Hour).UnixMilli()))
	c.Write(filepath.Join(codexHome, "auth.json"), fmt.Sprintf(`{"OPENAI_API_KEY": "canary-%s"}`, id))
	c.Write(filepath.Join(codexHome, "config.toml"), fmt.Sprintf(
		"model = %q\nopenai_base_url = \"%s/v1\"\ncheck_for_update_on_startup = false\nanalytics.enabled = false\nfeatures.plugins = false\n", rig.CodexModel, c.Model.URL))
}

// received lists each server that was asked, with each canary in any header, as SERVER:CANARY.
func (c canaries) received() string {
	seen, canary := map[string]bool{}, regexp.MustCompile(`canary-(\w+)`)
	for name, server := range c.servers {
		for _, request := range server.Requests() {
			found := canary.FindAllStringSubmatch(fmt.Sprint(request.Header), -1)
			if found == nil {
				seen[name+":nothing"] = true
			}
			for _, match := range found {
				seen[name+":"+match[1]] = true
			}
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(seen)), " ")
}

// handoff returns all that a command prints, whether or not it succeeds.
func (c canaries) handoff(args ...string) string {
	out, _ := c.Command("handoff", args...).CombinedOutput()
	return string(out)
}

func TestCanaryCredentials(t *testing.T) {
	t.Parallel()
	// For each backend: who receives what in a plain shell, one with a gateway and one with
	// a cloud provider. LOGIN is the account's login, and "!" marks a warning.
	shells := []string{"plain", "gateway", "cloud"}
	for backend, outcomes := range map[string][3]string{
		"opus":          {"maker:LOGIN", "maker:LOGIN!", "cloud:nothing"},
		"inherit":       {"maker:LOGIN", "gateway:shell", "cloud:nothing"},
		"token":         {"third:third", "third:third", "third:third"},
		"key":           {"third:third", "third:third", "third:third"},
		"unset":         {},
		"keyless":       {"third:LOGIN!", "third:LOGIN!", "third:LOGIN!"},
		"login":         {"third:LOGIN", "third:LOGIN", "third:LOGIN"},
		"codex":         {"maker:LOGIN", "maker:LOGIN!", "maker:LOGIN"},
		"codex-inherit": {"maker:LOGIN", "gateway:shell", "maker:LOGIN"},
		"codex-key":     {"third:third", "third:third", "third:third"},
		"codex-unset":   {},
		"codex-keyless": {"third:nothing", "third:nothing", "third:nothing"},
		"codex-login":   {"third:LOGIN", "third:LOGIN", "third:LOGIN"},
	} {
		for i, shell := range shells {
			for _, id := range []string{"default", "work"} {
				t.Run(backend+"/"+shell+"/"+id, func(t *testing.T) {
					t.Parallel()
					c := newCanaries(t, shell)
					if id != "default" {
						c.Run("handoff", "accounts", "add", id, "--harness", "claude")
						c.Run("handoff", "accounts", "add", id, "--harness", "codex")
						accounts := account.Registry(filepath.Join(c.Home, ".handoff", "accounts"))
						c.logIn(id, accounts.Home("claude", id), accounts.Home("codex", id))
					}
					out := c.handoff("run", "--backend", backend, "--account", id, "--text", "hello")
					got := c.received()
					if strings.Contains(out, "`login: true`") || strings.Contains(out, "`inherit_env: true` in") {
						got += "!"
					}
					if want := strings.ReplaceAll(outcomes[i], "LOGIN", id); got != want {
						t.Errorf("received %q, want %q\n%s", got, want, out)
					}
					if outcomes[i] == "" && (!strings.Contains(out, "Set UNSET_KEY") || len(c.Runs()) > 0) {
						t.Errorf("it was not refused before a run existed:\n%s", out)
					}
				})
			}
		}
	}
}

func (c canaries) expect(t *testing.T, want, out string) {
	t.Helper()
	if got := c.received(); got != want {
		t.Errorf("received %q, want %q\n%s", got, want, out)
	}
}

func expectText(t *testing.T, out string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(out, part) {
			t.Errorf("no %q in:\n%s", part, out)
		}
	}
}

func TestCanaryIsKeptFromEveryCloudProvider(t *testing.T) {
	t.Parallel()
	c := newCanaries(t, "plain")
	switches := []string{`"CLAUDE_CODE_USE_GATEWAY": "1"`}
	for _, provider := range cloudProviders {
		switches = append(switches, fmt.Sprintf(`"CLAUDE_CODE_USE_%s": "1"`, provider))
	}
	c.Write(filepath.Join(c.Home, ".claude", "settings.json"), `{"env": {`+strings.Join(switches, ",")+"}}")
	c.expect(t, "third:third", c.handoff("run", "--backend", "token", "--text", "hello"))
}

func TestCanaryBackendIsAskedOnlyForItsOwnModels(t *testing.T) {
	t.Parallel()
	c := newCanaries(t, "plain")
	c.Config(fmt.Sprintf("backends: {third: {env: {ANTHROPIC_BASE_URL: %q, ANTHROPIC_AUTH_TOKEN: canary-third, ANTHROPIC_MODEL: other}}}", c.servers["third"].URL))
	for _, args := range [][]string{nil, {"--model", "haiku"}, {"--model", "fable"}} {
		c.Run("handoff", slices.Concat([]string{"run"}, args, []string{"--text", "hello"})...)
		if got := c.servers["third"].Last().Model; got != "other" {
			t.Errorf("with %q it was asked for %s", args, got)
		}
	}
}

func TestCanaryOfACallingAgentIsNotInherited(t *testing.T) {
	t.Parallel()
	for shell, want := range map[string]string{"plain": "maker:default third:third", "gateway": "third:third"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			c := newCanaries(t, shell)
			c.servers["third"].SetScript(model.Rules(model.On("delegate", model.Reply{Shell: "handoff run --backend inherit --text hello"}, model.Reply{Say: "done"})))
			c.expect(t, want, c.handoff("run", "--backend", "token", "--text", "delegate"))
			if shell == "gateway" {
				expectText(t, c.servers["third"].Last().Text, "the calling agent was not given it")
			}
		})
	}
}

func TestCanaryInCodexsConfigSurvivesANewBackend(t *testing.T) {
	t.Parallel()
	c := newCanaries(t, "plain")
	c.Codex().Env["SCRIPTED_API_KEY"] = "canary-shared"
	c.Run("handoff", "backends", "add", "new", "--url", c.servers["third"].URL, "--key-env", "SCRIPTED_API_KEY", "--model", "other")
	c.expect(t, "maker:shared", c.handoff("run", "--backend", "codex", "--text", "hello"))
}

func TestCanaryReachesTheGatewayAfterInit(t *testing.T) {
	t.Parallel()
	c := newCanaries(t, "gateway")
	c.Env["HANDOFF_HOME"] = filepath.Join(c.Home, "new")
	expectText(t, c.Run("handoff", "init", "--yes"), "opus follows your shell's ANTHROPIC_BASE_URL")
	c.expect(t, "gateway:shell", c.handoff("run", "--backend", "opus", "--text", "hello"))
}

func TestCanaryWarningsAndModels(t *testing.T) {
	t.Parallel()
	c := newCanaries(t, "gateway")
	c.Config(fmt.Sprintf(`backends:
  opus: {}
  keyless: {env: {ANTHROPIC_BASE_URL: %q}}
  third: {model: other, env: {ANTHROPIC_BASE_URL: %[1]q, ANTHROPIC_AUTH_TOKEN: "${THIRD_KEY}"}}
  codex: {type: codex, model: gpt-5.5}
`, c.servers["third"].URL))
	expectText(t, c.handoff("doctor"), "login will be sent to 127.0.0.1", "`inherit_env: true`", "Codex is replacing gpt-5.5")
	if out := c.Run("handoff", "models", "third"); !strings.Contains(out, "other") || strings.Contains(out, "sonnet") {
		t.Errorf("it lists:\n%s", out)
	}
	expectText(t, c.handoff("models", "use", "third", "--reset"), "needs a model")
	expectText(t, c.handoff("backends", "add", "local", "--env", "ANTHROPIC_BASE_URL="+c.servers["third"].URL), "login will be sent")

	pane := c.Pane(160, 20, "handoff", "backends", "add", "asked", "--url", c.servers["third"].URL)
	pane.Await("Send your Claude Code login")
	pane.Press("y", "Enter")
	rig.Eventually(t, "the backend", pane.Ended)
	out := c.handoff("run", "--backend", "asked", "--text", "hello")
	c.expect(t, "third:default", out)
	if strings.Contains(out, "login will be sent") {
		t.Errorf("it warns after the user agreed:\n%s", out)
	}
}
