package all

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness/harnesstest"
)

const (
	// maxUnchecked is how many bytes a reader may read without checking its context.
	maxUnchecked = 1 << 20
	// A long transcript has this many filler records of 4 KB each.
	fillerRecords = 1000
)

var errStopped = errors.New("stopped by the test")

func TestReadersStopWhenTheContextEnds(t *testing.T) {
	filler := `{"type":"filler","text":"` + strings.Repeat("x", 4<<10) + `"}`
	lines := strings.Repeat(filler+"\n", fillerRecords)
	fixture := func(name string) string { return harnesstest.Fixture(t, "../../"+name) }
	const (
		claudePrompt = `{"type":"user","uuid":"1","sessionId":"s","message":{"content":"a"}}` + "\n"
		codexMeta    = `{"type":"session_meta","payload":{"id":"s"}}` + "\n"
	)
	tested := map[string]bool{}
	for _, test := range []struct {
		name, harness string
		files         map[string]string // by path in the user's home
		unlisted      bool              // Sessions does not look for this kind of file
		prepare       func(t *testing.T, path string)
	}{
		{harness: "claude", files: map[string]string{".claude/projects/p/s.jsonl": claudePrompt + lines}},
		{name: "subagent", harness: "claude", files: map[string]string{
			".claude/projects/p/s.jsonl": claudePrompt, ".claude/projects/p/s/subagents/agent-a.jsonl": lines,
		}},
		{harness: "codex", files: map[string]string{".codex/sessions/rollout-s.jsonl": codexMeta + lines, ".codex/session_index.jsonl": lines}},
		{harness: "pi", files: map[string]string{".pi/agent/sessions/s.jsonl": fixture("pi/testdata/transcript-1.10.jsonl") + lines}},
		{harness: "omp", files: map[string]string{".omp/agent/sessions/s.jsonl": fixture("pi/testdata/omp.jsonl") + lines}},
		{harness: "dsh", files: map[string]string{".dsh/sessions/p/s/session.jsonl": fixture("dsh/testdata/transcript-web.jsonl") + lines}},
		{harness: "grok", files: map[string]string{".grok/sessions/p/s/updates.jsonl": fixture("grok/testdata/transcript.jsonl") + lines}},
		{harness: "gemini", files: map[string]string{".gemini/tmp/p/chats/session-s.jsonl": fixture("gemini/testdata/transcript.jsonl") + lines}},
		{harness: "qwen", files: map[string]string{".qwen/projects/p/chats/s.jsonl": fixture("qwen/testdata/transcript.jsonl") + lines}},
		{harness: "copilot", files: map[string]string{".copilot/session-state/s/events.jsonl": fixture("copilot/testdata/transcript.jsonl") + lines}},
		{name: "database", harness: "opencode", files: map[string]string{".local/share/opencode/opencode.db": ""}, prepare: fillOpenCodeDatabase},
		{name: "export", harness: "opencode", unlisted: true, files: map[string]string{
			"export.json": strings.Replace(fixture("opencode/testdata/export.json"), `"messages":[`, `"messages":[`+strings.Repeat(filler+",", fillerRecords), 1),
		}},
	} {
		tested[test.harness] = true
		t.Run(strings.TrimSpace(test.harness+" "+test.name), func(t *testing.T) {
			reader, home, path := Lookup(test.harness).Transcripts, t.TempDir(), ""
			for name, content := range test.files {
				path = harnesstest.WriteFile(t, home, name, content)
			}
			if test.prepare != nil {
				test.prepare(t, path)
			}
			session, _ := reader.Recognize(path)
			if !test.unlisted {
				env := func(name string) string { return map[string]string{"HOME": home}[name] }
				sessions, err := reader.Sessions(t.Context(), env, "")
				if err != nil || len(sessions) != 1 {
					t.Fatalf("listed %+v: %v", sessions, err)
				}
				session = sessions[0]
				checkStops(t, "Sessions", func(ctx context.Context) error {
					_, err := reader.Sessions(ctx, env, "")
					return err
				})
			}
			size := checkStops(t, "Read", func(ctx context.Context) error {
				_, err := reader.Read(ctx, new(session), func(e event.Event) {
					if strings.Contains(e.Text, errStopped.Error()) {
						t.Errorf("the cause became an event: %+v", e)
					}
				})
				return err
			})
			if size < 3*maxUnchecked {
				t.Errorf("only %d bytes were read, which is too few to test", size)
			}
		})
	}
	for _, h := range Harnesses() {
		if h.Transcripts != nil && !tested[h.Type] {
			t.Errorf("%s is not in the table", h.Type)
		}
	}
}

