package conformance

import (
	"strings"
	"testing"

	"handoff/e2e/rig"
)

func TestOnlyEnabledSkillsReachTheModel(t *testing.T) {
	for name, headless := range map[string]string{"claude": "-p", "codex": "exec", "opencode": "run"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, nil).Handoff()
			setups[name](t, r)
			expect := func(when string, want bool) {
				t.Helper()
				r.Run(name, headless, "hello")
				for _, skill := range []string{"walrus-global", "walrus-project"} {
					if got := strings.Contains(string(r.Model.Last().Body), skill); got != want {
						t.Errorf("after %s, whether the model sees %s is %v", when, skill, got)
					}
				}
			}
			r.Write("../a.md", "\uFEFF---\r\nname: walrus-global\r\ndescription: For walruses.\r\n---\r\nBody\r\n")
			r.Write("../b/SKILL.md", "---\nname: walrus-project\ndescription: For walruses.\n---\nBody\n")
			r.Run("handoff", "skills", "add", "../a.md")
			r.Run("handoff", "skills", "add", "../b", "--project", "--harness", name)
			expect("add", true)
			for _, verb := range []string{"disable", "enable"} {
				r.Run("handoff", "skills", verb, "walrus-global")
				r.Run("handoff", "skills", verb, "walrus-project")
				expect(verb, verb == "enable")
			}
		})
	}
}
