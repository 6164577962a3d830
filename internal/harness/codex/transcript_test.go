package codex

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/harnesstest"
)

type sample struct{ file, want string }

func samples() map[string]sample {
	old, current := meta(ownID, ""), meta(ownID, `,"history_mode":"paginated"`)
	begin, end := told("task_started", ""), told("task_complete", "")
	typedItem := func(text string) string { return done("UserMessage", `,"content":`+blocks(text)) }
	compacted := line("compacted", `"message":""`)
	const patch = "*** Begin Patch\n*** Update File: a.go\n@@\n-x\n+y\n*** End Patch"
	const completed = "Script completed\nWall time 0.1 seconds\nOutput:\n"
	return map[string]sample{
		"a prompt counts once, in any order, and repeats count": {
			old + heard("user", "go") + user("go") + typedItem("go") + agent("ok") + heard("assistant", "ok") + user("go") + heard("user", "go") + heard("user", "go") + user("go"),
			"prompt go | message ok | prompt go | prompt go",
		},
		"items": {current + heard("user", "go") + typedItem("go") + done("AgentMessage", `,"content":`+blocks("ok")) + heard("assistant", "ok"), "prompt go | message ok"},
		"only the model's records": {
			old + heard("user", "# AGENTS.md instructions for /p\nx", "<environment_context>x</environment_context>") + heard("developer", "rules") +
				heard("user", "<turn_aborted>x</turn_aborted>", "<b>go</b>") + heard("assistant", "one") + heard("assistant", "two"),
			"prompt <b>go</b> | message one | message two",
		},
		"no envelope": {
			`{"id":"` + ownID + `","timestamp":"2025-08-01T00:00:00Z","instructions":null}` + "\n" + `{"record_type":"state"}` + "\n" +
				`{"type":"message","role":"user","content":` + blocks("<environment_context><cwd>/p</cwd></environment_context>", "go") + "}\n" +
				`{"type":"local_shell_call","call_id":"1","action":{"command":["ls","a b"]}}`,
			"prompt go | command ls 'a b' unknown",
		},
		"review": {
			old + told("entered_review_mode", "") + begin + user("Review") + user("Review") + heard("user", "<user_action>x</user_action>") +
				told("exited_review_mode", "") + heard("assistant", "a flaw") + agent("a flaw") + end + user("fix"),
			"message a flaw | prompt fix",
		},
		"attachments":   {old + user("\n# Files mentioned by the user:\n\n## a.png\n\n## My request for Codex:\nfix it\n"), "prompt fix it"},
		"a subagent's":  {meta(ownID, `,"source":{"subagent":"review"}`) + user("check"), "subagent check"},
		"repeated meta": {old + user("a") + old + user("b"), "prompt a | prompt b"},
		"replayed fork": {
			old + meta(parentID, "") + told("task_started", `,"turn_id":"`+oldTurn+`"`) + user("old") + compacted + ran("1", "ls", 0) +
				told("task_started", `,"turn_id":"`+newTurn+`"`) + user("new"),
			"message This session is a fork of one in which the person had asked: old | prompt new",
		},
		"replayed fork without turn ids": {
			old + meta(parentID, "") + agent("old") + strings.Replace(user("new"), "03:04", "03:09", 1), "prompt new",
		},
		"rewind": {
			old + user("a") + user("b") + agent("no") + ran("1", "rm x", 0) + told("thread_rolled_back", `,"num_turns":1`) +
				user("c") + told("thread_rolled_back", `,"num_turns":1`) + user("d") + agent("yes"),
			"prompt a | command rm x ok 0 | prompt d | message yes",
		},
		"compactions": {
			current + begin + typedItem("go") + output("1", "x") + heard("assistant", "gist") + line("compacted", `"message":"`+summaryOpening+`.\ngist"`) +
				told("context_compacted", "") + done("ContextCompaction", "") + end + begin + compacted + end + begin + compacted + typedItem("more"),
			"prompt go | compaction gist auto | compaction manual | compaction unknown | prompt more",
		},
		"shell forms": {
			old + calling("1", "shell", `{"command":["zsh","-lc","a"]}`) + output("1", `{"output":"","metadata":{"exit_code":2}}`) +
				calling("2", "shell_command", `{"command":"b"}`) + output("2", "Exit code: 0\nOutput:\nExit code: 9") +
				calling("3", "exec_command", `{"cmd":"c"}`) + ran("3", "c", 1) + output("3", "Process exited with code 1\nOutput:\n") +
				calling("4", "exec_command", `{"cmd":"d"}`) + output("4", "exec command rejected by user") + calling("5", "exec_command", `{"cmd":"e"}`),
			"command a failed 2 | command b ok 0 | command c failed 1 | command d not_run | command e unknown",
		},
		"a slow command": {
			old + calling("1", "exec_command", `{"cmd":"a"}`) + output("1", "Process running with session ID 7\nOutput:\n") + end +
				calling("2", "write_stdin", `{"session_id":7}`) + output("2", "Process exited with code 4\nOutput:\n") + ran("1", "a", 4),
			"command a failed 4",
		},
		"an interrupted command": {
			current + calling("1", "exec", `tools.exec_command({cmd: "a"})`) + output("1", "aborted by user") + told("turn_aborted", "") +
				done("CommandExecution", `,"id":"x","command":["sh","-c","a"],"status":"failed","exit_code":-1`),
			"command a unknown",
		},
		"patches": {
			old + calling("1", "apply_patch", patch) + output("1", "error: no such line") +
				calling("2", "shell", `{"command":["apply_patch",`+quote(strings.Replace(patch, "@@", "*** Move to: b.go\n@@", 1))+`],"workdir":"sub"}`) +
				output("2", `{"output":"Success.","metadata":{"exit_code":0}}`),
			"edit /p/a.go failed | edit /p/sub/b.go ok | edit /p/sub/a.go ok",
		},
		"a script that completes proves nothing": {
			old + calling("1", "exec", "const r = await tools.exec_command({cmd: 'git add \\'a\\'', n: f(1, 2)}); // tools.exec_command({cmd:'no'})") + output("1", completed, "fatal") +
				calling("2", "exec", "const cmd = `b`\ntext(await tools.exec_command({cmd}))") + output("2", completed, `{"exit_code":128}`) +
				calling("3", "exec", "await tools.exec_command({cmd: `c ${x}`}); await tools.exec_command({cmd: 'd' + x})") + output("3", completed),
			"command git add 'a' unknown | command b failed 128 | tool_call exec",
		},
		"a script's items": {
			current + calling("1", "exec", `tools.exec_command({"cmd":"a"}); tools.exec_command({"cmd":"slow"}); tools.apply_patch(`+quote(patch)+`)`) +
				ran("x", "a", 0) + done("FileChange", `,"id":"y","status":"declined","changes":{"/p/a.go":{"type":"update"}}`) + output("1", completed) + ran("z", "slow", 1),
			"command a ok 0 | edit /p/a.go not_run | command slow failed 1",
		},
		"plans": {
			current + calling("1", "exec", `const plan = [{step: "A", status: "in_progress"},]; await tools.update_plan({plan})`) + output("1", completed) +
				calling("2", "update_plan", `{"plan":[{"step":"B"}]}`) + output("2", "unsupported call: update_plan") +
				done("Plan", `,"text":"# Do"`) + heard("assistant", "<proposed_plan># Do</proposed_plan>"),
			"plan A=in_progress | plan # Do",
		},
		"subagents' reports": {
			old + heard("user", `<subagent_notification>{"status":{"completed":"one"}}</subagent_notification>`) +
				line("response_item", `"type":"agent_message","content":`+blocks("Sender: /root/x\nPayload:\ntwo")) +
				calling("1", "wait_agent", "{}") + output("1", `{"status":{"x":{"completed":"three"}}}`),
			"subagent one | subagent two | tool_call wait_agent | subagent three",
		},
		"an answer": {
			old + calling("1", "request_user_input", `{"questions":[{"id":"q","question":"Which?"}]}`) + output("1", `{"answers":{"q":{"answers":["Red"]}}}`),
			"tool_call request_user_input | prompt Which? → Red",
		},
		"odd types and text": {
			old + line("novelty", `"id":1`) + told("user_message", `,"turn_id":5,"message":"a\ud83d`+"\u2028"+`b"`), "prompt a\ufffd b",
		},
	}
}

