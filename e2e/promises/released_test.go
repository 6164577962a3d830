package promises

import (
	"os"
	"strings"
	"testing"

	"handoff/e2e/rig"
)

// The fixture was written by the first release, for a user whose home was
// /tmp/user. It never changes: a later format gets a fixture of its own.
func TestWhatTheFirstReleaseStoredOpensWhole(t *testing.T) {
	const ticket = "handoff-2026-12-26-v1.md"
	r := rig.New(t, nil).Handoff()
	fixture := func(name string) string { return string(must(os.ReadFile("testdata/first-release/" + name))) }
	must(0, os.CopyFS(r.Home+"/.handoff", os.DirFS("testdata/first-release/home")))
	r.Write(r.Home+"/.handoff/installed.json", strings.ReplaceAll(fixture("home/installed.json"), "/tmp/user", r.Home))
	r.Write(r.Home+"/.claude/settings.json", fixture("settings.json"))
	r.Write("handoff/"+ticket, fixture(ticket))

	const compaction = `for event in '"PreCompact","trigger":"auto"' '"SessionStart","source":"compact"'; do
		echo '{"session_id":"s","hook_event_name":'$event'}' | handoff hook claude; done`
	const reopen = `echo '{"jsonrpc":"2.0","id":1,"method":"session/resume","params":{"sessionId":"6747cc39-45f8-47e4-bbde-88d6119f3a05"}}' | handoff serve acp`
	for _, step := range [][]string{
		{"handoff list", "hd-1226-01-parser", "hd-1226-02", "hd-1226-03"},
		{"handoff show hd-1226-01-parser", "error (quota)", "Continued by", "small", "101/10/0"},
		{"handoff show hd-1226-02 --json", `"takeover": "active"`, `"task": "hd-1226-01-parser"`},
		{"handoff show hd-1226-03", "error (auth)", "The key was refused."},
		{"handoff usage", "first", "second"},
		{"handoff brief hd-1226-02", "Keep the old name.", "[todo] Test the writer", "test -e missing", "Finished the parser."},
		{"handoff checkpoint show cp-b42c4b4441dafd689429", "Keep the old name."},
		{"handoff resume hd-1226-02 --cwd . --text Go on", "Finished the parser."},
		{"handoff accounts list", "work"},
		{"handoff mcp show docs", "docs-server --stdio"},
		{compaction, "compacted automatically 2 time(s)"},
		{reopen, `"currentValue":"first"`},
		{"handoff ticket show", "The parser reads CRLF", "Never edit vendor/"},
		{"handoff ticket consume", "parser.txt"},
		{"handoff uninstall --yes >&2; cat ~/.claude/settings.json", `{"theme": "dark"}`},
	} {
		out := r.Run("sh", "-c", step[0])
		for _, want := range step[1:] {
			if !strings.Contains(out, want) {
				t.Errorf("%s does not print %q:\n%s", step[0], want, out)
			}
		}
	}
}
