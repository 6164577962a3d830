package dsh

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/e2e/rig"
	"handoff/internal/event"
	"handoff/internal/harness/harnesstest"
)

// withoutACP is the first line of a fake DSH that has only the web profile.
const withoutACP = `[ "$2" = web ] || exit 1` + "\n"

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		limit   time.Duration
		script  string
		kind    event.ErrorKind
		message string
	}{
		"silent at once": {100 * time.Millisecond, "sleep 600", event.Timeout, "did not answer"},
		"never ready":    {time.Second, withoutACP + `echo '{}'; echo Welcome; sleep 600`, event.Timeout, "did not answer"},
		"broken":         {time.Minute, "echo requires the Cordis HMR service >&2; exit 1", event.Other, "Cordis HMR"},
		"killed":         {time.Minute, withoutACP + "kill -9 $$", event.Crashed, "without an answer"},
	} {
		t.Run(name, func(t *testing.T) {
			w := new(rig.Watcher)
			_, err := driver{c.limit}.Drive(t.Context(), harnesstest.FakeTurn(t, c.script), w)
			harnesstest.CheckFailure(t, err, c.kind, c.message)
			for _, process := range w.Record().Processes {
				if process.Alive() {
					t.Error("it is still running")
				}
			}
		})
	}
}

func TestUnknownAPI(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	turn := harnesstest.FakeTurn(t, withoutACP+"echo dsh web: "+server.URL+"; sleep 600")
	if _, err := (driver{time.Minute}).Drive(t.Context(), turn, new(rig.Watcher)); err == nil || !strings.Contains(err.Error(), "404") {
		t.Errorf("got %v", err)
	}
}

// The pinned DSH version has no ACP, so this fake is based on DSH's documentation.
func TestACPIsPreferred(t *testing.T) {
	update := func(fields string) string {
		return `echo '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{` + fields + `}}}'` + "\n"
	}
	turn := harnesstest.FakeTurn(t, `case "$2 $3" in
"acp --dump-config") echo "  name: '@deepseek-ai/dsh-acp'"; exit;;
"acp --patch") grep -q '"model":"pro"' "$4" || exit;;
*) exit;;
esac
read l; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":1}}'
read l; echo '{"jsonrpc":"2.0","id":2,"result":{"sessionId":"s"}}'; read l
`+update(`"sessionUpdate":"tool_call","toolCallId":"c","kind":"execute","status":"completed","rawInput":{"command":"make"},`+
		`"content":[{"type":"content","content":{"type":"text","text":"[exit code: 3]"}}]`)+
		update(`"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"Done."}`)+
		`echo '{"jsonrpc":"2.0","id":3,"result":{"stopReason":"end_turn"}}'; read l`)
	turn.Model = "pro"
	w := new(rig.Watcher)
	answer, err := driver{time.Minute}.Drive(t.Context(), turn, w)
	if got := harnesstest.Outline(w.Events(event.Command)); answer != "Done." || err != nil || !slices.Equal(got, []string{"command make failed 3"}) {
		t.Errorf("got %q, %v, %q", answer, err, got)
	}
}
