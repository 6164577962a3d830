package claude

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/harnesstest"
	"handoff/internal/plumbing/jsonl"
)

func quote(v any) string {
	line, _ := jsonl.Encode(v)
	return strings.TrimSpace(string(line))
}

// entryLine returns one transcript entry. ids has the form "UUID<PARENT", and fields is
// JSON.
func entryLine(ids, kind, fields string) string {
	uuid, parent, _ := strings.Cut(ids, "<")
	return fmt.Sprintf(`{"parentUuid":%s,"type":%q,%s,"uuid":%q,"cwd":"/p","sessionId":"s"}`+"\n", strings.Replace(quote(parent), `""`, "null", 1), kind, fields, uuid)
}

func userEntry(ids string, content any, fields ...string) string {
	return entryLine(ids, "user", strings.Join(append(fields, `"message":{"role":"user","content":`+quote(content)+"}"), ","))
}

func assistantEntry(ids string, b object, fields ...string) string {
	return entryLine(ids, "assistant", strings.Join(append(fields, `"message":{"id":"same","model":"m","role":"assistant","content":[`+quote(b)+"]}"), ","))
}

func textBlock(s string) object { return object{"type": "text", "text": s} }

// toolUseEntries returns a call and its result. The result's UUID is the call's with '
// appended.
func toolUseEntries(ids, tool string, in object, output string, isError bool, fields ...string) string {
	id, _, _ := strings.Cut(ids, "<")
	return assistantEntry(ids, object{"type": "tool_use", "id": id, "name": tool, "input": in}, fields...) +
		userEntry(id+"'<"+id, []object{{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": isError}}, fields...)
}

func shellEntries(ids, command, output string, isError bool, fields ...string) string {
	return toolUseEntries(ids, "Bash", object{"command": command}, output, isError, fields...)
}

func queuedEntry(ids, mode, prompt string) string {
	return entryLine(ids, "attachment", `"attachment":`+quote(object{"type": "queued_command", "commandMode": mode, "prompt": prompt}))
}

func writeLines(t testing.TB, path string, lines ...string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(strings.Join(lines, "")), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// describeEvents returns a short line for each event.
func describeEvents(events []event.Event) (lines []string) {
	for _, e := range events {
		var words []any
		add := func(wanted bool, word any) {
			if wanted {
				words = append(words, word)
			}
		}
		add(e.Partial, "partial")
		add(e.Subagent, "sub")
		add(e.Reply, "reply")
		words = append(words, e.Kind, e.Outcome, e.Trigger)
		if e.ExitCode != nil {
			words = append(words, *e.ExitCode)
		}
		if e.Usage != nil {
			words = append(words, e.Usage.Input)
		}
		add(e.Request != nil, e.Request)
		add(e.Todos != nil, e.Todos)
		words = append(words, cmp.Or(e.Tool, e.Path, e.Text))
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(words...)), " "))
	}
	return lines
}

func TestRealTranscripts(t *testing.T) { harnesstest.CheckCorpus(t, Harness()) }

func TestRead(t *testing.T) {
	const rejected, sidechain = "The user doesn't want to proceed with this tool use.", `"isSidechain":true`
	boundary := func(ids, subtype, trigger string) string {
		return entryLine(ids, "system", fmt.Sprintf(`"subtype":%q,"compactMetadata":{"trigger":%q}`, subtype, trigger))
	}
	one, two := userEntry("a", "one"), userEntry("b<a", "two")
	for name, c := range map[string]struct {
		lines   []string
		want    string
		skipped int
	}{
		"string or list": {[]string{one, userEntry("b<a", []object{textBlock("<ide_selection>x</ide_selection>"), textBlock("two")})}, "prompt one | prompt two", 0},
		"odd text":       {[]string{strings.Replace(one, "one", "a\u2028b \\ud83d", 1)}, "prompt a b \uFFFD", 0},
		"damaged lines": {[]string{
			strings.TrimSpace(one), two, `{"type":"api-request","cut`, userEntry("c<b", "three"), "\x00\x00", userEntry("d<c", "four"), two[:50], "\n", userEntry("e<d", "five"), two[:50],
		}, "prompt one | prompt two | prompt three | prompt four | prompt five", 2},
		"long line": {[]string{one, shellEntries("b<a", "big", strings.Repeat("x", 15<<20), false), userEntry("c<b'", "two")}, "prompt one | command ok 0 big | prompt two", 0},
		"replayed": {[]string{
			one, two, boundary("c", "compact_boundary", "auto"), userEntry("b<a", "two", `"version":"2"`), userEntry("a<c", "one"), boundary("c", "compact_boundary", "auto"),
		}, "prompt one | prompt two | compaction auto", 0},
		"one reply, two records": {[]string{assistantEntry("a", textBlock("one")), assistantEntry("b<a", textBlock("two"))}, "message one | message two", 0},
		"messages that the user did not type": {[]string{
			userEntry("a", "expanded", `"isMeta":true`), userEntry("b<a", "<command-name>/exit</command-name>"), userEntry("c<b", "<local-command-stdout>x"), userEntry("d<c", "<bash-input>ls"),
			userEntry("e<d", "[Request interrupted by user]"), userEntry("f<e", "hello", `"origin":{"kind":"peer"}`), userEntry("g<f", "Stop hook feedback:\nno"),
			queuedEntry("h<g", "prompt", "Stop hook feedback:\nno"), queuedEntry("i<h", "prompt", "<task-notification>"), queuedEntry("j<i", "bash", "ls"),
		}, "", 0},
		"typed mid-turn": {[]string{one, queuedEntry("b<a", "prompt", "also")}, "prompt one | prompt also", 0},
		"slash command":  {[]string{userEntry("a", "<command-message>x</command-message><command-name>/review</command-name><command-args>12</command-args>")}, "prompt /review 12", 0},
		"compaction": {[]string{
			one, boundary("b", "microcompact_boundary", "auto"), boundary("c", "compact_boundary", "manual"),
			userEntry("d<c", "So far.", `"isCompactSummary":true`), userEntry("e<d", "<command-name>/compact</command-name>"),
		}, "prompt one | compaction manual So far.", 0},
		"rewind": {[]string{
			one, assistantEntry("b<a", textBlock("hi")), userEntry("c<b", "gone"), toolUseEntries("d<c", "Write", object{"file_path": "/p/f"}, "", false), assistantEntry("e<d'", textBlock("gone")), userEntry("f<e", "gone"),
			entryLine("g<b", "attachment", `"attachment":{"type":"hook_success"}`),
			`{"parentUuid":"g","isSidechain":false,"attachment":{"type":"date"},"type":"attachment","uuid":"h"}` + "\n", userEntry("i<h", "kept"),
		}, "prompt one | message hi | edit ok /p/f | prompt kept", 0},
		"rewound to the start": {[]string{one, assistantEntry("b<a", textBlock("gone")), userEntry("c", "kept")}, "prompt kept", 0},
		"no parents at all":    {[]string{one, userEntry("b", "two")}, "prompt one | prompt two", 0},
		"outcomes": {[]string{
			shellEntries("a", "new", "Exit code 2\nrequires approval", true), shellEntries("b<a'", "old", "no such file", true), shellEntries("c<b'", "refused", rejected, true, `"toolUseResult":"no"`),
			shellEntries("d<c'", "cancelled", "<tool_use_error>Cancelled: parallel", true), toolUseEntries("e<d'", "Edit", object{"file_path": "/f"}, "<tool_use_error>unread", true),
			assistantEntry("f<e'", object{"type": "tool_use", "id": "f", "name": "Bash", "input": object{"command": "cut"}}), userEntry("g<f", "next"),
		}, "command failed 2 new | command failed old | command not_run refused | command not_run cancelled | edit failed /f | command unknown cut | prompt next", 0},
		"background command": {[]string{
			shellEntries("a", "make", "running", false, `"toolUseResult":{"backgroundTaskId":"t"}`),
			userEntry("b<a'", "<task-notification><task-id>t</task-id><status>failed</status><summary>failed with exit code 2</summary></task-notification>"),
		}, "command failed 2 make", 0},
		"tasks": {[]string{
			toolUseEntries("a", "TaskCreate", object{"subject": "A"}, "Task #7 created", false), toolUseEntries("b<a'", "TaskCreate", object{"subject": "B"}, "", false, `"toolUseResult":{"task":{"id":"8"}}`),
			toolUseEntries("c<b'", "TaskUpdate", object{"taskId": "7", "status": "deleted"}, "", false), toolUseEntries("d<c'", "TaskUpdate", object{"taskId": 8, "status": "completed"}, "", false),
		}, "plan [{A pending}] | plan [{A pending} {B pending}] | plan [{B pending}] | plan [{B completed}]", 0},
		"rejected plan": {[]string{toolUseEntries("a", "ExitPlanMode", object{"plan": "Do it"}, rejected+" To tell you how to proceed, the user said:\nsmaller", true)}, "plan not_run Do it | reply prompt smaller", 0},
		"accepted into a fresh context": {[]string{
			toolUseEntries("a", "ExitPlanMode", object{"plan": "Do it"}, rejected, true), userEntry("b<a'", "Implement", `"planContent":"Do it"`),
		}, "plan not_run Do it | prompt Implement | plan Do it", 0},
		"command output is not a user reply": {[]string{shellEntries("a", "x", "Exit code 1\nthe user said: hi", true)}, "command failed 1 x", 0},
		"API error":                          {[]string{assistantEntry("a", textBlock("Login expired"), `"isApiErrorMessage":true`)}, "error Login expired", 0},
		"inline subagent": {[]string{
			one, userEntry("b", "its task", sidechain), shellEntries("c<b", "ls", "", false, sidechain), assistantEntry("d<c'", textBlock("Found."), sidechain), toolUseEntries("e<a", "Task", object{}, "Found.", false),
		}, "prompt one | sub command ok 0 ls | tool_call ok Task | sub message Found.", 0},
	} {
		got := harnesstest.Read(t, transcripts{}, writeLines(t, filepath.Join(t.TempDir(), "s.jsonl"), c.lines...))
		if events := strings.Join(describeEvents(got.Events), " | "); events != c.want || got.Skipped != c.skipped {
			t.Errorf("%s: skipped %d\n got %s\nwant %s", name, got.Skipped, events, c.want)
		}
	}
}

func TestSubagentFiles(t *testing.T) {
	const sidechain = `"isSidechain":true`
	dir := t.TempDir()
	for id, path := range map[string]string{"old": "agent-old.jsonl", "new": "s/subagents/agent-new.jsonl", "cut": "s/subagents/agent-cut.jsonl"} {
		writeLines(t, filepath.Join(dir, path), userEntry("a", "task", sidechain), shellEntries("b<a", id, "", false, sidechain), assistantEntry("c<b'", textBlock("Last of "+id), sidechain))
	}
	path := writeLines(t, filepath.Join(dir, "s.jsonl"),
		toolUseEntries("a", "Task", object{}, "Old report", false, `"toolUseResult":{"status":"completed","agentId":"old"}`),
		toolUseEntries("b<a'", "Agent", object{}, "Launched", false, `"toolUseResult":{"status":"async_launched","agentId":"new"}`),
		queuedEntry("c<b'", "task-notification", "<task-notification><task-id>new</task-id><result>New report</result></task-notification>"))
	want := []string{
		"sub command ok 0 old", "tool_call ok Task", "sub message Old report", "tool_call ok Agent",
		"sub command ok 0 new", "sub message New report", "sub command ok 0 cut", "sub message Last of cut",
	}
	if got := describeEvents(harnesstest.Read(t, transcripts{}, path).Events); !slices.Equal(got, want) {
		t.Errorf("events = %q", got)
	}
}

func TestSessions(t *testing.T) {
	config, long := t.TempDir(), "/"+strings.Repeat("x", 250)
	env := func(name string) string { return map[string]string{"CLAUDE_CONFIG_DIR": config}[name] }
	add := func(project, id, dir string, more ...string) {
		lines := `{"type":"summary","summary":"Foreign","leafUuid":"z"}` + "\n" + userEntry("a", "Hello\nthere") + assistantEntry("b<a", textBlock("Hi")) + strings.Join(more, "")
		writeLines(t, filepath.Join(config, "projects", project, id+".jsonl"), strings.NewReplacer(`"/p"`, quote(dir), `"s"`, quote(id)).Replace(lines))
	}
	add("---", "cjk", "/你好", shellEntries("c<b", "x", strings.Repeat("x", 2*headSize), false), `{"type":"custom-title","customTitle":"Named"}`+"\n")
	add("---", "twin", "/再见")
	add("-a--", "emoji", "/a😀")
	add("-"+long[1:200]+"-hash", "long", long)
	writeLines(t, filepath.Join(config, "projects", "---", "agent-a.jsonl"), userEntry("a", "task", `"isSidechain":true`))
	for dir, want := range map[string]string{"/你好": "cjk Named", "/再见/": "twin Hello there", "/a😀": "emoji Hello there", long: "long Hello there"} {
		if got, err := (transcripts{}).Sessions(t.Context(), env, dir); len(got) != 1 || got[0].ID+" "+got[0].Title != want || got[0].Model != "m" {
			t.Errorf("%s: %+v, %v", dir, got, err)
		}
	}
	if all, err := (transcripts{}).Sessions(t.Context(), env, ""); len(all) != 4 {
		t.Errorf("all: %+v, %v", all, err)
	}
	for _, id := range []string{"none", "*", "../---/cjk", "agent-a"} {
		if _, err := (transcripts{}).Find(env, id); !os.IsNotExist(err) {
			t.Errorf("Find(%q): %v", id, err)
		}
	}
}

func TestSessionIDComesFromTheLastEntry(t *testing.T) {
	path := writeLines(t, filepath.Join(t.TempDir(), "copy.jsonl"), strings.NewReplacer(`"s"`, `"earlier"`, "/p", "/first").Replace(userEntry("a", "one")), userEntry("b<a", "two"))
	if got := harnesstest.Read(t, transcripts{}, path); got.ID != "s" || got.Dir != "/first" {
		t.Errorf("session = %+v", got.Session)
	}
}

func FuzzTranscript(f *testing.F) {
	f.Add(userEntry("a<a", "one") + toolUseEntries("b<a", "TaskCreate", object{"subject": "A"}, "Task #1", false) + queuedEntry("c<b", "prompt", "<task-notification><result>") + `{"cut`)
	path := filepath.Join(f.TempDir(), "s.jsonl")
	f.Fuzz(func(t *testing.T, data string) {
		transcripts{}.Recognize(writeLines(t, path, data))
		_, err := transcripts{}.Read(t.Context(), &harness.Session{Path: path}, func(e event.Event) {
			if e.Partial || e.Kind == "" || e.Kind == event.Prompt && e.Text == "" {
				t.Errorf("event %+v", e)
			}
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func BenchmarkRead100MB(b *testing.B) {
	output := strings.Repeat("ok  \texample/package\t0.01s \"cached\"\n", 60)
	var lines []string
	size := 0
	for i := 0; size < 100<<20; i++ {
		turn := userEntry(fmt.Sprintf("u%d<m%d", i, i-1), "Run the tests again.") +
			shellEntries(fmt.Sprintf("c%d<u%d", i, i), "go test ./...", output, false, `"toolUseResult":{"stdout":`+quote(output)+"}") +
			assistantEntry(fmt.Sprintf("m%d<c%d'", i, i), textBlock("They pass."))
		lines, size = append(lines, turn), size+len(turn)
	}
	session := harness.Session{Path: writeLines(b, filepath.Join(b.TempDir(), "s.jsonl"), lines...)}
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := (transcripts{}).Read(b.Context(), &session, func(event.Event) {}); err != nil {
			b.Fatal(err)
		}
	}
}