func TestRead(t *testing.T) {
	for name, s := range samples() {
		t.Run(name, func(t *testing.T) {
			got := harnesstest.Read(t, transcripts{}, store(t, t.TempDir(), "any.jsonl", s.file))
			if outline(got.Events) != s.want || got.ID != ownID || got.Dir != "/p" || got.Skipped != 0 {
				t.Errorf("%s in %s, %d skipped:\n got %s\nwant %s", got.ID, got.Dir, got.Skipped, outline(got.Events), s.want)
			}
		})
	}
}

func TestRealTranscripts(t *testing.T) { harnesstest.Corpus(t, Harness()) }

func TestDamagedLines(t *testing.T) {
	count, long := told("token_count", `,"info":null`), strings.Repeat("x", 15<<20)
	file := meta(ownID, "") + count[:len(count)-5] + user("a") + "\x00\x00" + strings.TrimSpace(count) + user("b") + user(long) + user("torn")[:70]
	got := harnesstest.Read(t, transcripts{}, store(t, t.TempDir(), "any.jsonl", file))
	if outline(got.Events) != "prompt a | prompt b | prompt "+long || got.Skipped != 1 {
		t.Errorf("%d skipped: %.80s", got.Skipped, outline(got.Events))
	}
}

func pack(t *testing.T, content string) string {
	packer, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	return string(packer.EncodeAll([]byte(content), nil))
}

