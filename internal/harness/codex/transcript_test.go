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
	old, current := metaLine(ownID, ""), metaLine(ownID, `,"history_mode":"paginated"`)
	begin, end := uiEvent("task_started", ""), uiEvent("task_complete", "")
	typedItem := func(text string) string { return completedItem("UserMessage", `,"content":`+blocks(text)) }
	goal := func(objective string) string {
		return uiEvent("thread_goal_updated", `,"goal":{"objective":`+quote(objective)+"}")
	}
	compacted := recordLine("compacted", `"message":""`)
	const patch = "*** Begin Patch\n*** Update File: a.go\n@@\n-x\n+y\n*** End Patch"
	const completed = "Script completed\nWall time 0.1 seconds\nOutput:\n"
	return map[string]sample{
		"a prompt counts once, in any order, and repeats count": {
			old + modelMessage("user", "go") + uiPrompt("go") + typedItem("go") + uiReply("ok") + modelMessage("assistant", "ok") + uiPrompt("go") + modelMessage("user", "go") + modelMessage("user", "go") + uiPrompt("go"),
			"prompt go | message ok | prompt go | prompt go",
		},
		"items": {current + modelMessage("user", "go") + typedItem("go") + completedItem("AgentMessage", `,"content":`+blocks("ok")) + modelMessage("assistant", "ok"), "prompt go | message ok"},
		"only the model's records": {
			old + modelMessage("user", "# AGENTS.md instructions for /p\nx", "<environment_context>x</environment_context>") + modelMessage("developer", "rules") +
				modelMessage("user", "<turn_aborted>x</turn_aborted>", "<b>go</b>") + modelMessage("assistant", "one") + modelMessage("assistant", "two"),
			"prompt <b>go</b> | message one | message two",
		},
		"no envelope": {
			`{"id":"` + ownID + `","timestamp":"2025-08-01T00:00:00Z","instructions":null}` + "\n" + `{"record_type":"state"}` + "\n" +
				`{"type":"message","role":"user","content":` + blocks("<environment_context><cwd>/p</cwd></environment_context>", "go") + "}\n" +
				`{"type":"local_shell_call","call_id":"1","action":{"command":["ls","a b"]}}`,
			"prompt go | command ls 'a b' unknown",
		},
		"review": {
			old + uiEvent("entered_review_mode", "") + begin + uiPrompt("Review") + uiPrompt("Review") + modelMessage("user", "<user_action>x</user_action>") +
				uiEvent("exited_review_mode", "") + modelMessage("assistant", "a flaw") + uiReply("a flaw") + end + uiPrompt("fix"),
			"message a flaw | prompt fix",
		},
		"a goal counts when it changes": {
			old + goal("a") + begin + modelMessage("user", `<codex_internal_context source="goal"><objective>a</objective></codex_internal_context>`) + goal("a") +
				modelMessage("user", "<goal_context><untrusted_objective>b &amp; c</untrusted_objective></goal_context>"),
			"prompt /goal a | prompt /goal b & c",
		},
		"the agent's own goal":  {old + callLine("1", "create_goal", `{"objective":"b"}`) + goal("b"), "tool_call create_goal"},
		"a goal after a rewind": {old + uiPrompt("x") + uiEvent("thread_rolled_back", `,"num_turns":1`) + goal("a") + uiReply("ok"), "prompt /goal a | message ok"},
		"a review's own records": {
			old + uiEvent("entered_review_mode", `,"target":{"type":"custom","instructions":"the locks"}`) + begin + uiPrompt("the locks") +
				uiEvent("exited_review_mode", `,"review_output":{"overall_explanation":"Unsafe.","findings":[{"title":"A race","body":"in Put"}]}`) + end,
			"prompt /review the locks | message Unsafe. - A race in Put",
		},
		"a final answer counts once": {
			old + begin + uiReply("a") + uiEvent("task_complete", `,"last_agent_message":"a"`) + begin + uiEvent("task_complete", `,"last_agent_message":"b"`),
			"message a | message b",
		},
		"a subagent's task":       {old + recordLine("response_item", `"type":"agent_message","content":`+blocks("Message Type: NEW_TASK\nPayload:\nLook")) + uiReply("ok"), "message ok"},
		"attachments":             {old + uiPrompt("\n# Files mentioned by the user:\n\n## a.png\n\n## My request for Codex:\nfix it\n"), "prompt fix it"},
		"a subagent's transcript": {metaLine(ownID, `,"source":{"subagent":"review"}`) + uiPrompt("check"), "subagent check"},
		"repeated meta":           {old + uiPrompt("a") + old + uiPrompt("b"), "prompt a | prompt b"},
		"replayed fork": {
			old + metaLine(parentID, "") + uiEvent("task_started", `,"turn_id":"`+oldTurn+`"`) + uiPrompt("old") + compacted + commandItem("1", "ls", 0) +
				uiEvent("task_started", `,"turn_id":"`+newTurn+`"`) + uiPrompt("new"),
			"message This session is a fork of one in which the person had asked: old | prompt new",
		},
		"replayed fork without turn ids": {
			old + metaLine(parentID, "") + uiReply("old") + strings.Replace(uiPrompt("new"), "03:04", "03:09", 1), "prompt new",
		},
		"rewind": {
			old + uiPrompt("a") + uiPrompt("b") + uiReply("no") + commandItem("1", "rm x", 0) + uiEvent("thread_rolled_back", `,"num_turns":1`) +
				uiPrompt("c") + uiEvent("thread_rolled_back", `,"num_turns":1`) + uiPrompt("d") + uiReply("yes"),
			"prompt a | command rm x ok 0 | prompt d | message yes",
		},
		"compactions": {
			current + begin + typedItem("go") + outputLine("1", "x") + modelMessage("assistant", "gist") + recordLine("compacted", `"message":"`+summaryPrefix+`.\ngist"`) +
				uiEvent("context_compacted", "") + completedItem("ContextCompaction", "") + end + begin + compacted + end + begin + compacted + typedItem("more"),
			"prompt go | compaction gist auto | compaction manual | compaction unknown | prompt more",
		},
		"shell forms": {
			old + callLine("1", "shell", `{"command":["zsh","-lc","a"]}`) + outputLine("1", `{"output":"","metadata":{"exit_code":2}}`) +
				callLine("2", "shell_command", `{"command":"b"}`) + outputLine("2", "Exit code: 0\nOutput:\nExit code: 9") +
				callLine("3", "exec_command", `{"cmd":"c"}`) + commandItem("3", "c", 1) + outputLine("3", "Process exited with code 1\nOutput:\n") +
				callLine("4", "exec_command", `{"cmd":"d"}`) + outputLine("4", "exec command rejected by user") + callLine("5", "exec_command", `{"cmd":"e"}`),
			"command a failed 2 | command b ok 0 | command c failed 1 | command d not_run | command e unknown",
		},
		"a slow command": {
			old + callLine("1", "exec_command", `{"cmd":"a"}`) + outputLine("1", "Process running with session ID 7\nOutput:\n") + end +
				callLine("2", "write_stdin", `{"session_id":7}`) + outputLine("2", "Process exited with code 4\nOutput:\n") + commandItem("1", "a", 4),
			"command a failed 4",
		},
		"an interrupted command": {
			current + callLine("1", "exec", `tools.exec_command({cmd: "a"})`) + outputLine("1", "aborted by user") + uiEvent("turn_aborted", "") +
				completedItem("CommandExecution", `,"id":"x","command":["sh","-c","a"],"status":"failed","exit_code":-1`),
			"command a unknown",
		},
		"patches": {
			old + callLine("1", "apply_patch", patch) + outputLine("1", "error: no such line") +
				callLine("2", "shell", `{"command":["apply_patch",`+quote(strings.Replace(patch, "@@", "*** Move to: b.go\n@@", 1))+`],"workdir":"sub"}`) +
				outputLine("2", `{"output":"Success.","metadata":{"exit_code":0}}`),
			"edit /p/a.go failed | edit /p/sub/b.go ok | edit /p/sub/a.go ok",
		},
		"a completed script does not imply success": {
			old + callLine("1", "exec", "const r = await tools.exec_command({cmd: 'git add \\'a\\'', n: f(1, 2)}); // tools.exec_command({cmd:'no'})") + outputLine("1", completed, "fatal") +
				callLine("2", "exec", "const cmd = `b`\ntext(await tools.exec_command({cmd}))") + outputLine("2", completed, `{"exit_code":128}`) +
				callLine("3", "exec", "await tools.exec_command({cmd: `c ${x}`}); await tools.exec_command({cmd: 'd' + x})") + outputLine("3", completed),
			"command git add 'a' unknown | command b failed 128 | tool_call exec",
		},
		"a script's items": {
			current + callLine("1", "exec", `tools.exec_command({"cmd":"a"}); tools.exec_command({"cmd":"slow"}); tools.apply_patch(`+quote(patch)+`)`) +
				commandItem("x", "a", 0) + completedItem("FileChange", `,"id":"y","status":"declined","changes":{"/p/a.go":{"type":"update"}}`) + outputLine("1", completed) + commandItem("z", "slow", 1),
			"command a ok 0 | edit /p/a.go not_run | command slow failed 1",
		},
		"plans": {
			current + callLine("1", "exec", `const plan = [{step: "A", status: "in_progress"},]; await tools.update_plan({plan})`) + outputLine("1", completed) +
				callLine("2", "update_plan", `{"plan":[{"step":"B"}]}`) + outputLine("2", "unsupported call: update_plan") +
				completedItem("Plan", `,"text":"# Do"`) + modelMessage("assistant", "<proposed_plan># Do</proposed_plan>"),
			"plan A=in_progress | plan # Do",
		},
		"subagents' reports": {
			old + modelMessage("user", `<subagent_notification>{"status":{"completed":"one"}}</subagent_notification>`) +
				recordLine("response_item", `"type":"agent_message","content":`+blocks("Sender: /root/x\nPayload:\ntwo")) +
				callLine("1", "wait_agent", "{}") + outputLine("1", `{"status":{"x":{"completed":"three"}}}`),
			"subagent one | subagent two | tool_call wait_agent | subagent three",
		},
		"an answer": {
			old + callLine("1", "request_user_input", `{"questions":[{"id":"q","question":"Which?"}]}`) + outputLine("1", `{"answers":{"q":{"answers":["Red"]}}}`),
			"tool_call request_user_input | prompt Which? → Red",
		},
		"odd types and text": {
			old + recordLine("novelty", `"id":1`) + uiEvent("user_message", `,"turn_id":5,"message":"a\ud83d`+"\u2028"+`b"`), "prompt a\ufffd b",
		},
	}
}

