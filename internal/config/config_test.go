package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var defaults = Defaults{
	YAML:  []byte("backends:\n  deepseek:\n    env:\n      ANTHROPIC_AUTH_TOKEN: ${DEEPSEEK_API_KEY}\n  codex: {type: codex}\n"),
	Type:  "claude",
	Types: []string{"claude", "codex"},
}

// load writes config.yaml to a new HOME and loads it. The arguments in more are pairs
// of a name and content for other files.
func load(t *testing.T, main string, more ...string) (*Config, error) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	for pair := range slices.Chunk(append(more, "config.yaml", main), 2) {
		path := filepath.Join(dir, pair[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pair[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, "config.yaml"), defaults)
}

func mustLoad(t *testing.T, main string, more ...string) *Config {
	t.Helper()
	c, err := load(t, main, more...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func TestBuiltInBackends(t *testing.T) {
	c, err := Load(filepath.Join(t.TempDir(), "absent.yaml"), defaults)
	if err != nil || !c.BuiltIn || len(c.Backends) != 2 || c.SystemPrompt != nil {
		t.Fatalf("%+v, %v", c, err)
	}
	for _, source := range []string{"", "# nothing yet\n", "---\n", "system_prompt: ''\n"} {
		c := mustLoad(t, source)
		equal(t, []any{c.BuiltIn, c.Backends[0].Type, c.SystemPrompt != nil}, []any{true, "claude", strings.Contains(source, "prompt")})
	}
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	t.Setenv("SET", "given")
	c := mustLoad(t, "\ufeff"+strings.ReplaceAll(`system_prompt: |
  Keep ${SET}.
x-shared: &shared
  model: base
  pro_model: pro[1m]
backends:
  Zed:
    <<: *shared
    model: ${UNSET_HERE:-5.10}
    type: Codex
    access: Read-Only
    max_parallel: 4
    fallback: A, b
    command: npx 'my agent'
    args: --settings {"a":"b c"} C:\dir
    env: {A: no, B: 010, C: null, D: 1.50, E: 0x1F, F: "${SET}", G: 1_000, H: True}
  a:
  b:
    args: [--x, two words, 3]
    env:
      EMPTY:
      DATE: 2026-01-02
`, "\n", "\r\n"))
	b, _ := c.Backend("zed")
	b.file, b.templates = "", nil
	equal(t, b, Backend{
		Name: "Zed", Type: "codex", Model: "5.10", ProModel: "pro[1m]", Access: "read-only", MaxParallel: 4,
		Fallback: []string{"a", "b"}, Command: []string{"npx", "my agent"}, Args: []string{"--settings", `{"a":"b c"}`, `C:\dir`},
		Env: map[string]string{"A": "no", "B": "010", "C": "null", "D": "1.50", "E": "0x1F", "F": "given", "G": "1_000", "H": "True"},
	})
	equal(t, c.Backends[2].Args, []string{"--x", "two words", "3"})
	equal(t, c.Backends[2].Env, map[string]string{"EMPTY": "", "DATE": "2026-01-02"})
	equal(t, *c.SystemPrompt, "Keep ${SET}.\n")
	equal(t, c.Warnings, nil)
}

func TestCommandPathWithSpaces(t *testing.T) {
	c := mustLoad(t, "backends: {a: {command: ~/My Tools/agent}}", "My Tools/agent", "")
	equal(t, c.Backends[0].Expand(Placeholders{}).Command, []string{os.Getenv("HOME") + "/My Tools/agent"})
}

func TestMistakesNameFileAndLine(t *testing.T) {
	bomb := "x-0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("x-%d: &a%d [*a%d, *a%[3]d]\n", i+1, i+1, i)
	}
	for _, test := range [][2]string{
		{"backends:\n  a:\n    type: nope\n", `:3: unknown type "nope"`},
		{"backends:\n  a:\n    access: all\n", ":3: unknown access level"},
		{"backends:\n  a:\n    max_parallel: -1\n", ":3: max_parallel must be"},
		{"backends:\n  a:\n    fallback: [b]\n", `:3: fallback "b"`},
		{"backends:\n  a:\n    fallback: a\n", `:3: fallback "a"`},
		{"backends:\n  a:\n    env:\n      M: {model}\n", ":4: M must be a single value"},
		{"backends:\n  a:\n    env: [A=b]\n", ":3: env must hold"},
		{"backends:\n  a:\n    args: \"'open\"\n", ":3: args: a quote"},
		{"backends:\n  a:\n    env:\n      KEY: \"sk-hidden\n", ":4: "},
		{"backends:\n  a:\n\tmodel: x\n", ":3: "},
		{"backends:\n  a: {}\n  a: {}\n", ":3: "},
		{"backends:\n  a: *gone\n", ":2: this alias"},
		{"backends:\n  ../a: {}\n", ":2: \"../a\" cannot name"},
		{"backends:\n  a: codex\n", ":2: backend \"a\" must hold"},
		{"\nbackends: {}\n", ":2: backends must map"},
		{"backend:\n  a: {}\n", `:1: unknown key "backend", and there are no backends`},
		{"include: gone.yaml\n", ":1: the include ~/gone.yaml does not exist, and"},
		{"just words", ":1: expected settings"},
		{"a: 1\n---\nb: 2\n", ":3: a second YAML document"},
		{"a: " + strings.Repeat("[", 100_000), ":1: brackets are nested"},
		{bomb, ":14: more than 20000 values"},
	} {
		_, err := load(t, test[0])
		if err == nil || !strings.HasPrefix(err.Error(), "~/config.yaml"+test[1]) || strings.Contains(err.Error(), "sk-hidden") {
			t.Errorf("%.60q: got %v, want %s", test[0], err, test[1])
		}
	}
	if _, err := load(t, strings.Repeat("#", maxFileSize+1)); err == nil || !strings.Contains(err.Error(), "1 MB") {
		t.Errorf("a file past the limit: %v", err)
	}
	_, err := load(t, "include: b.yaml\nbackends: {a: {model: m}}", "b.yaml", "backends:\n  a:\n    type: nope")
	if err == nil || !strings.HasPrefix(err.Error(), "~/b.yaml:3: ") {
		t.Errorf("a mistake in an include: %v", err)
	}
}

func TestOldConfigLoadsWithWarnings(t *testing.T) {
	c := mustLoad(t, "default_backend: default\nbackends:\n  default:\n    description: \"Main endpoint\"\n    pty: []\n    flavour: x\n")
	equal(t, c.Backends[0].Description, "Main endpoint")
	equal(t, c.Warnings, []string{
		"~/config.yaml:1: default_backend is retired and can be removed: the first backend is the default",
		"~/config.yaml:5: pty is retired and can be removed: no harness needs a terminal",
		`~/config.yaml:6: unknown key "flavour" in backend "default"`,
	})
}

func TestIncludes(t *testing.T) {
	c := mustLoad(t, "include:\n- sub/a.yaml\n- gone.yaml\nbackends:\n  own: {}\n  shared: {args: [new], env: {B: new}}\n",
		"sub/a.yaml", "include: [b.yaml, ~/config.yaml]\n",
		"sub/b.yaml", "backends:\n  shared: {model: m, args: [old, older], env: {A: old, B: old}}\n")
	first := c.Backends[0]
	equal(t, []any{first.Name, first.Model, first.Args, first.Env}, []any{"shared", "m", []string{"new"}, map[string]string{"A": "old", "B": "new"}})
	equal(t, c.Warnings, []string{
		"~/sub/a.yaml:1: the include ~/config.yaml is skipped: it makes a cycle",
		"~/config.yaml:3: the include ~/gone.yaml does not exist",
	})
}

func TestIncludeDepth(t *testing.T) {
	for _, depth := range []int{maxIncludeDepth, maxIncludeDepth + 1} {
		files := []string{fmt.Sprint(depth), "backends: {a: {}}"}
		for i := 1; i < depth; i++ {
			files = append(files, fmt.Sprint(i), fmt.Sprintf("include: [%d, %[1]d, %[1]d, %[1]d]", i+1))
		}
		if _, err := load(t, "include: 1", files...); (err != nil) != (depth > maxIncludeDepth) {
			t.Errorf("depth %d: %v", depth, err)
		}
	}
}

func TestExpand(t *testing.T) {
	t.Setenv("TRICKY", "~/{model}${HOME}{{")
	for written, want := range map[string]string{
		"{model} {default_model} {pro_model}": "chosen chosen base",
		"{cwd}|{session_id}|{system_prompt}":  "/a/{model}|id|~ ${HOME}",
		"${TRICKY}":                           "~/{model}${HOME}{{",
		"${NOT_SET:-{model}}-${NOT_SET}":      "chosen-",
		"${NOT_SET:-${ALSO_NOT:-~/x}}":        "USER/x",
		"{home}/~":                            "USER/~",
		"~other $HOME ${1 2} ${open":          "~other $HOME ${1 2} ${open",
		`{"a":{"m":"{model}"}}`:               `{"a":{"m":"chosen"}}`,
		`{{"m":"{model}"}} {{model}}`:         `{"m":"chosen"} {model}`,
		"${NOT_SET}":                          "",
	} {
		c := mustLoad(t, fmt.Sprintf("backends: {a: {model: base, command: [%q], args: [%[1]q], env: {V: %[1]q}}}", written))
		p := Placeholders{Model: "chosen", Cwd: "/a/{model}", SessionID: "id", SystemPrompt: "~ ${HOME}"}
		b := c.Backends[0].Expand(p).Expand(p)
		var words []string
		env := map[string]string{}
		want = strings.Replace(want, "USER", os.Getenv("HOME"), 1)
		if want != "" {
			words, env["V"] = []string{want}, want
		}
		equal(t, []any{b.Command, b.Args, b.Env}, []any{words, words, env})
	}
}

func TestSecrets(t *testing.T) {
	t.Setenv("DS", "sk-from-the-caller")
	t.Setenv("PROXY_PASSWORD", "proxy-pass")
	c := mustLoad(t, `backends:
  a:
    env:
      ANTHROPIC_CUSTOM_HEADERS: "Bearer ${DS}"
      HTTPS_PROXY: http://me:${PROXY_PASSWORD}@localhost
      MAX_OUTPUT_TOKENS: 1000000000
      API_KEY_FILE: ${HOME}/key
      LOCAL_KEY: none
  b:
    env: {OPENAI_API_KEY: sk-written, OTHER_TOKEN: <your token>}
`)
	equal(t, c.Backends[0].SecretVars(), []string{"DS", "PROXY_PASSWORD"})
	equal(t, c.Backends[1].Secrets(), []string{"sk-written"})
	equal(t, c.Secrets(), []string{"Bearer sk-from-the-caller", "sk-from-the-caller", "proxy-pass", "sk-written"})
}
