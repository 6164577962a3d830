package backend

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/plumbing/home"
	"handoff/internal/service"
)

// setShell replaces the whole environment with NAME=value entries until the test ends.
func setShell(t *testing.T, entries ...string) {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "" && name != "TMPDIR" {
			t.Setenv(name, "")
		}
	}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

// load returns backend "a" of a config, and a service that collects its warnings.
func load(t *testing.T, backends string, warnings *string) (*service.Service, Backend) {
	t.Helper()
	s := service.New(home.Dir(t.TempDir()), func(message string) { *warnings += message })
	if err := os.WriteFile(s.Home.Config(), []byte("backends: {"+backends+"}"), 0o600); err != nil {
		t.Fatal(err)
	}
	b, err := Find(s, "a")
	if err != nil {
		t.Fatal(err)
	}
	return s, b
}

func TestCheckRun(t *testing.T) {
	const url = `ANTHROPIC_BASE_URL: "http://127.0.0.1:1"`
	for name, c := range map[string]struct{ backend, shell, refused, warned string }{
		"no settings":              {},
		"an unset token":           {backend: "env: {ANTHROPIC_AUTH_TOKEN: '${K}'}", refused: "has no token\nSet K, or edit"},
		"a placeholder":            {backend: "env: {ANTHROPIC_AUTH_TOKEN: <yours>}", refused: "Fill in its ANTHROPIC_AUTH_TOKEN"},
		"an unset API key":         {backend: "env: {" + url + ", ANTHROPIC_API_KEY: '${K}'}", refused: "Set K"},
		"an unset OAuth token":     {backend: "env: {" + url + ", CLAUDE_CODE_OAUTH_TOKEN: '${K}'}", refused: "Set K"},
		"an unset cloud key":       {backend: "env: {CLAUDE_CODE_USE_BEDROCK: 1, AWS_BEARER_TOKEN_BEDROCK: '${K}'}", refused: "Set K"},
		"an unset Codex key":       {backend: "type: codex, env: {OPENAI_BASE_URL: 'http://x', CODEX_API_KEY: '${K}'}", refused: "Set K"},
		"another harness's key":    {backend: "type: qwen, env: {OPENAI_BASE_URL: 'http://x', OPENAI_API_KEY: '${K}', TOOL_API_KEY: t}", refused: "Set K"},
		"an optional key":          {backend: "env: {ANTHROPIC_API_KEY: '${K}'}"},
		"one key left empty":       {backend: "model: m, env: {" + url + ", ANTHROPIC_API_KEY: '', ANTHROPIC_AUTH_TOKEN: k}"},
		"an unset URL":             {backend: "env: {ANTHROPIC_BASE_URL: '${U}', ANTHROPIC_AUTH_TOKEN: k}", refused: "no URL for its key\nSet U"},
		"no key":                   {backend: "env: {" + url + "}", warned: "login will be sent to 127.0.0.1:1"},
		"no key, on purpose":       {backend: "login: true, env: {" + url + "}"},
		"a key helper":             {backend: `model: m, args: [--settings, '{"apiKeyHelper": "key"}'], env: {` + url + "}"},
		"the maker's URL":          {backend: "env: {ANTHROPIC_BASE_URL: 'https://api.anthropic.com'}"},
		"a URL like the maker's":   {backend: "env: {ANTHROPIC_BASE_URL: 'https://notanthropic.com'}", warned: "login will be sent"},
		"no model":                 {backend: "env: {" + url + ", ANTHROPIC_AUTH_TOKEN: k}", warned: "has no model"},
		"a model in env":           {backend: "env: {" + url + ", ANTHROPIC_AUTH_TOKEN: k, ANTHROPIC_MODEL: m}"},
		"a gateway":                {shell: "ANTHROPIC_BASE_URL=http://x", warned: "inherit_env: true"},
		"a gateway for Codex":      {backend: "type: codex", shell: "OPENAI_BASE_URL=http://x", warned: "OPENAI_BASE_URL"},
		"a gateway, inherited":     {backend: "inherit_env: true", shell: "ANTHROPIC_BASE_URL=http://x"},
		"a gateway, declined":      {backend: "inherit_env: false", shell: "ANTHROPIC_BASE_URL=http://x"},
		"Bedrock's model":          {shell: "CLAUDE_CODE_USE_BEDROCK=1 ANTHROPIC_MODEL=m", warned: "ANTHROPIC_MODEL"},
		"only a model":             {shell: "ANTHROPIC_MODEL=m"},
		"inherit_env with a URL":   {backend: "inherit_env: true, env: {" + url + "}", refused: "both"},
		"the caller's gateway":     {shell: "ANTHROPIC_BASE_URL=http://x HANDOFF_BACKEND_VARS=ANTHROPIC_BASE_URL"},
		"the caller's key by name": {backend: "env: {" + url + ", ANTHROPIC_API_KEY: '${OPENAI_API_KEY}'}", shell: "OPENAI_API_KEY=k HANDOFF_BACKEND_VARS=OPENAI_API_KEY", refused: "no token"},
		"a withheld gateway":       {backend: "inherit_env: true", shell: "HANDOFF_WITHHELD_VARS=ANTHROPIC_BASE_URL", refused: "was not given"},
		"a withheld switch":        {shell: "HANDOFF_WITHHELD_VARS=CLAUDE_CODE_USE_VERTEX", warned: "was not given"},
	} {
		t.Run(name, func(t *testing.T) {
			setShell(t, strings.Fields(c.shell)...)
			var warned string
			s, b := load(t, "a: {"+c.backend+"}", &warned)
			err := CheckRun(s, b, b.Model)
			if (err == nil) != (c.refused == "") || !strings.Contains(fmt.Sprint(err), c.refused) {
				t.Errorf("refused with %v, want %q", err, c.refused)
			}
			if (warned == "") != (c.warned == "") || !strings.Contains(warned, c.warned) {
				t.Errorf("warned %q, want %q", warned, c.warned)
			}
		})
	}
}

