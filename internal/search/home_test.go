package search

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/service"
)

// A testHome is a user's home folder, which is all of the process's environment.
type testHome struct {
	*testing.T
	dir string
	now time.Time
	ids int
}

func newHome(t *testing.T) *testHome {
	h := &testHome{T: t, dir: t.TempDir(), now: time.Date(2025, 1, 2, 3, 4, 5, 0, time.UTC)}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "" && name != "TMPDIR" && name != "GORACE" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", h.dir)
	return h
}

func (h *testHome) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

// service returns the service of handoff's home, in which a warning fails the test.
func (h *testHome) service() *service.Service { return h.serviceAt(filepath.Join(h.dir, ".handoff")) }

func (h *testHome) serviceAt(dir string) *service.Service {
	return service.New(home.Dir(dir), func(warning string) { h.Error(warning) })
}

func (h *testHome) find(q Query) []Result {
	h.Helper()
	answer, err := Find(h.Context(), h.service(), q)
	h.check(err)
	return answer.Results
}

// titles returns the titles of the results, in order.
func (h *testHome) titles(q Query) string {
	h.Helper()
	var titles []string
	for _, r := range h.find(q) {
		titles = append(titles, r.Title)
	}
	return strings.Join(titles, " ")
}

func (h *testHome) append(path, content string) {
	h.check(os.MkdirAll(filepath.Dir(path), 0o700))
	f, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	h.check(err)
	_, err = f.WriteString(content)
	h.check(errors.Join(err, f.Close()))
}

func (h *testHome) newID() string {
	h.ids++
	return fmt.Sprintf("%08d-0000-4000-8000-000000000000", h.ids)
}

// dump returns all that an index holds once it is up to date.
func (h *testHome) dump(s *service.Service) string {
	h.Helper()
	var b strings.Builder
	h.check(withIndex(h.Context(), s, nil, []kind{transcripts}, func(v view) error {
		b.Reset()
		var key, described string
		var packed packedChunk
		return eachRow(v.tx, `SELECT key, info, entries, responses FROM sources JOIN chunks ON source = sources.id JOIN contents ON chunk = chunks.id ORDER BY key, number`,
			nil, []any{&key, &described, &packed.entries, &packed.responses}, func() {
				c, err := packed.unpack()
				h.check(err)
				fmt.Fprintf(&b, "%s %s%s", key, described, strings.ReplaceAll(string(c.entries), "\x00", "\n"))
				c.responses.each(func(id int64, e event.Event) { fmt.Fprintln(&b, id, e.Time, e.Basis, e.Usage.Input, e.Usage.Output) })
			})
	}))
	return b.String()
}

// expectAsFresh compares the home's index, and its answers, with a new one.
func (h *testHome) expectAsFresh(after string, queries ...Query) {
	h.Helper()
	kept, fresh := h.service(), h.serviceAt(h.TempDir())
	got, want := h.dump(kept), h.dump(fresh)
	for _, q := range queries {
		for s, to := range map[*service.Service]*string{kept: &got, fresh: &want} {
			answer, err := Find(h.Context(), s, q)
			h.check(err)
			for _, r := range answer.Results {
				*to += fmt.Sprintln(q.Words, q.File, r.SessionID, r.Time, r.Role, r.Snippet, r.match.score)
			}
		}
	}
	gotLines, wantLines := strings.Split(got+"the end", "\n"), strings.Split(want+"the end", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			h.Fatalf("after %s, the index has\n%.400s\nand a fresh one\n%.400s", after, gotLines[i], wantLines[i])
		}
	}
}

type object = map[string]any

// A testSession writes a transcript in one of the formats that have bookmarks.
type testSession struct {
	*testHome
	harness, id, path string
	last              any   // the id of the latest record
	turns             []any // the record before each live prompt
	unwritten         string
	tokens            int
}

func (h *testHome) newSession(harness, dir string) *testSession {
	s := &testSession{testHome: h, harness: harness, id: h.newID()}
	switch harness {
	case "claude":
		s.path = filepath.Join(h.dir, ".claude", "projects", "p", s.id+".jsonl")
		s.record(object{"type": "system", "cwd": dir})
	case "codex":
		s.path = filepath.Join(h.dir, ".codex", "sessions", "2025", "01", "02", "rollout-2025-01-02T03-04-05-"+s.id+".jsonl")
		s.record(object{"type": "session_meta", "payload": object{"id": s.id, "cwd": dir}})
	default:
		s.path = filepath.Join(h.dir, ".pi", "agent", "sessions", "p", "2025_"+s.id+".jsonl")
		s.record(object{"type": "session", "id": s.id, "cwd": dir})
	}
	return s
}

