package dsh

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"handoff/internal/event"
	"handoff/internal/harness/harnesstest"
)

const header = `{"type":"session","version":0,"id":"s1","createdAt":1,"cwd":"/app"}`

// compress compresses lines as DSH does, with one zstd frame per line.
func compress(t *testing.T, lines ...string) (data []byte) {
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range lines {
		data = encoder.EncodeAll([]byte(line+"\n"), data)
	}
	return data
}

func write(t *testing.T, path string, data []byte) string {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, data []byte) harnesstest.Transcript {
	return harnesstest.ReadWithoutScan(t, transcripts{}, write(t, filepath.Join(t.TempDir(), "session.jsonl.zstd"), data))
}

func userMessage(s string) string {
	return fmt.Sprintf(`{"type":"user/message","data":{"content":[{"type":"text","text":%q}],"source":{"kind":"user"}}}`, s)
}

func call(tool, arguments string) string {
	return fmt.Sprintf(`{"type":"tool/call","data":{"callId":"c","name":%q,"arguments":%q}}`, tool, arguments)
}

func result(output, code string) string {
	return fmt.Sprintf(`{"type":"tool/result","data":{"error":{"code":%q},"message":{"content":[{"toolCallId":"c","isError":%t,"content":[{"type":"text","text":%q}]}]}}}`, code, code != "", output)
}

func TestRead(t *testing.T) {
	run := call("bash", `{"command":"make"}`)
	for name, c := range map[string]struct{ lines, want []string }{
		"a mark within the output": {[]string{run, result("[exit code: 2]\nfine", "")}, []string{"command make ok 0"}},
		"a killed command":         {[]string{run, result("[timed out after 5ms]\n[killed by signal: SIGTERM]", "")}, []string{"command make failed"}},
		"a background job":         {[]string{run, result("started background job bash-1", "")}, []string{"command make unknown"}},
		"an aborted command":       {[]string{run, result("Error: tool call aborted", "ABORTED")}, []string{"command make unknown"}},
		"a crash in a command":     {[]string{run, result("", "TOOL_OUTCOME_UNKNOWN")}, []string{"command make unknown"}},
		"a call with no result":    {[]string{run}, []string{"command make unknown"}},
		"a failed edit":            {[]string{call("edit", `{"file_path":"/a"}`), result("Error", "FS_NOT_FOUND")}, []string{"edit /a failed"}},
		"a view is no edit":        {[]string{call("str_replace_editor", `{"command":"view"}`), result("", "")}, []string{`tool_call {"command":"view"} ok`}},
		"a plan":                   {[]string{call("exit_plan_mode", `{"plan":"# Do"}`), result("", "")}, []string{"plan # Do ok"}},
		"an answer": {
			[]string{call("ask_user_question", `{}`), result(`{"answers":[{"id":"q","selected":["Blue"]}]}`, "")}, []string{"tool_call {} ok", "prompt Blue"},
		},
		"a goal": {
			[]string{`{"type":"command/run","data":{"name":"goal","args":" ship"}}`, `{"type":"command/run","data":{"name":"goal","args":"pause"}}`},
			[]string{"prompt /goal ship"},
		},
		"packed chunks and a plugin's record": {[]string{`{"type":"text-chunks","data":{"texts":["a"]}}`, `{"type":"x/y","data":{"name":[1]}}`}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			got := read(t, compress(t, append([]string{header}, c.lines...)...))
			if outline := harnesstest.Outline(got.Events); !slices.Equal(outline, c.want) || got.Skipped != 0 {
				t.Errorf("got %q, %d skipped\nwant %q", outline, got.Skipped, c.want)
			}
		})
	}
}

func TestTruncatedLastFrame(t *testing.T) {
	whole, last := compress(t, header, userMessage("kept")), compress(t, userMessage(strings.Repeat("torn ", 50)))
	for n := range len(last) - 4 { // its last four bytes are a checksum
		got := read(t, slices.Concat(whole, last[:n]))
		if outline := harnesstest.Outline(got.Events); !slices.Equal(outline, []string{"prompt kept"}) || got.Skipped != 0 {
			t.Fatalf("cut at %d: %q, %d skipped", n, outline, got.Skipped)
		}
	}
	if got := read(t, slices.Concat(whole, make([]byte, 64))); len(got.EventsOfKind(event.Prompt)) != 1 || got.Skipped != 1 {
		t.Errorf("a run of NULs: %+v", got)
	}
}

func TestRecordings(t *testing.T) {
	web := harnesstest.Read(t, transcripts{}, "testdata/transcript-web.jsonl")
	got := harnesstest.Outline(slices.Concat(web.EventsOfKind(event.Command), web.EventsOfKind(event.Error), web.EventsOfKind(event.Compaction)))
	want := []string{
		"command echo out; echo err >&2; exit 3 failed 3", "command touch made2.txt not_run", "error scripted failure",
		"compaction Mock summary. auto", "compaction Mock summary. manual",
	}
	if !slices.Equal(got, want) || len(web.EventsOfKind(event.Prompt)) != 10 || web.Model != "deepseek-v4-flash" || web.Title != "Mock summary." {
		t.Errorf("%+v: %q, %d prompts", web.Session, got, len(web.EventsOfKind(event.Prompt)))
	}
	compressed := harnesstest.Read(t, transcripts{}, "testdata/transcript-headless.jsonl.zstd")
	if got := harnesstest.Outline(compressed.EventsOfKind(event.Plan)); !slices.Equal(got, []string{"plan [{Write tests pending}]"}) {
		t.Errorf("plan = %q", got)
	}
	if child := harnesstest.Read(t, transcripts{}, "testdata/transcript-subagent.jsonl"); len(child.EventsOfKind(event.Prompt)) > 0 {
		t.Error("a subagent's task was taken for the person's")
	}
	if _, ok := (transcripts{}).Recognize("../pi/testdata/transcript-1.10.jsonl"); ok {
		t.Error("Pi's header was taken for DSH's")
	}
}

func TestSessions(t *testing.T) {
	home := t.TempDir()
	env := func(name string) string { return map[string]string{"DSH_HOME": home}[name] }
	write(t, filepath.Join(home, "sessions/--app--/s1/session.jsonl.zstd"), compress(t, header, userMessage("Fix it")))
	write(t, filepath.Join(home, "sessions/--app--/s2/session.jsonl.zstd"), compress(t, strings.Replace(header, `"s1"`, `"s2","origin":"subagent"`, 1)))
	write(t, filepath.Join(home, "sessions/--lib--/s3/session.jsonl"), []byte(strings.NewReplacer("s1", "s3", "/app", "/lib").Replace(header)))

	if all, err := (transcripts{}).Sessions(t.Context(), env, ""); err != nil || len(all) != 2 {
		t.Errorf("all sessions = %+v, %v", all, err)
	}
	here, err := transcripts{}.Sessions(t.Context(), env, "/app")
	if err != nil || len(here) != 1 || here[0].Title != "Fix it" {
		t.Fatalf("sessions = %+v, %v", here, err)
	}
	if found, err := (transcripts{}).Find(env, "s1"); err != nil || found != here[0] {
		t.Errorf("found %+v, %v", found, err)
	}
	if _, err := (transcripts{}).Find(env, "s4"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an unknown id: %v", err)
	}
}