func TestRead(t *testing.T) {
	for name, s := range samples() {
		t.Run(name, func(t *testing.T) {
			got := harnesstest.Read(t, transcripts{}, writeFile(t, t.TempDir(), "any.jsonl", s.file))
			if describeEvents(got.Events) != s.want || got.ID != ownID || got.Dir != "/p" || got.Skipped != 0 {
				t.Errorf("%s in %s, %d skipped:\n got %s\nwant %s", got.ID, got.Dir, got.Skipped, describeEvents(got.Events), s.want)
			}
		})
	}
}

// The pass that finds rewinds reads less of each record, and must still count the same prompts.
func TestARewindUndoesOnlyItsTurn(t *testing.T) {
	turn := func(prompt string) string {
		return uiEvent("task_started", `,"turn_id":"`+newTurn+`"`) + uiPrompt(prompt) + uiReply("about "+prompt) + uiEvent("task_complete", "")
	}
	rewound := turn("undone") + uiEvent("thread_rolled_back", `,"num_turns":1`)
	for name, s := range samples() {
		t.Run(name, func(t *testing.T) {
			read := func(middle string) string {
				file := s.file + "\n" + turn("before") + middle + turn("after")
				return describeEvents(harnesstest.Read(t, transcripts{}, writeFile(t, t.TempDir(), "any.jsonl", file)).Events)
			}
			if got, want := read(rewound), read(""); got != want {
				t.Errorf("\n got %s\nwant %s", got, want)
			}
		})
	}
}

