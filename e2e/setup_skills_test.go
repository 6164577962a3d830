package e2e

import (
	"strings"
	"testing"

	"handoff/e2e/rig"
)

func TestOnlyEnabledSkillsReachTheModel(t *testing.T) {
	for name, ask := range map[string]func(*rig.Rig, string) string{"claude": hostClaude, "codex": hostCodex} {
		t.Run(name, func(t *testing.T) { checkSkillsReach(t, initRig(t), ask) })
	}
}

func checkSkillsReach(t *testing.T, r *rig.Rig, ask func(*rig.Rig, string) string) {
	r.Write("../a.md", "\uFEFF---\r\nname: walrus-global\r\ndescription: For walruses.\r\n---\r\nBody\r\n")
	r.Write("../b/SKILL.md", "---\nname: walrus-project\ndescription: For walruses.\n---\nBody\n")
	expect := func(when string, want bool) {
		t.Helper()
		ask(r, "hello")
		for _, name := range []string{"walrus-global", "walrus-project"} {
			if got := strings.Contains(string(r.Model.Last().Body), name); got != want {
				t.Errorf("%s, whether the model sees %s is %v", when, name, got)
			}
		}
	}
	r.Run("handoff", "skills", "add", "../a.md")
	r.Run("handoff", "skills", "add", "../b", "--project")
	expect("once added", true)
	for _, verb := range []string{"disable", "enable"} {
		r.Run("handoff", "skills", verb, "walrus-global")
		r.Run("handoff", "skills", verb, "walrus-project")
		expect("after "+verb, verb == "enable")
	}
}
