package pi

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/internal/event"
	"handoff/internal/harness/harnesstest"
)

const header = `{"type":"session","version":3,"id":"s1","timestamp":"2026-01-02T03:04:05Z","cwd":"/app"}`

func TestCorpus(t *testing.T) { harnesstest.CheckCorpus(t, Harness()) }

func write(t *testing.T, path string, lines ...string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// entryLine returns a message as an entry of format version 3, or of version 1 if id is empty.
func entryLine(id, parent, message string) string {
	if id == "" {
		return `{"type":"message","message":` + message + `}`
	}
	return fmt.Sprintf(`{"type":"message","id":%q,"parentId":%s,"message":%s}`, id, strings.Replace(`"`+parent+`"`, `""`, "null", 1), message)
}

func user(s string) string { return fmt.Sprintf(`{"role":"user","content":%q}`, s) }

func assistant(s string) string {
	return fmt.Sprintf(`{"role":"assistant","content":[{"type":"text","text":%q}]}`, s)
}

func toolCall(tool, arguments, stop string) string {
	return fmt.Sprintf(`{"role":"assistant","stopReason":%q,"content":[{"type":"toolCall","id":"c","name":%q,"arguments":%s}]}`, stop, tool, arguments)
}

func result(output string, isError bool, details string) string {
	return fmt.Sprintf(`{"role":"toolResult","toolCallId":"c","content":%q,"isError":%t,"details":%s}`, output, isError, details)
}

func v1Entries(messages ...string) (lines []string) {
	for _, m := range messages {
		lines = append(lines, entryLine("", "", m))
	}
	return lines
}

func TestRead(t *testing.T) {
	run := toolCall("bash", `{"command":"make"}`, "toolUse")
	for name, c := range map[string]struct{ lines, want []string }{
		"version 1 has no links": {v1Entries(user("a"), assistant("b"), user("c")), []string{"prompt a", "message b", "prompt c"}},
		"a rewound branch keeps only its work": {[]string{
			entryLine("1", "", user("a")), entryLine("2", "1", assistant("b")), entryLine("3", "2", user("wrong")), entryLine("4", "3", run),
			entryLine("5", "4", result("", false, "{}")), entryLine("6", "5", assistant("gone")), entryLine("7", "2", user("right")),
		}, []string{"prompt a", "message b", "command make ok 0", "prompt right"}},
		"a branch's summary": {[]string{
			entryLine("1", "", user("a")), entryLine("2", "1", user("wrong")), `{"type":"branch_summary","id":"3","parentId":"2","summary":"gone"}`,
			`{"type":"branch_summary","id":"4","parentId":"1","summary":"It failed."}`,
		}, []string{"prompt a", "message Summary of an abandoned branch of this conversation: It failed."}},
		"attached files":    {v1Entries(user("<file name=\"/a\">\nx </file> y\n</file>\n<file name=\"/b.png\"></file>\nfix it")), []string{"prompt @/a @/b.png fix it"}},
		"OpenClaw's folder": {v1Entries(user("[Working directory: ~/app]\n\nfix it")), []string{"prompt fix it"}},
		"a skill in Oh My Pi": {[]string{
			`{"type":"custom_message","customType":"skill-prompt","attribution":"user","content":"Long text","details":{"name":"ship","args":"v2"}}`,
			`{"type":"custom_message","customType":"skill-prompt","attribution":"agent","details":{"name":"lint"}}`,
		}, []string{"prompt /skill:ship v2"}},
		"a rewound first prompt": {[]string{entryLine("1", "", user("a")), entryLine("2", "", user("b"))}, []string{"prompt b"}},
		"a lost record cuts nothing off": {
			[]string{entryLine("1", "", user("a")), `{"type":"mess`, entryLine("3", "2", user("b"))}, []string{"prompt a", "prompt b"},
		},
		"links in a circle":      {[]string{entryLine("1", "2", user("a")), entryLine("2", "1", user("b")), entryLine("1", "2", assistant("c"))}, []string{"prompt a", "prompt b", "message c"}},
		"the user's own command": {v1Entries(`{"role":"bashExecution","command":"ls","exitCode":1}`), nil},
		"an aborted command":     {v1Entries(run, result("half\n\nCommand aborted", true, "{}")), []string{"command make unknown"}},
		"an aborted reply":       {v1Entries(toolCall("bash", `{"command":"make"}`, "aborted"), user("a")), []string{"command make not_run", "prompt a"}},
		"a call with no result":  {v1Entries(run), []string{"command make unknown"}},
		"an exit code in the output of a success": {
			v1Entries(run, result("Command exited with code 2", false, "{}")), []string{"command make ok 0"},
		},
		"a relative path": {v1Entries(toolCall("write", `{"path":"b/c.go"}`, "toolUse"), result("", false, "{}")), []string{"edit " + filepath.Join("/app", "b/c.go") + " ok"}},
		"a skill":         {v1Entries(user("<skill name=\"lint\" location=\"/x\">\nlong\n</skill>\n\nall of it")), []string{"prompt /skill:lint all of it"}},
		"a compaction":    {[]string{`{"type":"compaction","summary":"so far"}`}, []string{"compaction so far unknown"}},
		"a patch of Oh My Pi": {
			v1Entries(toolCall("edit", `{"input":"…"}`, "toolUse"), result("", true, `{"perFileResults":[{"path":"/a"},{"path":"/b","isError":true}]}`)),
			[]string{"edit /a ok", "edit /b failed"},
		},
		"todos of Oh My Pi": {
			v1Entries(toolCall("todo", `{}`, "toolUse"), result("", false, `{"phases":[{"tasks":[{"content":"a","status":"blocked"},{"content":"b","status":"abandoned"}]}]}`)),
			[]string{"tool_call {} ok", "plan [{a pending}]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, filepath.Join(t.TempDir(), "s.jsonl"), append([]string{header}, c.lines...)...)
			if got := harnesstest.Outline(harnesstest.Read(t, transcripts{}, path).Events); !slices.Equal(got, c.want) {
				t.Errorf("got %q\nwant %q", got, c.want)
			}
		})
	}
}

func TestRecordings(t *testing.T) {
	for name, ohMyPi := range map[string]bool{"transcript-0.73.jsonl": false, "transcript-1.10.jsonl": false, "omp.jsonl": true} {
		path := filepath.Join("testdata", name)
		if _, ok := (transcripts{!ohMyPi}).Recognize(path); ok {
			t.Errorf("%s was taken for the other harness's", name)
		}
		got := harnesstest.Read(t, transcripts{ohMyPi}, path)
		if got.Dir != "/home/dev/project" || got.Model != "mock/mock-b" || !strings.HasPrefix(got.Title, "The codeword") || got.Skipped != 0 {
			t.Errorf("%s: %+v, %d skipped", name, got.Session, got.Skipped)
		}
		commands := got.EventsOfKind(event.Command)
		if *commands[0].ExitCode != 3 || ohMyPi && commands[1].Outcome != event.NotRun || len(got.EventsOfKind(event.Edit)) > 0 {
			t.Errorf("%s: %q", name, harnesstest.Outline(got.Events))
		}
	}
}

func TestSessions(t *testing.T) {
	home := t.TempDir()
	env := func(name string) string { return map[string]string{"HOME": home}[name] }
	write(t, filepath.Join(home, ".pi/agent/sessions/--app--/1_s1.jsonl"), append([]string{header}, v1Entries(user("/mode"), user("Fix it"))...)...)
	write(t, filepath.Join(home, ".pi/agent/settings.json"), `{"sessionDir":"~/kept"}`)
	write(t, filepath.Join(home, "kept/2_s2.jsonl"), strings.NewReplacer("s1", "s2", "/app", "/lib").Replace(header), `{"type":"session_info","name":"Named"}`)
	write(t, filepath.Join(home, ".omp/agent/sessions/-app/1_s1.jsonl"), `{"type":"title","title":"Titled"}`, header)
	write(t, filepath.Join(home, ".omp/agent/sessions/-app/1_s1/subagent.jsonl"), `{"type":"title"}`, header)

	for _, c := range []struct {
		reader     transcripts
		dir, title string
	}{{transcripts{}, "/app", "Fix it"}, {transcripts{}, "/lib", "Named"}, {transcripts{true}, "", "Titled"}} {
		sessions, err := c.reader.Sessions(t.Context(), env, c.dir)
		if err != nil || len(sessions) != 1 || sessions[0].Title != c.title {
			t.Fatalf("sessions of %q = %+v, %v", c.dir, sessions, err)
		}
		if found, err := c.reader.Find(env, sessions[0].ID); err != nil || found != sessions[0] {
			t.Errorf("found %+v, %v", found, err)
		}
	}
	if _, err := (transcripts{}).Find(env, "1"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a part of an id: %v", err)
	}
}
