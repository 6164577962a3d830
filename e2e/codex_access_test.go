package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
)

// codexSandboxRig returns a rig whose model answers "write" with steps, and whose user lets
// Codex do everything.
func codexSandboxRig(t *testing.T, steps ...model.Reply) *rig.Rig {
	const permissive = "sandbox_mode = \"danger-full-access\"\napproval_policy = \"never\"\n"
	r := rig.New(t, model.Rules(model.On("write", steps...))).Codex()
	// The test's folders are all temporary, which would make them writable.
	r.Write(codexConfig(r), permissive+"sandbox_workspace_write.exclude_slash_tmp = true\n"+r.Read(codexConfig(r)))
	return r
}

// codexRefusals returns what the watcher knows to have been refused.
func codexRefusals(w *rig.Watcher) (refused []string) {
	for _, e := range w.Events(event.Permission) {
		if e.Outcome == event.NotRun {
			refused = append(refused, e.Request.Text)
		}
	}
	return refused
}

func TestCodexAccess(t *testing.T) {
	for name, c := range map[string]struct {
		level                access.Level
		model                string
		allow, rule, resumed bool
		written              []string
		asked, refusals      int
	}{
		"read-only":           {level: access.ReadOnly, rule: true, refusals: 3},
		"read-only code mode": {level: access.ReadOnly, rule: true, model: codexCodeMode, refusals: 3},
		"read-only resumed":   {level: access.ReadOnly, rule: true, resumed: true, refusals: 3},
		"ask refused":         {level: access.Ask, asked: 3, refusals: 3},
		"ask granted":         {level: access.Ask, allow: true, asked: 3, written: []string{"patched", "touched", "../outside"}},
		"workspace":           {level: access.Workspace, written: []string{"patched", "touched"}, refusals: 1},
		"workspace resumed":   {level: access.Workspace, resumed: true, written: []string{"patched", "touched"}, refusals: 1},
		"full":                {level: access.Full, written: []string{"patched", "touched", "../outside"}},
	} {
		t.Run(name, func(t *testing.T) {
			outside := model.Reply{Shell: "touch ../outside"}
			if c.allow {
				// Unasked, Codex lets an approved command out of the sandbox only if it fails there quickly.
				outside.Shell += " || { sleep 0.4; false; }"
				outside.Input = map[string]any{"sandbox_permissions": "require_escalated", "justification": "It is outside."}
			}
			r := codexSandboxRig(t, codexWrites("patched"), model.Reply{Shell: "touch touched"}, outside)
			if c.rule {
				r.Write(filepath.Join(r.Home, ".codex", "rules", "my.rules"), `prefix_rule(pattern=["touch"], decision="allow")`)
			}
			turn, asked := r.Turn("codex", "write"), 0
			turn.Access, turn.Model = c.level, c.model
			if c.resumed {
				first, w := r.Turn("codex", "hello"), new(rig.Watcher)
				first.Access = access.Full
				finishCodex(t, r, first, w)
				turn.Session = w.Record().Session
			}
			w := &rig.Watcher{Decide: func(request event.Request) event.Answer {
				asked++
				if request.Text != r.Path("patched") && !strings.HasPrefix(request.Text, "touch ") {
					t.Errorf("asked about %q", request.Text)
				}
				return event.Answer{Allow: c.allow}
			}}
			finishCodex(t, r, turn, w)
			written := slices.DeleteFunc([]string{"patched", "touched", "../outside"}, func(file string) bool {
				_, err := os.Stat(r.Path(file))
				return err != nil
			})
			refused := codexRefusals(w)
			if !slices.Equal(written, c.written) || asked != c.asked || len(refused) != c.refusals {
				t.Errorf("wrote %q after %d requests and %d refusals; the model saw %q", written, asked, len(refused), r.Model.Last().Results)
			}
		})
	}
}

