package hook

import (
	"testing"
	"time"

	"handoff/internal/store"
)

func TestOnlyAWholePromptAsksForASwitch(t *testing.T) {
	for prompt, want := range map[string]string{
		"switch to codex": "codex", " Please switch  to Codex!\r\n": "codex", "switch to glm-4.6, please.": "glm-4.6",
		"/handoff codex": "codex", "$handoff opus": "opus", "let codex take over": "codex", "continue this in codex": "codex",
		"switch back to opus": "opus", "/handoff to codex": "codex", "/skill:handoff codex": "codex", "handoff switch codex": "codex", "切回 opus": "opus",
		"切换到 codex": "codex", "切换到codex。": "codex", "换 codex 继续": "codex", "请让 Codex 接手吧": "codex", "切换到　codex 继续": "codex",

		"": "", "/handoff": "", "switch to": "", "切换到": "", "/handoff-codex fix": "", "/handoff codex review": "",
		"switch to codex and add tests": "", "do not switch to codex": "", "switch to codex\nthen stop": "", "不要切换到 codex": "",
	} {
		if got, ok := parseSwitchRequest(prompt); got.backend != want || ok != (want != "") {
			t.Errorf("%q asks for %q, %v; want %q", prompt, got.backend, ok, want)
		}
	}
}

func TestNoLimitSendsATaskStraightBack(t *testing.T) {
	moved := &store.Run{Backend: "second", StartedAt: time.Now(), State: store.State{Origin: store.Origin{Backend: "first"}}}
	task := store.Task{moved, {Backend: "third", StartedAt: time.Now()}}
	for name, want := range map[string]bool{"first": true, "second": true, "third": false, "fourth": false} {
		if recentlyLeft(task, name) != want {
			t.Errorf("recentlyLeft(%s) is not %v", name, want)
		}
	}
	moved.StartedAt = time.Now().Add(-2 * returnDelay)
	if recentlyLeft(task, "first") {
		t.Error("a backend that was left long ago is still passed over")
	}
}
