package hook

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"handoff/internal/harness"
)

// useTempHome gives a test its own home, and returns the folder of the state files.
func useTempHome(t *testing.T) string {
	home := t.TempDir()
	for name, value := range map[string]string{"HOME": home, "HANDOFF_HOME": home, "HANDOFF_RUN": "", "LC_ALL": "C"} {
		t.Setenv(name, value)
	}
	return filepath.Join(home, "reminders")
}

func send(t *testing.T, harnessType, input string) string {
	out, err := Answer(harnessType, strings.NewReader(input), time.Minute)
	if err != nil {
		t.Errorf("%s: %v", input, err)
	}
	return string(out)
}

// compact reports an automatic compaction, and returns what the model is told.
func compact(t *testing.T, fields string) string {
	send(t, "claude", `{"hook_event_name":"PreCompact","trigger":"auto",`+fields+`}`)
	return send(t, "claude", `{"hook_event_name":"SessionStart","source":"compact",`+fields+`}`)
}

func TestOnlyAMainSessionIsReminded(t *testing.T) {
	useTempHome(t)
	send(t, "claude", `{"hook_event_name":"SessionStart","source":"fork","session_id":"forked"}`)
	for _, fields := range []string{`"session_id":"forked"`, `"session_id":"main","agent_id":"a"`, `"cwd":"."`} {
		if out := compact(t, fields); out != "" {
			t.Errorf("%s: %s", fields, out)
		}
	}
	if out := compact(t, `"session_id":"main"`); !strings.Contains(out, "automatically 1 time(s)") {
		t.Errorf("main: %q", out)
	}
}

func TestPluginReports(t *testing.T) {
	useTempHome(t)
	for _, step := range [][2]string{
		{`"event":"compacted","trigger":"auto","compaction_id":"a"`, ""}, // with no origin
		{`"event":"compacted","origin":"main","trigger":"auto"`, ""},     // with no name
		{`"event":"prompt","origin":"main"`, ""},
		{`"event":"compacted","origin":"main","trigger":"auto","compaction_id":"b"`, ""},
		{`"event":"prompt","origin":"subagent"`, ""},
		{`"event":"prompt","origin":"main"`, `{"context":"handoff: this session has been compacted automatically 1 time(s).`},
		{`"event":"compacted","origin":"main","trigger":"auto","compaction_id":"b"`, ""},
		{`"event":"prompt","origin":"main"`, ""},
	} {
		if out := send(t, "dsh", `{"session_id":"s",`+step[0]+`}`); !strings.HasPrefix(out, step[1]) || step[1] == "" && out != "" {
			t.Errorf("%s: %q", step[0], out)
		}
	}
}

func TestSimultaneousHooksRemindOnce(t *testing.T) {
	useTempHome(t)
	send(t, "codex", `{"hook_event_name":"PreCompact","trigger":"auto","session_id":"s"}`)
	var told atomic.Int32
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			if send(t, "codex", `{"hook_event_name":"SessionStart","source":"compact","session_id":"s"}`) != "" {
				told.Add(1)
			}
		})
	}
	all.Wait()
	if told.Load() != 1 {
		t.Errorf("told %d times", told.Load())
	}
}

func TestStateFiles(t *testing.T) {
	dir := useTempHome(t)
	compact(t, `"session_id":"../../a/b"`)
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	if len(files) != 1 {
		t.Fatalf("files: %v", files)
	}
	write := func(content string) {
		if err := os.WriteFile(files[0], []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, damaged := range []string{"", `{"count":4,"to`, `{"count":-1}`, `{"count":2,"told":7}`, "[]"} {
		write(damaged)
		if !strings.Contains(compact(t, `"session_id":"../../a/b"`), " 1 time(s)") {
			t.Errorf("%q was not started afresh", damaged)
		}
	}
	write(fmt.Sprintf(`{"version":%d,"count":1}`, stateVersion+1))
	if out, err := Answer("claude", strings.NewReader(`{"hook_event_name":"UserPromptSubmit","session_id":"../../a/b"}`), time.Minute); out != nil || err == nil {
		t.Errorf("a newer state gave %q, %v", out, err)
	}
}

type panicking struct{}

func (panicking) Read([]byte) (int, error) { panic("a fault of ours") }

func TestAPanicOrATimeoutIsOnlyAnError(t *testing.T) {
	stalled, open := io.Pipe()
	defer open.Close()
	for want, in := range map[string]io.Reader{"panic": panicking{}, "gave up": stalled} {
		deadline := map[string]time.Duration{"panic": time.Minute, "gave up": time.Millisecond}[want]
		if out, err := Answer("claude", in, deadline); out != nil || err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: %q, %v", want, out, err)
		}
	}
}

func TestTheStateFolderIsFoundHoweverTheConfigSetsIt(t *testing.T) {
	for name, yaml := range map[string]string{
		"plain": "reminder:\n  dir: DIR\n", "flow, after a BOM": "\uFEFF# mine\r\n{\"reminder\": {dir: DIR}}\r\n", "included": "include: more.yaml\n",
	} {
		home, dir := filepath.Dir(useTempHome(t)), t.TempDir()
		for file, content := range map[string]string{"config.yaml": yaml, "more.yaml": "reminder: {dir: DIR}"} {
			if err := os.WriteFile(filepath.Join(home, file), []byte(strings.ReplaceAll(content, "DIR", dir)), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		compact(t, `"session_id":"s"`)
		if files, _ := os.ReadDir(dir); len(files) == 0 {
			t.Errorf("%s: the configured folder is not used", name)
		}
	}
}

func TestNoContinuationWhileASwitchStarts(t *testing.T) {
	states := stateDir(useTempHome(t))
	for age, want := range map[time.Duration]bool{-time.Hour: true, paneDelay: false} { // the future is recent on any machine
		if _, err := states.update("claude", "s", func(s *state) harness.HookAnswer {
			s.SwitchedAt = time.Now().Add(-age)
			return harness.HookAnswer{}
		}); err != nil {
			t.Fatal(err)
		}
		out := send(t, "claude", `{"hook_event_name":"UserPromptSubmit","session_id":"s","source":"loop_wakeup","prompt":"Go on."}`)
		if strings.Contains(out, `"decision":"block"`) != want {
			t.Errorf("%v after the switch began, the answer is %q", age, out)
		}
	}
}
