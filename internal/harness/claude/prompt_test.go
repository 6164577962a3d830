package claude

import (
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/harness/harnesstest"
)

func TestOnlyTheUsersOwnWordsArePrompts(t *testing.T) {
	command := func(name, args string) string {
		return "<command-name>/" + name + "</command-name>\n <command-message>" + name + "</command-message>\n <command-args>" + args + "</command-args>"
	}
	refusedQuestions := func(feedback string) string {
		return toolUseEntries("b<a", "AskUserQuestion", object{}, "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"+feedback, true)
	}
	retry := entryLine("b<a", "system", `"subtype":"api_error","error":{"message":"raw","formatted":"529 overloaded"}`)
	for lines, want := range map[string]string{
		userEntry("b<a", command("goal", "ship it")):                                                                        "prompt /goal ship it",
		entryLine("b<a", "system", `"subtype":"local_command","content":`+quote(command("plan", "it"))):                     "prompt /plan it",
		userEntry("b<a", command("goal", "clear")) + userEntry("c<b", command("model", "opus")):                             "",
		userEntry("b<a", "Operation stopped by hook: moved"):                                                                "",
		userEntry("b<a", "SubagentStop hook feedback:\nagain"):                                                              "",
		userEntry("b<a", "Stop hook says nothing, why?"):                                                                    "prompt Stop hook says nothing, why?",
		userEntry("b<a", "go\n<system-reminder>x</system-reminder>"):                                                        "prompt go",
		userEntry("b<a", "fix <pasted_content id=\"0a1b\">\nthis\n</pasted_content id=\"0a1b\">"):                           "prompt fix this",
		refusedQuestions(clarifyNotice + ".\n Start by asking.\n\n Questions asked:\n- \"Which?\"\n  (No answer provided)"): "tool_call not_run AskUserQuestion",
		refusedQuestions(clarifyNotice + ".\n Questions asked:\n- \"Which?\"\n  Answer: Redis"):                             "tool_call not_run AskUserQuestion | reply prompt Which? → Redis",
		retry: "error 529 overloaded",
		retry + assistantEntry("c<b", textBlock("ok")): "message ok",
	} {
		got := harnesstest.Read(t, transcripts{}, writeLines(t, filepath.Join(t.TempDir(), "s.jsonl"), userEntry("a", "first"), lines))
		if outline := strings.Join(describeEvents(got.Events[1:]), " | "); outline != want {
			t.Errorf("%s\n got %s\nwant %s", lines, outline, want)
		}
	}
}