func TestAnotherBackendsKey(t *testing.T) {
	for name, c := range map[string]struct {
		backend, variable, settings string
		kept                        bool
	}{
		"unused by Codex":        {"type: codex", "SOME_KEY", `env_key = "SOME_KEY_2"`, false},
		"in Codex's config":      {"type: codex", "SOME_KEY", `env_key = "SOME_KEY"`, true},
		"in a comment there":     {"type: codex", "SOME_KEY", `# env_key = "SOME_KEY"`, false},
		"Codex's own variable":   {"type: codex", "CODEX_API_KEY", "", true},
		"Codex with its own key": {"type: codex, env: {OPENAI_API_KEY: k}", "CODEX_API_KEY", "", false},
		"a provider's variable":  {"type: pi", "DEEPSEEK_API_KEY", "", true},
		"unused by Claude Code":  {"type: claude", "DEEPSEEK_API_KEY", "", false},
		"inherited":              {"inherit_env: true", "ANTHROPIC_API_KEY", "", true},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			setShell(t, "HOME="+dir, "CODEX_HOME="+dir, c.variable+"=a-long-dummy-key")
			if err := os.WriteFile(filepath.Join(dir, "config.toml"), []byte(c.settings), 0o600); err != nil {
				t.Fatal(err)
			}
			s, b := load(t, fmt.Sprintf("a: {%s}, other: {env: {ANTHROPIC_AUTH_TOKEN: '${%s}'}}", c.backend, c.variable), new(string))
			launch, _ := Launch(s, b, dir) // the harness is not on PATH
			if kept := launch.Getenv(c.variable) != ""; kept != c.kept {
				t.Errorf("kept is %v", kept)
			}
		})
	}
}

func TestNativeSessionStaysWithTheLogin(t *testing.T) {
	setShell(t)
	s, _ := load(t, `a: {type: codex, model: gpt-6, env: {OPENAI_BASE_URL: "http://x", OPENAI_API_KEY: k}},
  local: {type: codex, model: llama, env: {OPENAI_BASE_URL: "http://x"}}, mine: {type: codex}`, new(string))
	for model, want := range map[string]string{"gpt-6": "mine", "unheard-of": "mine", "llama": "local"} {
		if got, _ := ForSession(s, "codex", model); got != want {
			t.Errorf("a session on %s goes to %s, want %s", model, got, want)
		}
	}
}

func TestNativeSessionGoesToABackendThatRepeatsTheShell(t *testing.T) {
	for shell, want := range map[string]string{"ANTHROPIC_API_KEY=k": "a", "": "claude"} {
		setShell(t, strings.Fields(shell)...)
		s, _ := load(t, `a: {env: {ANTHROPIC_API_KEY: "${ANTHROPIC_API_KEY}"}}`, new(string))
		if got, _ := ForSession(s, "claude", "claude-sonnet-5"); got != want {
			t.Errorf("in the shell %q it goes to %s, want %s", shell, got, want)
		}
	}
}
