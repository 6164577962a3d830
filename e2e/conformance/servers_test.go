package conformance

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/event"
	"handoff/internal/harness/all"
	"handoff/internal/manage"
)

// withOnlyBackend returns a harnessTest whose harness is handoff's only backend.
func withOnlyBackend(t *testing.T, harnessType string) *harnessTest {
	type object = map[string]any
	x := &harnessTest{h: all.Lookup(harnessType), Rig: rig.New(t, nil).Handoff()}
	x.harnessSetup = setups[harnessType](t, x.Rig)
	config, _ := json.Marshal(object{"backends": object{"subject": object{"type": harnessType, "env": x.ownEnv()}}})
	x.Config(string(config))
	return x
}

// addFileServer adds the file server through a wrapper script, which starts slowly and
// needs the user's environment.
func (x *harnessTest) addFileServer() {
	server := fileServer("")
	x.Env["POKE_AT"] = x.Path("poked")
	x.Run("handoff", "mcp", "add", server.Name, "--", "sh", "-c", `sleep 2; exec "$0" poker "$POKE_AT"`, server.Command)
}

func (x *harnessTest) status(t *testing.T, name string) manage.ServerStatus {
	t.Helper()
	var servers []manage.Server
	if err := json.Unmarshal([]byte(x.Run("handoff", "mcp", "show", name, "--json")), &servers); err != nil {
		t.Fatal(err)
	}
	return servers[0].Statuses[0]
}

func TestOnlyEnabledServersReachTheModel(t *testing.T) {
	for harnessType, reports := range map[string]bool{"claude": true, "codex": true, "opencode": false} {
		t.Run(harnessType, func(t *testing.T) {
			t.Parallel()
			x := withOnlyBackend(t, harnessType)
			x.recordSettings(t)
			expect := func(reaches bool, command ...string) {
				t.Helper()
				name := "the job of " + strings.Join(command, " ")
				x.setScript(name, callFileServer, model.Reply{})
				x.Run("handoff", append(command, "--text", name)...)
				if poked := os.Remove(x.Path("poked")) == nil; poked != reaches {
					t.Errorf("in %s, whether the server was reached is %v: %q", name, poked, x.Model.Last().Results)
				}
			}
			x.addFileServer()
			x.Run("handoff", "mcp", "add", "broken", "--", "false")
			if status := x.status(t, "poker"); status.Status != event.Configured {
				t.Errorf("before any run it is %+v", status)
			}
			expect(true, "run")
			works, broken := x.status(t, "poker"), x.status(t, "broken")
			if reports && (works.Status != event.Connected || !slices.Equal(works.Tools, []string{"poke"}) || broken.Status != event.ServerFailed) ||
				!reports && (works.Status != event.Passed || broken.Status != event.Passed) {
				t.Errorf("the statuses are %+v and %+v", works, broken)
			}

			first := x.Show().ID
			x.Run("handoff", "mcp", "disable", "poker")
			expect(false, "resume", first)
			x.Run("handoff", "mcp", "enable", "poker")
			expect(true, "fork", first)
			x.checkSettings(t)
		})
	}
}

func TestAnOpenedSessionGetsTheServers(t *testing.T) {
	for _, harnessType := range []string{"claude", "codex", "opencode"} {
		t.Run(harnessType, func(t *testing.T) {
			t.Parallel()
			x := withOnlyBackend(t, harnessType)
			x.TrustFolder()
			x.Run("handoff", "run", "--text", "hello")
			x.Run("handoff", "mcp", "add", "witness", "--project", "--", "touch", x.Path("started"))
			x.Pane(100, 30, "handoff", "open")
			rig.Eventually(t, "the server to be started", func() bool { return os.Remove(x.Path("started")) == nil })
		})
	}
}

func TestCodexKeepsItsOwnServerOfTheSameName(t *testing.T) {
	t.Parallel()
	x := withOnlyBackend(t, "codex")
	config := x.home(".codex", "config.toml")
	x.Write(config, x.Read(config)+"[mcp_servers.poker]\nurl = \""+x.Model.URL+"/mcp\"\nenabled = false\n")
	x.addFileServer()
	x.Run("handoff", "run", "--text", "hello")
	if status := x.status(t, "poker"); status.Status != event.ServerFailed || !strings.Contains(status.Problem, "own settings") {
		t.Errorf("the status is %+v", status)
	}
}