func TestRealTranscripts(t *testing.T) { harnesstest.CheckCorpus(t, Harness()) }

func TestDamagedLines(t *testing.T) {
	count, long := uiEvent("token_count", `,"info":null`), strings.Repeat("x", 15<<20)
	file := metaLine(ownID, "") + count[:len(count)-5] + uiPrompt("a") + "\x00\x00" + strings.TrimSpace(count) + uiPrompt("b") + uiPrompt(long) + uiPrompt("torn")[:70]
	got := harnesstest.Read(t, transcripts{}, writeFile(t, t.TempDir(), "any.jsonl", file))
	if describeEvents(got.Events) != "prompt a | prompt b | prompt "+long || got.Skipped != 1 {
		t.Errorf("%d skipped: %.80s", got.Skipped, describeEvents(got.Events))
	}
}

func compress(t *testing.T, content string) string {
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoder.EncodeAll([]byte(content), nil))
}

func withOrdinals(lines ...string) (file string) {
	for i, l := range lines {
		file += strings.Replace(l, `,"type"`, fmt.Sprintf(`,"ordinal":%d,"type"`, i), 1)
	}
	return file
}

func TestRewindBeginsANewFile(t *testing.T) {
	home := t.TempDir()
	writeFile(t, home, rolloutPath(ownID), withOrdinals(metaLine(ownID, ""), uiPrompt("kept"), uiPrompt("undone"), commandItem("1", "rm x", 0), modelMessage("assistant", "no")))
	writeFile(t, home, rolloutPath(ownID+"_"+newTurn), metaLine(ownID, `,"history_base":{"thread_id":"`+ownID+`","end_ordinal_exclusive":2}`)+uiPrompt("instead"))
	sessions, err := transcripts{}.Sessions(t.Context(), func(string) string { return home }, "")
	if err != nil || len(sessions) != 1 {
		t.Fatalf("sessions = %v, %v", sessions, err)
	}
	if got := describeEvents(harnesstest.Read(t, transcripts{}, sessions[0].Path).Events); got != "prompt kept | command rm x ok 0 | prompt instead" {
		t.Error(got)
	}
}

