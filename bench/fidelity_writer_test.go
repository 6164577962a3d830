package bench

import (
	"fmt"
	"io"

	"handoff/internal/plumbing/jsonl"
)

const (
	sessionID  = "0a1b2c3d-0000-4000-8000-000000000001"
	projectDir = "/work/shop"
	timestamp  = "2026-01-02T03:04:05.000Z"
)

type fields = map[string]any

// A transcriptWriter writes a session in a harness's storage format.
type transcriptWriter interface {
	prompt(s string)
	say(s string)
	run(command, output string, code int)
	edit(path string)
	todos(open []string)
	subagent(report string)
	// rewound writes a turn that the user undid. A prompt must follow.
	rewound(prompt, reply string)
}

func newTranscriptWriter(format int, out io.Writer) transcriptWriter {
	if format%2 == 0 {
		return &claudeWriter{out: out}
	}
	w := &codexWriter{out: out}
	w.record("session_meta", fields{"id": sessionID, "timestamp": timestamp, "cwd": projectDir, "originator": "codex_cli_rs", "cli_version": "0.133.0", "source": "cli"})
	return w
}

func writeRecord(out io.Writer, record any) {
	line, _ := jsonl.Encode(record) // maps of strings and numbers always encode
	_, _ = out.Write(line)          // the buffer keeps the error
}

type claudeWriter struct {
	out    io.Writer
	n      int
	parent any
}

func (w *claudeWriter) record(role string, content any) {
	w.n++
	id := fmt.Sprintf("%08x-0000-4000-8000-000000000000", w.n)
	message := fields{"role": role, "content": content}
	if role == "assistant" {
		message["model"] = "claude-opus-5-6"
	}
	writeRecord(w.out, fields{
		"parentUuid": w.parent, "isSidechain": false, "userType": "external", "cwd": projectDir, "sessionId": sessionID, "version": "2.1.121",
		"gitBranch": "main", "type": role, "uuid": id, "timestamp": timestamp, "message": message,
	})
	w.parent = id
}

func (w *claudeWriter) tool(name string, input fields, output string, failed bool) {
	id := fmt.Sprintf("toolu_%024d", w.n)
	w.record("assistant", []fields{{"type": "tool_use", "id": id, "name": name, "input": input}})
	w.record("user", []fields{{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}})
}

func (w *claudeWriter) prompt(s string) { w.record("user", s) }
func (w *claudeWriter) say(s string)    { w.record("assistant", []fields{{"type": "text", "text": s}}) }

func (w *claudeWriter) run(command, output string, code int) {
	if code != 0 {
		output = fmt.Sprintf("Exit code %d\n%s", code, output)
	}
	w.tool("Bash", fields{"command": command}, output, code != 0)
}

func (w *claudeWriter) edit(path string) {
	w.tool("Edit", fields{"file_path": path, "old_string": "a", "new_string": "b"}, "The file has been updated.", false)
}

func (w *claudeWriter) todos(open []string) {
	list := []fields{{"content": "Read the code", "status": "completed"}}
	for _, s := range open {
		list = append(list, fields{"content": s, "status": "pending"})
	}
	w.tool("TodoWrite", fields{"todos": list}, "Todos have been modified successfully.", false)
}

func (w *claudeWriter) subagent(report string) {
	w.tool("Task", fields{"description": "Look into it", "prompt": "Look into it.", "subagent_type": "Explore"}, report, false)
}

func (w *claudeWriter) rewound(prompt, reply string) {
	parent := w.parent
	w.prompt(prompt)
	w.say(reply)
	w.parent = parent
}

type codexWriter struct {
	out io.Writer
	n   int
}

func (w *codexWriter) record(kind string, payload fields) {
	writeRecord(w.out, struct {
		Timestamp string `json:"timestamp"`
		Type      string `json:"type"`
		Payload   fields `json:"payload"`
	}{timestamp, kind, payload})
}

func (w *codexWriter) nextID() string {
	w.n++
	return fmt.Sprintf("call_%024d", w.n)
}

func (w *codexWriter) tool(name string, arguments fields, output string) {
	id := w.nextID()
	encoded, _ := jsonl.Encode(arguments)
	w.record("response_item", fields{"type": "function_call", "name": name, "arguments": string(encoded), "call_id": id})
	w.record("response_item", fields{"type": "function_call_output", "call_id": id, "output": output})
}

func (w *codexWriter) prompt(s string) {
	w.record("response_item", fields{"type": "message", "role": "user", "content": []fields{{"type": "input_text", "text": s}}})
	w.record("event_msg", fields{"type": "user_message", "message": s})
}

func (w *codexWriter) say(s string) {
	w.record("event_msg", fields{"type": "agent_message", "message": s})
	w.record("response_item", fields{"type": "message", "role": "assistant", "content": []fields{{"type": "output_text", "text": s}}})
}

func (w *codexWriter) run(command, output string, code int) {
	w.tool("exec_command", fields{"cmd": command}, fmt.Sprintf("Wall time: 0.1 seconds\nProcess exited with code %d\nOutput:\n%s", code, output))
}

func (w *codexWriter) edit(path string) {
	id, done := w.nextID(), "Success. Updated the following files:\nM "+path+"\n"
	patch := "*** Begin Patch\n*** Update File: " + path + "\n@@\n-a\n+b\n*** End Patch"
	w.record("response_item", fields{"type": "custom_tool_call", "status": "completed", "call_id": id, "name": "apply_patch", "input": patch})
	w.record("event_msg", fields{"type": "patch_apply_end", "call_id": id, "stdout": done, "success": true, "changes": fields{path: fields{"type": "update"}}})
	w.record("response_item", fields{"type": "custom_tool_call_output", "call_id": id, "output": "Exit code: 0\nWall time: 0 seconds\nOutput:\n" + done})
}

func (w *codexWriter) todos(open []string) {
	list := []fields{{"step": "Read the code", "status": "completed"}}
	for _, s := range open {
		list = append(list, fields{"step": s, "status": "pending"})
	}
	w.tool("update_plan", fields{"plan": list}, "Plan updated")
}

func (w *codexWriter) subagent(report string) {
	status, _ := jsonl.Encode(fields{"status": fields{"a1": fields{"completed": report}}, "timed_out": false})
	w.tool("wait_agent", fields{"targets": []string{"a1"}}, string(status))
}

func (w *codexWriter) rewound(prompt, reply string) {
	w.prompt(prompt)
	w.say(reply)
	w.record("event_msg", fields{"type": "thread_rolled_back", "num_turns": 1})
}
