package hook

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"handoff/internal/harness/all"
)

// FuzzInput gives each line to every harness's hook, as a session's hooks come.
func FuzzInput(f *testing.F) {
	f.Add(`{"hook_event_name":"PreCompact","trigger":"auto","session_id":"s"}
		{"hook_event_name":"SessionStart","source":"compact","session_id":"s"}
		{"hook_event_name":"Stop","session_id":"s","last_assistant_message":"> x\n\nDone."}
		{"hook_event_name":"StopFailure","error":"rate_limit","session_id":"../s"}`)
	f.Add(`{"event":"compacted","origin":"main","trigger":"auto","compaction_id":"1","session_id":"s"}
		{"event":"prompt","origin":"main","session_id":"s"}
		{"event":"reply","origin":"main","session_id":"s","reply":null}`)
	f.Fuzz(func(t *testing.T, input string) {
		useTempHome(t)
		for line := range strings.Lines(input) {
			for _, h := range all.Harnesses() {
				out, err := Answer(h.Type, strings.NewReader(line), time.Minute)
				if err != nil && strings.HasPrefix(err.Error(), "panic") || len(out) > 0 && !json.Valid(out) || len(out) > 8000 {
					t.Errorf("%s answered %q, %v", h.Type, out, err)
				}
			}
		}
	})
}
