package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"handoff/internal/price"
)

func use(name, model string) func(Editor) error {
	return func(e Editor) error { return e.SetModel(Backend{Name: name, Type: "codex"}, model) }
}

func drop(name string) func(Editor) error { return func(e Editor) error { return e.Remove(name) } }

func first(name string) func(Editor) error {
	return func(e Editor) error { return e.MakeDefault(name) }
}

func update(settings ...Setting) func(Editor) error {
	return func(e Editor) error { return e.Update("a", settings) }
}

func setting(path, value string) Setting { return Setting{strings.Split(path, "."), value} }

func addNew(e Editor) error {
	return e.Add(Backend{Name: "new", Type: "codex", Env: map[string]string{"A_KEY": "${K}"}})
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEditChangesOnlyItsOwnText(t *testing.T) {
	for _, c := range []struct {
		name, before string
		edit         func(Editor) error
		after        string
	}{
		{"replace", "# top\nbackends:\n  a:  # why\n    model:   'it''s'  # mine\n  b: {}\n", use("a", "x[1m]"), "# top\nbackends:\n  a:  # why\n    model:   \"x[1m]\"  # mine\n  b: {}\n"},
		{"insert", "backends:\n    a:\n        args:\n        - x\n\n    # about b\n    b:\n", use("a", "x"), "backends:\n    a:\n        args:\n        - x\n        model: x\n\n    # about b\n    b:\n"},
		{"after a literal", "backends:\n  a:\n    system_prompt: |\n      model: no\n      # text\n  b:\n", use("a", "x"), "backends:\n  a:\n    system_prompt: |\n      model: no\n      # text\n    model: x\n  b:\n"},
		{"no settings", "backends:\n  a: # bare\n  b: ~\n", use("a", "x"), "backends:\n  a: # bare\n    model: x\n  b: ~\n"},
		{"null", "backends:\n  b: ~ # none\n", use("b", "x"), "backends:\n  b: {model: x} # none\n"},
		{"no value", "backends:\n  a:\n    model: # none\n", use("a", "x"), "backends:\n  a:\n    model: x # none\n"},
		{"braces", "backends:\n  é: {description: \"a, }\", args: [b, c]} # d\n", use("é", "x"), "backends:\n  é: {description: \"a, }\", args: [b, c], model: x} # d\n"},
		{"json", `{"backends":{"a":{"model":"m"},"b":{}}}`, use("a", "x"), `{"backends":{"a":{"model":x},"b":{}}}`},
		{"markers", "%YAML 1.2\n---\nbackends:\n  a: {}\n...\n", use("a", "x"), "%YAML 1.2\n---\nbackends:\n  a: {model: x}\n...\n"},
		{"alias", "backends:\n  a: &a {model: m}\n  b: *a\n", use("b", "x"), "backends:\n  a: &a {model: m}\n  b: {<<: *a, model: x}\n"},
		{"anchor", "backends:\n  a: &a\n    model: m\n  b:\n    <<: *a\n", use("a", "x"), "backends:\n  a: &a\n    model: x\n  b:\n    <<: *a\n    model: m\n"},
		{"a harness", "backends:\n  a: {}\n", use("codex", "x"), "backends:\n  a: {}\n  codex:\n    type: codex\n    model: x\n"},
		{"reset", "backends:\n  a:\n    model: m\n    type: codex\n", use("a", ""), "backends:\n  a:\n    type: codex\n"},
		{"reset beside a comment", "backends:\n  a:\n    model: \"m # n\"  # cheap\n      # and fast\n    type: codex\n", use("a", ""), "backends:\n  a:\n    # cheap\n      # and fast\n    type: codex\n"},
		{"reset the only key, beside a comment", "backends:\n  a:\n    model: m # cheap\n  b:\n", use("a", ""), "backends:\n  a:\n    # cheap\n  b:\n"},
		{"update", "backends:\n  a:\n    login: true # mine\n    env:\n      U: x # old\n", update(setting("login", ""), setting("env.U", "y"), setting("env.K", "${K}"), setting("model", "m")),
			"backends:\n  a:\n    # mine\n    env:\n      U: y # old\n      K: \"${K}\"\n    model: m\n"},
		{"unset the last variable", "backends:\n  a:\n    env: {U: x} # why\n    type: codex\n", update(setting("env.U", "")), "backends:\n  a:\n    # why\n    type: codex\n"},
		{"price", "backends:\n  a: {price: {input: 1, output: 2}}\n", update(PriceSettings(&price.Rates{Input: 0.3, Output: 2, CacheWrite: 1})...),
			"backends:\n  a: {price: {input: 0.3, output: 2, cache_read: 0, cache_write: 1}}\n"},
		{"no price", "backends:\n  a:\n    price:\n      input: 1 # list\n      output: 2\n    type: codex\n", update(PriceSettings(nil)...), "backends:\n  a:\n    # list\n    type: codex\n"},
		{"default", "backends: # all\n  # about a\n  a: {}\n\n  b:\n\n  # about c\n  c:\n    type: codex # x\n\nlanguage: en\n", first("c"),
			"backends: # all\n  # about c\n  c:\n    type: codex # x\n\n  # about a\n  a: {}\n\n  b:\n\nlanguage: en\n"},
		{"default in braces", "backends: {a: {}, b: {model: m}}\n", first("b"), "backends: {b: {model: m}, a: {}}\n"},
		{"reset the only key", "backends:\n  a:\n    model: m\n", use("a", ""), "backends:\n  a:\n"},
		{"reset in braces", "backends:\n  a: {type: codex, model: m}\n", use("a", ""), "backends:\n  a: {type: codex}\n"},
		{"reset an inherited one", "x-m: &m {model: m}\nbackends:\n  a:\n    <<: *m\n", use("a", ""), "x-m: &m {model: m}\nbackends:\n  a:\n    <<: *m\n    model: \"\"\n"},
		{"add", "backends:\n  a:\n    type: codex\n\n# end\nlanguage: en\n", addNew, "backends:\n  a:\n    type: codex\n  new:\n    type: codex\n    env:\n      A_KEY: \"${K}\"\n\n# end\nlanguage: en\n"},
		{"remove", "backends:\n  a:\n    type: codex\n    # inside\n  # about b\n  b:\n", drop("a"), "backends:\n  # about b\n  b:\n"},
		{"remove in braces", "backends: {a: {}, b: {}}\n", drop("a"), "backends: {b: {}}\n"},
		{"built in", "# mine", use("codex", "x"), "# mine\nbackends:\n  codex:\n    type: codex\n    model: x\n  deepseek:\n    env:\n      ANTHROPIC_AUTH_TOKEN: \"${DEEPSEEK_API_KEY}\"\n"},
	} {
		windows := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
		savings := map[string]func(string) string{"plain": func(s string) string { return s }}
		if strings.Contains(c.before, "\n") {
			savings["BOM and CRLF"] = func(s string) string { return "\ufeff" + windows(s) }
			savings["UTF-16"] = func(s string) string {
				s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows(s))
				return s
			}
		}
		for how, saved := range savings {
			t.Run(c.name+"/"+how, func(t *testing.T) {
				path := mustLoad(t, saved(c.before)).Path
				if err := c.edit(Editor{path, defaults, "codex"}); err != nil {
					t.Fatal(err)
				}
				if got := content(t, path); got != saved(c.after) {
					t.Errorf("got\n%s\nwant\n%s", got, c.after)
				}
			})
		}
	}
}