func numbered(lines ...string) (file string) {
	for i, l := range lines {
		file += strings.Replace(l, `,"type"`, fmt.Sprintf(`,"ordinal":%d,"type"`, i), 1)
	}
	return file
}

func TestRewindBeginsANewFile(t *testing.T) {
	home := t.TempDir()
	store(t, home, rollout(ownID), numbered(meta(ownID, ""), user("kept"), user("undone"), ran("1", "rm x", 0), heard("assistant", "no")))
	store(t, home, rollout(ownID+"_"+newTurn), meta(ownID, `,"history_base":{"thread_id":"`+ownID+`","end_ordinal_exclusive":2}`)+user("instead"))
	sessions, err := transcripts{}.Sessions(func(string) string { return home }, "")
	if err != nil || len(sessions) != 1 {
		t.Fatalf("sessions = %v, %v", sessions, err)
	}
	if got := outline(harnesstest.Read(t, transcripts{}, sessions[0].Path).Events); got != "prompt kept | command rm x ok 0 | prompt instead" {
		t.Error(got)
	}
}

func TestForkFollowsItsBase(t *testing.T) {
	home := t.TempDir()
	fork := store(t, home, rollout(ownID), meta(ownID, `,"history_base":{"thread_id":"`+parentID+`","end_ordinal_exclusive":3}`)+user("own"))
	if got := harnesstest.Read(t, transcripts{}, fork); got.Skipped != 1 || len(got.Of(event.Error)) != 1 || len(got.Of(event.Prompt)) != 1 {
		t.Errorf("without its parent: %s", outline(got.Events))
	}
	parent := numbered(meta(parentID, ""), user("before"), line("compacted", `"message":""`), user("after"))
	store(t, home, "archived_sessions/"+filepath.Base(rollout(parentID))+".zst", pack(t, parent))
	if got := harnesstest.Read(t, transcripts{}, fork); outline(got.Events) != "prompt before | prompt own" || got.ID != ownID {
		t.Errorf("%s: %s", got.ID, outline(got.Events))
	}
}