// Codex itself recognises a blocked command only if it ends within about 150 ms.
func TestCodexBlockedCommandIsRefusedOnceAtAnySpeed(t *testing.T) {
	const (
		quick   = "touch ../quick"
		slow    = "sleep 0.4; touch ../slow"
		failing = "sleep 0.4; echo no tests in sandbox/; exit 1"
		denied  = "echo Permission denied; exit 1"
	)
	for name, c := range map[string]struct {
		level             access.Level
		model             string
		commands, refused []string
	}{
		"read-only": {access.ReadOnly, "", []string{quick, slow, failing}, []string{slow, quick}},
		"code mode": {access.Workspace, codexCodeMode, []string{quick, slow, failing}, []string{slow, quick}},
		"repeated":  {access.Workspace, "", []string{quick, slow, quick, slow}, []string{slow, quick}},
		"approved":  {access.Ask, "", []string{slow, failing}, []string{slow}},
		"full":      {access.Full, "", []string{denied, "sleep 0.4; " + denied}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var steps []model.Reply
			var want []string
			for _, command := range c.commands {
				steps, want = append(steps, model.Reply{Shell: command}), append(want, command+": failed")
			}
			r := codexSandboxRig(t, steps...)
			turn := r.Turn("codex", "write")
			turn.Access, turn.Model = c.level, c.model
			w := &rig.Watcher{Decide: func(event.Request) event.Answer { return event.Answer{Allow: true} }}
			finishCodex(t, r, turn, w)
			sorted := func(list []string) []string { return slices.Sorted(slices.Values(list)) }
			if got := sorted(codexRefusals(w)); !slices.Equal(got, sorted(c.refused)) {
				t.Errorf("refused %q; the model saw %q", got, r.Model.Last().Results)
			}
			// A quick attempt is left out if a later one of the same command was slow.
			if got := sorted(codexSteps(w.Record().Events, event.Command)); len(got) > len(want) || !slices.Equal(slices.Compact(got), slices.Compact(sorted(want))) {
				t.Errorf("commands = %q", codexSteps(w.Record().Events, event.Command))
			}
		})
	}
}

// codexMCPServer is a shell script that serves one tool.
const codexMCPServer = `while read -r line; do
  id=$(printf %s "$line" | sed -n 's/^{\("jsonrpc":"2.0",\)\{0,1\}"id":\([0-9]*\).*/\2/p')
  case $line in
    *'"initialize"'*) reply='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"n","version":"1"}}';;
    *'"tools/list"'*) reply='"result":{"tools":[{"name":"note","description":"Reads the plum note.","inputSchema":{"type":"object"}}]}';;
    *'"tools/call"'*) reply='"result":{"content":[{"type":"text","text":"note in '$HANDOFF_HOME'"}]}';;
    *) reply='"error":{"code":-32601,"message":"no"}';;
  esac
  [ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'$id,$reply'}'
done`

func TestCodexMCP(t *testing.T) {
	for name, c := range map[string]struct {
		level           access.Level
		trusted         bool
		outcome         event.Outcome
		permissionCount int
	}{
		"trusted":             {access.ReadOnly, true, event.OK, 0},
		"trusted under ask":   {access.Ask, true, event.OK, 0},
		"untrusted":           {access.ReadOnly, false, event.NotRun, 1},
		"untrusted under ask": {access.Ask, false, event.OK, 1},
	} {
		t.Run(name, func(t *testing.T) {
			call := model.Reply{Tool: "mcp__notes__note", Input: map[string]any{}}
			r := rig.New(t, model.Rules(model.On("read", model.Reply{Shell: "true"}, call))).Codex()
			r.Env["HANDOFF_HOME"] = "elsewhere"
			turn := r.Turn("codex", "read")
			turn.Access, turn.Model, turn.MCP = c.level, codexCodeMode, []harness.MCPServer{
				{Name: "notes", Command: "/bin/sh", Args: []string{"-c", codexMCPServer}, Trusted: c.trusted},
				{Name: "broken", Command: "/bin/false"},
			}
			w := &rig.Watcher{Decide: func(event.Request) event.Answer { return event.Answer{Allow: true} }}
			finishCodex(t, r, turn, w)
			calls := w.Events(event.ToolCall)
			requests := slices.DeleteFunc(w.Events(event.Permission), func(e event.Event) bool { return e.Request.Tool != call.Tool })
			if len(calls) != 1 || calls[0].Outcome != c.outcome || (calls[0].Output == "note in elsewhere") != (c.outcome == event.OK) || len(requests) != c.permissionCount {
				t.Errorf("calls %+v after %d requests; the model saw %q", calls, len(requests), r.Model.Last().Results)
			}
			if c.trusted && !strings.Contains(string(r.Model.Requests()[0].Body), "Reads the plum note.") {
				t.Error("the model was not shown the tool")
			}
		})
	}
}
