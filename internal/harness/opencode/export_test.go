package opencode

import (
	"fmt"
	"strings"
	"testing"

	"handoff/internal/harness"
	"handoff/internal/harness/harnesstest"
)

func export(header string, messages ...string) string {
	return `{"info":{"id":"ses_1","directory":"/app","time":{"created":1767323045000}` + header + "},\n\"messages\":[" + strings.Join(messages, ",\n") + "]}"
}

func message(header string, parts ...string) string {
	return `{"info":{` + header + `},"parts":[` + strings.Join(parts, ",") + "]}"
}

func user(parts ...string) string      { return message(`"role":"user","summary":{"diffs":[]}`, parts...) }
func assistant(parts ...string) string { return message(`"role":"assistant"`, parts...) }
func textPart(text string) string      { return fmt.Sprintf(`{"type":"text","text":%q}`, text) }
func synthetic(text string) string {
	return fmt.Sprintf(`{"type":"text","synthetic":true,"text":%q}`, text)
}

func tool(name, input, status, rest string) string {
	return fmt.Sprintf(`{"type":"tool","tool":%q,"state":{"status":%q,"input":%s,%s}}`, name, status, input, rest)
}

func bash(status, rest string) string { return tool("bash", `{"command":"make"}`, status, rest) }

func TestCorpus(t *testing.T) {
	harnesstest.CheckCorpus(t, &harness.Harness{Type: name, Transcripts: Transcripts()})
}

func TestExports(t *testing.T) {
	const summary = `"role":"assistant","summary":true`
	okCommand, whole := bash("completed", `"metadata":{"exit":0}`), export("", user(textPart("a")), assistant(textPart("b")))
	harnesstest.CheckSamples(t, Transcripts(), "export.json", map[string]harnesstest.Sample{
		"after a notice":      {File: "Exporting session: ses_1\n" + whole, Want: "prompt a | message b"},
		"cut by a pipe":       {File: whole[:len(whole)-9], Want: "prompt a", Skipped: 1},
		"completed with 2":    {File: export("", assistant(bash("completed", `"metadata":{"exit":2}`))), Want: "command make failed 2"},
		"no exit code":        {File: export("", assistant(bash("completed", `"output":"User aborted the command","metadata":{"exit":null}`), bash("running", `"title":""`))), Want: "command make unknown | command make unknown"},
		"refusal feedback":    {File: export("", assistant(bash("error", `"error":"The user rejected permission with the following feedback: Not now"`))), Want: "command make not_run | reply Not now"},
		"synthetic parts":     {File: export("", user(textPart("a"), synthetic("Called the Read tool")), user(synthetic("Continue")), user(`{"type":"file","filename":"a.png"}`)), Want: "prompt a | prompt [a.png]"},
		"the person's shell":  {File: export("", user(synthetic("The following tool was executed by the user")), assistant(okCommand), user(textPart("a")), assistant(okCommand)), Want: "prompt a | command make ok 0"},
		"a compaction":        {File: export("", user(`{"type":"compaction","auto":false}`), message(summary, textPart("So far."))), Want: "compaction So far. manual"},
		"a failed compaction": {File: export("", user(`{"type":"compaction","auto":true}`), message(summary+`,"error":{"name":"APIError","data":{"message":"quota"}}`, textPart("So"))), Want: "error quota"},
		"a subagent session":  {File: export(`,"parentID":"ses_0"`, user(textPart("a")), assistant(okCommand)), Want: "sub prompt a | command make ok 0"},
		"an undo":             {File: export(`,"revert":{"messageID":"2"}`, user(textPart("a")), message(`"id":"2","role":"user"`, textPart("b")), assistant(textPart("c"), okCommand)), Want: "prompt a | command make ok 0"},
		"a patch":             {File: export("", assistant(tool("apply_patch", `{}`, "completed", `"metadata":{"files":[{"filePath":"/a","movePath":"/b"},{"filePath":"c"}]}`))), Want: "edit /a ok | edit /b ok | edit /app/c ok"},
		"a failed edit":       {File: export("", assistant(tool("edit", `{"filePath":"a"}`, "error", `"error":"not found"`))), Want: "edit /app/a failed"},
		"a cancelled todo":    {File: export("", assistant(tool("todowrite", `{"todos":[{"content":"a","status":"cancelled"},{"content":"b"}]}`, "completed", `"title":""`))), Want: "plan [{b pending}]"},
		"an answer":           {File: export("", assistant(tool("question", `{"questions": [{"question":"Which?"}]}`, "completed", `"metadata":{"answers":[["A","B"]]}`))), Want: `tool_call {"questions":[{"question":"Which?"}]} ok | reply Which? → A; B`},
		"a recording":         {File: harnesstest.Fixture(t, "export.json"), Want: `prompt The codeword is PELICAN. @@say Noted.@@ | message Noted. | prompt @@fail 400@@ | error scripted failure | prompt "@@say cli@@" | message cli`},
	})
}