func TestForkFollowsItsBase(t *testing.T) {
	home := t.TempDir()
	fork := writeFile(t, home, rolloutPath(ownID), metaLine(ownID, `,"history_base":{"thread_id":"`+parentID+`","end_ordinal_exclusive":3}`)+uiPrompt("own"))
	if got := harnesstest.ReadWithoutScan(t, transcripts{}, fork); got.Skipped != 1 || len(got.EventsOfKind(event.Error)) != 1 || len(got.EventsOfKind(event.Prompt)) != 1 {
		t.Errorf("without its parent: %s", describeEvents(got.Events))
	}
	parent := withOrdinals(metaLine(parentID, ""), uiPrompt("before"), recordLine("compacted", `"message":""`), uiPrompt("after"))
	writeFile(t, home, "archived_sessions/"+filepath.Base(rolloutPath(parentID))+".zst", compress(t, parent))
	if got := harnesstest.ReadWithoutScan(t, transcripts{}, fork); describeEvents(got.Events) != "prompt before | prompt own" || got.ID != ownID {
		t.Errorf("%s: %s", got.ID, describeEvents(got.Events))
	}
}

func TestSessions(t *testing.T) {
	home := filepath.Join(t.TempDir(), "odd [name]")
	env := func(name string) string { return map[string]string{"CODEX_HOME": home}[name] }
	writeFile(t, home, rolloutPath("plain"), metaLine("plain", "")+recordLine("turn_context", `"model":"m"`)+uiPrompt("first\nprompt")+uiPrompt("second"))
	writeFile(t, home, rolloutPath("plain")+".zst", compress(t, metaLine("plain", "")+uiPrompt("stale twin")))
	writeFile(t, home, rolloutPath("packed")+".zst", compress(t, metaLine("packed", "")+uiPrompt("packed")))
	writeFile(t, home, "archived_sessions/rollout-2025-named.jsonl", metaLine("named", "")+uiPrompt("unnamed"))
	writeFile(t, home, "session_index.jsonl", `{"id":"named","thread_name":"old"}`+"\n"+`{"id":"named","thread_name":"My title"}`)
	writeFile(t, home, rolloutPath("child"), metaLine("child", `,"thread_source":"subagent"`))
	writeFile(t, home, rolloutPath("away"), recordLine("session_meta", `"id":"away","cwd":"/q"`)+uiPrompt("away"))
	writeFile(t, home, rolloutPath("empty"), "")
	for dir, want := range map[string][]string{"/p/": {"My title", "first prompt", "packed"}, "": {"My title", "away", "first prompt", "packed"}} {
		sessions, err := transcripts{}.Sessions(t.Context(), env, dir)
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
		if _, err := scan(strings.NewReader(file), func(r *record) bool { d.handleRecord(r); return true }); err != nil {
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
	file.WriteString(metaLine(ownID, `,"history_mode":"paginated"`))
	for i := 0; file.Len() < 100<<20; i++ {
		id := fmt.Sprint("call_", i)
		file.WriteString(uiEvent("task_started", "") + modelMessage("user", "go on") + uiPrompt("go on") +
			recordLine("response_item", `"type":"reasoning","encrypted_content":"`+strings.Repeat("Zm9v", 400)+`"`) +
			callLine(id, "exec", `text(await tools.exec_command({"cmd":"cat main.go"}));`) +
			completedItem("CommandExecution", `,"id":"exec-`+id+`","command":["bash","-lc","cat main.go"],"exit_code":0,"aggregated_output":`+quote(printed)) +
			outputLine(id, "Script completed\nOutput:\n", printed) + uiEvent("token_count", `,"info":{`+strings.Repeat(`"input_tokens":12345,`, 30)+`"n":1}`) +
			uiReply("Done.") + modelMessage("assistant", "Done.") + uiEvent("task_complete", ""))
	}
	session := harness.Session{Path: writeFile(b, b.TempDir(), "big.jsonl", file.String())}
	b.SetBytes(int64(file.Len()))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := (transcripts{}).Read(b.Context(), &session, func(event.Event) {}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestSessionResumedElsewhereBelongsToItsLastFolder(t *testing.T) {
	home := t.TempDir()
	path := writeFile(t, home, "sessions/rollout-1-"+ownID+".jsonl",
		metaLine(ownID, `,"source":"exec"`)+recordLine("turn_context", `"cwd":"/p","model":"m"`)+uiPrompt("a")+recordLine("turn_context", `"cwd":"/new"`)+uiPrompt("b"))
	for dir, count := range map[string]int{"/p": 1, "/new": 1, "/other": 0} {
		found, err := transcripts{}.Sessions(t.Context(), func(string) string { return home }, dir)
		if err != nil || len(found) != count || count == 1 && (found[0].Dir != "/new" || !found[0].Scripted) {
			t.Errorf("in %s: listed %+v: %v", dir, found, err)
		}
	}
	if got := harnesstest.Read(t, transcripts{}, path); got.Dir != "/new" {
		t.Errorf("reading gave the folder %s", got.Dir)
	}
}