func TestRefusedEditChangesNothing(t *testing.T) {
	const config = "backends:\n  a: &a {fallback: b}\n  b:\n    model: &m one\n    description: *m\n  c: *a\n"
	for want, edit := range map[string]func(Editor) error{
		"fallback of a":    drop("b"),
		"names no anchor":  drop("a"),
		"something else":   use("b", "two"),
		"would break it":   first("c"),
		"must be a number": update(setting("description", "x"), setting("price.input", "-1"), setting("price.output", "1")),
		"already":          func(e Editor) error { return e.Add(Backend{Name: "A"}) },
		"cannot name":      func(e Editor) error { return e.Add(Backend{Name: "x/y"}) },
		"stores none": func(e Editor) error {
			return e.Add(Backend{Name: "x", Env: map[string]string{"API_KEY": "0123456789"}})
		},
	} {
		path := mustLoad(t, config).Path
		if err := edit(Editor{Path: path, Defaults: defaults}); err == nil || !strings.Contains(err.Error(), want) || content(t, path) != config {
			t.Errorf("want %q and no change, got %v and\n%s", want, err, content(t, path))
		}
	}
}

func TestEditWithIncludes(t *testing.T) {
	path := mustLoad(t, "include: more.yaml\n", "more.yaml", "backends:\n  a: {model: m}\n  b: {model: m}\n").Path
	for _, edit := range []func(Editor) error{use("a", "x"), use("b", ""), drop("a")} {
		if err := edit(Editor{Path: path, Defaults: defaults}); err != nil {
			t.Fatal(err)
		}
	}
	got := content(t, path) + content(t, filepath.Join(path, "..", "more.yaml"))
	if want := "include: more.yaml\nbackends:\n  b:\n    model: \"\"\n" + "backends:\n  b: {model: m}\n"; got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestEditsAtOnceLoseNothing(t *testing.T) {
	e := Editor{Path: filepath.Join(t.TempDir(), "new", "config.yaml"), Defaults: defaults}
	var group sync.WaitGroup
	for i := range 12 {
		group.Go(func() {
			if err := e.Add(Backend{Name: fmt.Sprint("b", i)}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if c, err := Load(e.Path, defaults); err != nil || len(c.Backends) != 14 {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestAnyModelReadsBack(t *testing.T) {
	seedRapid()
	path := mustLoad(t, "backends:\n  a: {type: codex}\n  b:\n    type: codex\n").Path
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name")
		model := rapid.StringOfN(rapid.RuneFrom([]rune("an1.:#'\"\\{}[],&*!|>-? \né模")), 0, 8, -1).Draw(t, "model")
		if err := use(name, model)(Editor{Path: path, Defaults: defaults}); err != nil {
			t.Fatal(err)
		}
		if c, err := Load(path, defaults); err != nil || c.root.textAt("backends", name, "model") != model {
			t.Fatalf("got %+v, %v", c, err)
		}
	})
}
