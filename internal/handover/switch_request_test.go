package handover

import (
	"strings"
	"testing"

	"handoff/internal/event"
	"handoff/internal/harness/harnesstest"
	"handoff/internal/plumbing/home"
	"handoff/internal/service"
)

func TestRequestsToSwitchAreNotPassedOn(t *testing.T) {
	s := service.New(home.Dir(t.TempDir()), func(string) {})
	prompt := func(s string) event.Event { return event.Event{Kind: event.Prompt, Text: s} }
	check := func(want string, events ...event.Event) {
		t.Helper()
		var got []event.Event
		filter := newSwitchFilter(s, func(e event.Event) { got = append(got, e) })
		for _, e := range events {
			filter.add(e)
		}
		filter.finish()
		if outline := strings.Join(harnesstest.Outline(got), " | "); outline != want {
			t.Errorf("%q\n got %s\nwant %s", harnesstest.Outline(events), outline, want)
		}
	}
	for _, words := range []string{
		"switch to codex", "OK, please switch to Claude Code.", "/handoff codex", "/handoff", "$handoff gemini", "let codex take over",
		"continue this in Codex", "hand it over to codex now!", "切换到 codex", "请换 Codex 继续吧。", "让codex接手", "have codex carry out this plan",
	} {
		check("", prompt(words))
	}
	for words, rest := range map[string]string{
		"switch to codex and finish the tests":              "finish the tests",
		"Leave the schema alone. Switch to codex.":          "Leave the schema alone.",
		"Commit this, then switch to codex":                 "Commit this",
		"/handoff codex mind the locks":                     "mind the locks",
		"切换到 codex，不要改数据库":                                  "不要改数据库",
		"Keep the API. Switch to codex. Then fix the build": "Keep the API. Then fix the build",
	} {
		check("prompt "+rest, prompt(words))
	}
	for _, words := range []string{
		"switch to postgres", "switch to gemini for the embeddings", "don't switch to codex", "why does switch to codex fail?", "switch to codex-api branch", "/handoff-codex fix it", "切换到 main",
	} {
		check("prompt "+words, prompt(words))
	}

	message, edit := event.Event{Kind: event.Message, Text: "OK"}, event.Event{Kind: event.Edit, Path: "a"}
	command := event.Event{Kind: event.Command, Text: "/bin/handoff switch codex --background", Outcome: event.Unknown}
	check("error limit", prompt("switch to codex"), event.Event{Kind: event.Error, Text: "limit"})
	check("prompt next", prompt("switch to codex"), message, event.Event{Kind: event.ToolCall, Tool: "Skill", Text: `{"skill":"handoff"}`}, command, prompt("next"))
	check("prompt a", prompt("a"), command)
	check("prompt switch to gemini | edit a", prompt("switch to gemini"), edit)
	check("prompt switch to gemini and drop the old client | message OK | prompt next", prompt("switch to gemini and drop the old client"), message, prompt("next"))
}
