package opencode

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/harnesstest"
)

const recordedID = "ses_d51cdee36ffezy9XgA2O5axA6i"

// A testDB is a database that stays open, as it does while OpenCode is running.
type testDB struct {
	*sql.DB
	t          *testing.T
	home, path string
}

// newTestDB loads the rows of a recording.
func newTestDB(t *testing.T, recording string) testDB {
	home := filepath.Join(t.TempDir(), "a home?#%")
	path := harnesstest.WriteFile(t, home, ".local/share/opencode/opencode.db", "")
	db, err := sql.Open("sqlite", "file:"+strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23").Replace(path))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(1)
	s, rows := testDB{db, t, home, path}, "["+strings.ReplaceAll(strings.TrimSpace(harnesstest.Fixture(t, recording)), "\n", ",")+"]"
	s.exec(`PRAGMA journal_mode = WAL`)
	for table, columns := range map[string]string{
		"session": "id parent_id directory title revert time_updated", "message": "id session_id time_created time_updated data", "part": "id message_id time_updated data",
	} {
		var fields []string
		for column := range strings.FieldsSeq(columns) {
			fields = append(fields, "value ->> '"+column+"' AS "+column)
		}
		s.exec("CREATE TABLE "+table+" AS SELECT "+strings.Join(fields, ", ")+" FROM json_each(?) WHERE value ->> 'table' = ?", rows, table)
	}
	return s
}

func (s testDB) exec(statement string, args ...any) {
	s.t.Helper()
	if _, err := s.ExecContext(s.t.Context(), statement, args...); err != nil {
		s.t.Fatal(err)
	}
}

// readActions reads the newest session, and drops prompts, the main agent's messages
// and generic tool calls.
func (s testDB) readActions() harnesstest.Transcript {
	got := harnesstest.Read(s.t, Transcripts(), s.path)
	got.Events = slices.DeleteFunc(got.Events, func(e event.Event) bool {
		return e.Kind == event.Prompt || e.Kind == event.Message && !e.Subagent || e.Kind == event.ToolCall
	})
	return got
}

const recordedActions = "command touch made.txt; echo out; echo err >&2; exit 3 failed 3 | plan [{Write tests pending}] | command rm made.txt not_run"

func TestADatabaseInUse(t *testing.T) {
	s := newTestDB(t, "db-rows.jsonl")
	s.exec(`BEGIN IMMEDIATE; DELETE FROM part`)
	harnesstest.CheckTranscript(t, s.readActions(), harnesstest.Sample{Want: recordedActions})
	s.exec(`ROLLBACK`)
	_, err := Transcripts().Read(t.Context(), &harness.Session{ID: recordedID, Path: s.path}, func(event.Event) { s.exec(`DELETE FROM part`) })
	if err != nil {
		t.Errorf("with a writer at work: %v", err)
	}
}

func TestAClosedDatabaseIsNotModified(t *testing.T) {
	s := newTestDB(t, "db-rows-compacted.jsonl")
	s.Close()
	before, _ := os.ReadFile(s.path)
	harnesstest.CheckTranscript(t, s.readActions(), harnesstest.Sample{Want: "compaction Mock summary. auto"})
	after, _ := os.ReadFile(s.path)
	if files, _ := os.ReadDir(filepath.Dir(s.path)); len(files) != 1 || !slices.Equal(before, after) {
		t.Errorf("the folder holds %v", files)
	}
}

func TestSubagentsAndCorruptRows(t *testing.T) {
	s := newTestDB(t, "db-rows.jsonl")
	task := func(id string) string {
		return tool("task", `{}`, "completed", `"output":"task_id: x\n<task_result>\nDone.\n</task_result>","metadata":{"sessionId":"`+id+`"}`)
	}
	s.exec(`INSERT INTO session VALUES ('ses_child', ?, '/home/dev/project', 'Child', NULL, 1898218904593)`, recordedID)
	s.exec(`INSERT INTO message (id, session_id, time_created, data) VALUES ('m1', ?, 1898218904593, ?2), ('m2', 'ses_child', 1, ?2)`, recordedID, `{"role":"assistant","modelID":"last"}`)
	s.exec(`INSERT INTO part (id, message_id, data) VALUES ('1', 'm1', ?), ('2', 'm1', '{"cut'), ('3', 'm2', ?), ('4', 'm2', ?)`, task("ses_child"), bash("completed", `"metadata":{"exit":1}`), task(recordedID))
	harnesstest.CheckTranscript(t, s.readActions(), harnesstest.Sample{Want: recordedActions + " | sub command make failed 1 | sub message Done.", Skipped: 1})

	want := harness.Session{Harness: name, ID: recordedID, Path: s.path, Dir: "/home/dev/project", Title: "Mock summary.", Model: "last"}
	harnesstest.CheckOnlySession(t, Transcripts(), s.home, want)
	s.exec(`UPDATE session SET title = 'New session - 2026-12-25T17:14:06.665Z'`)
	want.Title = "The codeword is PELICAN. @@say Noted.@@"
	harnesstest.CheckOnlySession(t, Transcripts(), s.home, want)
}

func TestUnrelatedDatabase(t *testing.T) {
	s := newTestDB(t, "db-rows.jsonl")
	s.exec(`DROP TABLE session`)
	if _, ok := Transcripts().Recognize(s.path); ok {
		t.Error("it was recognized")
	}
	if _, err := Transcripts().Sessions(t.Context(), func(name string) string { return map[string]string{"OPENCODE_DB": s.path}[name] }, ""); err == nil {
		t.Error("listing it gave no error")
	}
}

func TestListNoticesAChangedPart(t *testing.T) {
	s := newTestDB(t, "db-rows.jsonl")
	list := func() harness.Transcript {
		found, err := Transcripts().List(t.Context(), func(name string) string { return map[string]string{"OPENCODE_DB": s.path}[name] })
		if err != nil || len(found) != 1 {
			t.Fatalf("listed %+v: %v", found, err)
		}
		return found[0]
	}
	before := list()
	if again := list(); again != before {
		t.Errorf("unchanged, it is %+v and then %+v", before, again)
	}
	s.exec(`UPDATE part SET time_updated = time_updated + 1`)
	if list() == before {
		t.Error("the change was not noticed")
	}
}