func (s *testSession) record(r object) *testSession {
	s.now = s.now.Add(time.Second)
	r["timestamp"] = s.now
	if id := s.newID(); s.harness == "claude" {
		r["uuid"], r["parentUuid"], r["sessionId"], s.last = id, s.last, s.id, id
	} else if r["type"] == "message" {
		r["id"], r["parentId"], s.last = id, s.last, id
	}
	line, err := jsonl.Encode(r)
	s.check(err)
	s.unwritten += string(line)
	return s
}

// save writes all but the last keep bytes of the new records.
func (s *testSession) save(keep int) *testSession {
	n := max(len(s.unwritten)-keep, 0)
	s.append(s.path, s.unwritten[:n])
	s.unwritten = s.unwritten[n:]
	return s
}

func (s *testSession) message(role string, m object) *testSession {
	m["role"] = role
	if role == "assistant" {
		m["id"], m["model"], m["usage"] = s.newID(), "m", object{"input_tokens": 7, "input": 7}
	}
	if s.harness == "claude" {
		return s.record(object{"type": role, "message": m})
	}
	return s.record(object{"type": "message", "message": m})
}

func (s *testSession) event(payload object) *testSession {
	return s.record(object{"type": "event_msg", "payload": payload})
}

func (s *testSession) prompt(words string) *testSession {
	s.turns = append(s.turns, s.last)
	if s.harness == "codex" {
		return s.event(object{"type": "user_message", "message": words})
	}
	return s.message("user", object{"content": words})
}

func (s *testSession) say(words string) *testSession {
	if s.harness != "codex" {
		return s.message("assistant", object{"content": []object{{"type": "text", "text": words}}})
	}
	s.tokens += 7
	count := func() object {
		return object{"type": "token_count", "info": object{"total_token_usage": object{"input_tokens": s.tokens}, "last_token_usage": object{"input_tokens": 7}}}
	}
	return s.event(object{"type": "agent_message", "message": words}).event(count()).event(count())
}

func (s *testSession) call(tool string, input object, output string, code int) *testSession {
	id := s.newID()
	switch s.harness {
	case "claude":
		s.message("assistant", object{"content": []object{{"type": "tool_use", "id": id, "name": tool, "input": input}}})
		return s.message("user", object{"content": []object{{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": code != 0}}})
	case "codex":
		s.record(object{"type": "response_item", "payload": object{"type": "function_call", "name": "exec_command", "call_id": id, "arguments": input}})
		output = fmt.Sprintf("Process exited with code %d\nOutput:\n%s", code, output)
		return s.record(object{"type": "response_item", "payload": object{"type": "function_call_output", "call_id": id, "output": output}})
	}
	s.message("assistant", object{"content": []object{{"type": "toolCall", "id": id, "name": strings.ToLower(tool), "arguments": input}}})
	return s.message("toolResult", object{"toolCallId": id, "content": output, "isError": code != 0})
}

func (s *testSession) run(line, output string, code int) *testSession {
	return s.call("Bash", object{"command": line}, output, code)
}

func (s *testSession) edit(path string) *testSession {
	if s.harness == "codex" {
		return s.event(object{"type": "patch_apply_end", "call_id": s.newID(), "success": true, "changes": object{path: object{"type": "update"}}})
	}
	return s.call("Edit", object{"file_path": path, "path": path}, "done", 0)
}

// finishGoal writes the records in which Codex repeats a goal and an answer. It has no
// counterpart in the other formats.
func (s *testSession) finishGoal(words string) {
	if s.harness == "codex" {
		s.event(object{"type": "thread_goal_updated", "goal": object{"objective": "be done"}}).event(object{"type": "task_complete", "last_agent_message": words})
	}
}

// rewind undoes the latest turns. The next prompt takes their place.
func (s *testSession) rewind(turns int) *testSession {
	s.last, s.turns = s.turns[len(s.turns)-turns], s.turns[:len(s.turns)-turns]
	if s.harness == "codex" {
		s.event(object{"type": "thread_rolled_back", "num_turns": turns})
	}
	return s
}

var bookmarked = []string{"claude", "codex", "pi"}