// checkStops runs call to its end, and then again with contexts that end at the start, in
// the middle and near the end. It returns how many bytes the first call read.
//
// It counts bytes instead of time, so the result holds for a transcript of any size.
func checkStops(t *testing.T, name string, call func(context.Context) error) int64 {
	t.Helper()
	goroutines := runtime.NumGoroutine()
	run := func(endAt int) (checks int, size int64) {
		parent, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		start := bytesRead(t)
		ctx := &countingContext{Context: parent, t: t, cancel: cancel, endAt: endAt, lastCheck: start}
		if endAt == 0 {
			cancel(errStopped)
		}
		err := call(ctx)
		if want := context.Cause(parent); !errors.Is(err, want) {
			t.Errorf("%s, ended at check %d: got %v, want %v", name, endAt, err, want)
		}
		ctx.mu.Lock()
		defer ctx.mu.Unlock()
		end := bytesRead(t)
		if unchecked := max(ctx.longestGap, end-ctx.lastCheck); unchecked > maxUnchecked {
			t.Errorf("%s, ended at check %d: read %d bytes unchecked or after the end", name, endAt, unchecked)
		}
		return ctx.checks, end - start
	}
	checks, size := run(-1)
	for _, endAt := range []int{0, 2, checks / 4, checks / 2, checks * 9 / 10} {
		run(endAt)
	}
	for deadline := time.Now().Add(5 * time.Second); runtime.NumGoroutine() > goroutines; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s left %d goroutines behind", name, runtime.NumGoroutine()-goroutines)
		}
	}
	return size
}

// A countingContext ends at the call of Err numbered endAt. Until then, it measures how
// much is read between two calls.
type countingContext struct {
	context.Context
	t      *testing.T
	cancel context.CancelCauseFunc
	endAt  int

	mu                    sync.Mutex
	checks                int
	lastCheck, longestGap int64
}

func (c *countingContext) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.Context.Err(); err != nil {
		return err
	}
	now := bytesRead(c.t)
	c.longestGap, c.lastCheck = max(c.longestGap, now-c.lastCheck), now
	c.checks++
	if c.checks == c.endAt {
		c.cancel(errStopped)
	}
	return c.Context.Err()
}

// bytesRead returns how many bytes this process has read.
func bytesRead(t *testing.T) (n int64) {
	data, _ := os.ReadFile("/proc/self/io")
	if _, err := fmt.Sscanf(string(data), "rchar: %d", &n); err != nil {
		t.Skip("this kernel does not count the bytes that a process reads")
	}
	return n
}

func fillOpenCodeDatabase(t *testing.T, path string) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	_, err = db.ExecContext(t.Context(), fmt.Sprintf(`
		CREATE TABLE session (id, parent_id, directory, title, revert, time_updated);
		CREATE TABLE message (id, session_id, time_created, data);
		CREATE TABLE part (id, message_id, data);
		CREATE INDEX parts ON part (message_id, id);
		INSERT INTO session VALUES ('ses_1', NULL, '/app', 'Long', NULL, 1);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
			INSERT INTO message SELECT 'm' || i, 'ses_1', i, '{"role":"user"}' FROM n;
		INSERT INTO part SELECT id, id, json_object('type', 'text', 'text', hex(zeroblob(20480))) FROM message`, fillerRecords/10))
	if err != nil {
		t.Fatal(err)
	}
}
