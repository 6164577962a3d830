package setup

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"handoff/internal/harness"
)

var (
	testEvents  = []string{"SessionStart", "Stop"}
	testCommand = harness.HookCommand("/opt/it's \"here\"/handoff", "claude", harness.AnyShell)
)

// randomSettings returns a settings file in any of the ways that people save one.
func randomSettings(r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	space := func() string { return pick("", "", " ", "\n", "\n  ", "\n\t", " \n\n    ") }
	some := func(brackets string, items ...string) string {
		r.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		items = items[:r.IntN(len(items)+1)]
		for i := range items {
			items[i] = space() + items[i] + space()
		}
		return brackets[:1] + strings.Join(items, ",") + space() + brackets[1:]
	}
	groups := func() string {
		return some("[]", `{"hooks":[]}`, `{}`, `{"matcher":"x", "hooks":[{"type":"command","command":"other hook claude || exit 0"}]}`)
	}
	hooks := some("{}", `"Stop"`+space()+":"+groups(), `"Session\u0053tart":`+space()+groups(), `"Other":`+groups())
	content := some("{}", `"hooks":`+space()+hooks, `"n": 1.50e0`, `"中":{"hooks":["\u00e9<"]}`)
	if r.IntN(20) == 0 {
		content = ""
	}
	return pick("", bom) + strings.ReplaceAll(space()+content+space(), "\n", pick("\n", "\r\n"))
}

func hooksIn(t *testing.T, content string) map[string][]any {
	t.Helper()
	var file struct{ Hooks map[string][]any }
	content = strings.TrimSpace(strings.TrimPrefix(content, bom))
	if content != "" {
		if err := json.Unmarshal([]byte(content), &file); err != nil {
			t.Fatalf("%v in %q", err, content)
		}
	}
	return file.Hooks
}

func mustHook(t *testing.T, content string, r *hooksRecord, command string, events []string) string {
	t.Helper()
	stored, _ := json.Marshal(r) // each command reads the record anew
	*r = hooksRecord{}
	if err := json.Unmarshal(stored, r); err != nil {
		t.Fatal(err)
	}
	changed, err := withHooks(content, r, command, events)
	if err != nil {
		t.Fatalf("%v in %q", err, content)
	}
	return changed
}

func TestHooksAreAppendedAndRemovedByteForByte(t *testing.T) {
	for seed := range uint64(2000) {
		original, r := randomSettings(rand.New(rand.NewPCG(seed, 0))), &hooksRecord{Harness: "claude"}
		installed := mustHook(t, original, r, testCommand, testEvents)
		was, now := hooksIn(t, original), hooksIn(t, installed)
		for _, event := range testEvents {
			n := len(was[event])
			if len(now[event]) != n+1 || n > 0 && !reflect.DeepEqual(now[event][:n], was[event]) || !strings.Contains(fmt.Sprint(now[event][n]), testCommand) {
				t.Fatalf("seed %d: %s of %q became %q", seed, event, original, installed)
			}
		}
		if strings.Contains(original, "\r\n") && strings.Count(installed, "\n") != strings.Count(installed, "\r\n") {
			t.Fatalf("seed %d: mixed line endings in %q", seed, installed)
		}
		if again := mustHook(t, installed, r, testCommand, testEvents); again != installed {
			t.Fatalf("seed %d: a second init made %q of %q", seed, again, installed)
		}
		if seed%2 == 0 { // a later version, in another place and with other events
			installed = mustHook(t, installed, r, harness.HookCommand("/new/hf", "claude", harness.AnyShell), []string{"Stop", "Other"})
			if strings.Contains(installed, "/opt/") || strings.Count(installed, "/new/hf") != 2 {
				t.Fatalf("seed %d: an update gave %q", seed, installed)
			}
		}
		if removed := mustHook(t, installed, r, "", nil); removed != original {
			t.Fatalf("seed %d: uninstall made %q of %q", seed, removed, original)
		}
	}
}

func TestHooksThatTheUserAddsLaterStay(t *testing.T) {
	r := &hooksRecord{Harness: "claude"}
	content := mustHook(t, "", r, testCommand, testEvents)
	const theirs = `{"command":"cd x && /bin/handoff hook claude || exit 0"}`
	content = strings.Replace(content, `"hooks": [`, `"hooks": [`+theirs+" ,", 1)
	content = mustHook(t, content, r, "", nil)
	if hooks := hooksIn(t, content); len(hooks) != 1 || !strings.Contains(content, theirs) || strings.Contains(content, "/opt/") {
		t.Errorf("uninstall left %q", content)
	}
}

func TestUnusableSettingsAreRefused(t *testing.T) {
	for _, content := range []string{`{"a":1,}`, "{} // note", `{"a":`, `[]`, `null`, `{"hooks":[]}`, `{"hooks":null}`, `{"hooks":{"Stop":{}}}`, "\xff\xfe{\x00}\x00"} {
		if changed, err := withHooks(content, &hooksRecord{Harness: "claude"}, testCommand, testEvents); err == nil {
			t.Errorf("%q became %q", content, changed)
		}
	}
}