func TestSessions(t *testing.T) {
	home := filepath.Join(t.TempDir(), "odd [name]")
	env := func(name string) string { return map[string]string{"CODEX_HOME": home}[name] }
	store(t, home, rollout("plain"), meta("plain", "")+line("turn_context", `"model":"m"`)+user("first\nprompt")+user("second"))
	store(t, home, rollout("plain")+".zst", pack(t, meta("plain", "")+user("stale twin")))
	store(t, home, rollout("packed")+".zst", pack(t, meta("packed", "")+user("packed")))
	store(t, home, "archived_sessions/rollout-2025-named.jsonl", meta("named", "")+user("unnamed"))
	store(t, home, "session_index.jsonl", `{"id":"named","thread_name":"old"}`+"\n"+`{"id":"named","thread_name":"My title"}`)
	store(t, home, rollout("child"), meta("child", `,"thread_source":"subagent"`))
	store(t, home, rollout("away"), line("session_meta", `"id":"away","cwd":"/q"`)+user("away"))
	store(t, home, rollout("empty"), "")
	for dir, want := range map[string][]string{"/p/": {"My title", "first prompt", "packed"}, "": {"My title", "away", "first prompt", "packed"}} {
		sessions, err := transcripts{}.Sessions(env, dir)
		var got []string
		for _, s := range sessions {
			got = append(got, s.Title)
		}
		slices.Sort(got)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("sessions of %q = %q, %v", dir, got, err)
		}
	}
	if s, err := (transcripts{}).Find(env, "plain"); err != nil || s.Model != "m" || s.UpdatedAt.IsZero() {
		t.Errorf("found %+v, %v", s, err)
	}
	if _, err := (transcripts{}).Find(env, "lain"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an unknown id: %v", err)
	}
}

func FuzzTranscript(f *testing.F) {
	for _, s := range samples() {
		f.Add(s.file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		d := newDecoder(new(harness.Session), func(e event.Event) {
			if e.Kind == "" || e.Kind == event.Command && e.Outcome == "" {
				t.Errorf("incomplete event %+v", e)
			}
		})
		if _, err := scan(strings.NewReader(file), func(r *record) bool { d.take(r); return true }); err != nil {
			t.Fatal(err)
		}
		d.flush()
		scriptCalls(file)
	})
}

// BenchmarkRead reads 100 MB of turns with the proportions of real ones.
func BenchmarkRead(b *testing.B) {
	printed := strings.Repeat("\tif err := run(\"step\"); err != nil {\n", 100)
	var file strings.Builder
	file.WriteString(meta(ownID, `,"history_mode":"paginated"`))
	for i := 0; file.Len() < 100<<20; i++ {
		id := fmt.Sprint("call_", i)
		file.WriteString(told("task_started", "") + heard("user", "go on") + user("go on") +
			line("response_item", `"type":"reasoning","encrypted_content":"`+strings.Repeat("Zm9v", 400)+`"`) +
			calling(id, "exec", `text(await tools.exec_command({"cmd":"cat main.go"}));`) +
			done("CommandExecution", `,"id":"exec-`+id+`","command":["bash","-lc","cat main.go"],"exit_code":0,"aggregated_output":`+quote(printed)) +
			output(id, "Script completed\nOutput:\n", printed) + told("token_count", `,"info":{`+strings.Repeat(`"input_tokens":12345,`, 30)+`"n":1}`) +
			agent("Done.") + heard("assistant", "Done.") + told("task_complete", ""))
	}
	session := harness.Session{Path: store(b, b.TempDir(), "big.jsonl", file.String())}
	b.SetBytes(int64(file.Len()))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := (transcripts{}).Read(&session, func(event.Event) {}); err != nil {
			b.Fatal(err)
		}
	}
}
