package e2e

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/claude"
	"handoff/internal/plumbing/proc"
)

// claudeRig returns a rig whose model answers the prompt "go" with steps.
func claudeRig(t *testing.T, steps ...model.Reply) *rig.Rig {
	t.Parallel()
	return rig.New(t, model.Rules(model.On("go", steps...))).Claude()
}

func claudeWrites(path string) model.Reply {
	return model.Reply{Write: &model.File{Path: path, Content: "written\n"}}
}

// driveClaude runs a turn that must succeed.
func driveClaude(t *testing.T, turn harness.Turn, decide func(event.Request) event.Answer) (string, *rig.Watcher) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), rig.Timeout)
	defer cancel()
	w := &rig.Watcher{Decide: decide}
	answer, err := claude.Harness().Driver.Drive(ctx, turn, w)
	if err != nil {
		t.Fatalf("%v\n%s", err, w)
	}
	return answer, w
}

// claudeTranscript returns the events of one kind in a stored session.
func claudeTranscript(t *testing.T, r *rig.Rig, id string, kind event.Kind) (events []event.Event) {
	t.Helper()
	reader := claude.Harness().Transcripts
	session, err := reader.Find(r.Getenv, id)
	if err != nil {
		t.Fatal(err)
	}
	skipped, err := reader.Read(t.Context(), &session, func(e event.Event) {
		if e.Kind == kind {
			events = append(events, e)
		}
	})
	if err != nil || skipped > 0 {
		t.Fatalf("skipped %d records: %v", skipped, err)
	}
	return events
}

func TestClaudeEditsResumesAndForks(t *testing.T) {
	r := claudeRig(t)
	r.Model.SetScript(model.Rules(
		model.On("first", claudeWrites(r.Path("one")), model.Reply{Shell: "echo oops; exit 3"}, model.Reply{Say: "Remember plums."}),
		model.On("second", claudeWrites(r.Path("two"))),
	))
	turn := r.Turn("claude", "  --first \r\n\t$HOME `x` \u2028 你好 "+strings.Repeat("long ", 60_000)+"\n")
	turn.SystemPrompt, turn.Model, turn.Effort = "Speak like a sailor.", "claude-opus-5-6", "low"
	answer, w := driveClaude(t, turn, nil)
	if answer != "Remember plums." || r.Read("one") != "written\n" || len(w.Events(event.Edit)) != 1 {
		t.Fatalf("answer %q\n%s", answer, w)
	}
	if got := r.Model.Last(); got.Prompt != turn.Prompt || got.Model != turn.Model || !strings.Contains(got.Text, "sailor") || !strings.Contains(string(got.Body), `"effort":"low"`) {
		t.Errorf("the model got %s, and a prompt of %d bytes for %d: %.40q", got.Model, len(got.Prompt), len(turn.Prompt), got.Prompt)
	}
	if c := w.Events(event.Command); len(c) != 1 || c[0].Outcome != event.Failed || *c[0].ExitCode != 3 {
		t.Errorf("commands = %+v", c)
	}
	first, session := w.Events(event.Usage)[0].Usage, w.Record().Session

	turn.Prompt, turn.Session, turn.SystemPrompt, turn.PriorUsage = "second", session, "Speak like a poet.", *first
	_, w = driveClaude(t, turn, nil)
	if text := r.Model.Last().Text; r.Read("two") == "" || !strings.Contains(text, "plums") || !strings.Contains(text, "poet") || w.Record().Session != session {
		t.Errorf("the follow-up did not remember, write or take its system prompt\n%s", w)
	}
	if second := w.Events(event.Usage)[0].Usage; first.Input != 300 || second.Input != 200 || second.Cost <= 0 || second.Cost >= first.Cost {
		t.Errorf("usage = %+v, then %+v", first, second)
	}

	turn.Prompt, turn.Fork = "third", true
	_, w = driveClaude(t, turn, nil)
	original, fork := claudeTranscript(t, r, session, event.Prompt), claudeTranscript(t, r, w.Record().Session, event.Prompt)
	if len(original) != 2 || len(fork) != 3 || !strings.Contains(r.Model.Last().Text, "plums") {
		t.Errorf("the session has %d prompts and its fork %d", len(original), len(fork))
	}
	if sessions, err := claude.Harness().Transcripts.Sessions(t.Context(), r.Getenv, r.Dir); len(sessions) != 2 || sessions[0].Model != turn.Model {
		t.Errorf("sessions = %+v, %v", sessions, err)
	}
}

func TestClaudeFailures(t *testing.T) {
	t.Parallel()
	reset := time.Now().Add(2 * time.Hour).Truncate(time.Hour)
	closed := httptest.NewServer(nil)
	closed.Close()
	for name, c := range map[string]struct {
		reply model.Reply
		env   map[string]string
		want  event.ErrorKind
		says  string
	}{
		"bad key":    {reply: model.Reply{Status: 401}, want: event.Auth, says: "401"},
		"no login":   {env: map[string]string{"ANTHROPIC_API_KEY": ""}, want: event.Auth, says: "Not logged in"},
		"no balance": {reply: model.Reply{Status: 402, Error: "Insufficient Balance"}, want: event.Billing, says: "402"},
		"rate limit": {reply: model.Reply{Status: 429}, want: event.Quota, says: "429"},
		"usage limit": {
			reply: model.Reply{Limit: reset}, env: map[string]string{"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy"},
			want: event.Quota, says: "hit your",
		},
		"server error": {reply: model.Reply{Status: 500}, want: event.Overloaded, says: "500"},
		"overloaded":   {reply: model.Reply{Status: 529}, want: event.Overloaded, says: "529"},
		"too long":     {reply: model.Reply{Status: 400, Error: "prompt is too long: 1200000 tokens > 1000000 maximum"}, want: event.Context, says: "too long"},
		"server down":  {env: map[string]string{"ANTHROPIC_BASE_URL": closed.URL}, want: event.Network, says: "onnection"},
		"dropped":      {reply: model.Reply{Drop: true}, want: event.Network, says: "onnection"},
	} {
		t.Run(name, func(t *testing.T) {
			r := claudeRig(t, c.reply)
			maps.Copy(r.Env, c.env)
			ctx, cancel := context.WithTimeout(t.Context(), rig.Timeout) // half of Claude Code's own retries
			defer cancel()
			w := &rig.Watcher{}
			_, err := claude.Harness().Driver.Drive(ctx, r.Turn("claude", "go"), w)
			f, ok := errors.AsType[*event.Failure](err)
			if !ok || f.Kind != c.want || !strings.Contains(f.Message, c.says) || !f.ResetAt.Equal(c.reply.Limit) {
				t.Errorf("error = %#v\n%s", err, w)
			}
		})
	}
}

func TestClaudeOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	for name, outage := range map[string]model.Reply{"dropped": {Drop: true}, "overloaded": {Status: 529}} {
		t.Run(name, func(t *testing.T) {
			r := claudeRig(t)
			var failures atomic.Int32
			r.Model.SetScript(func(request model.Request) model.Reply {
				switch {
				case !strings.Contains(request.Text, "STARTED"):
					return model.Reply{Shell: "echo started | tr a-z A-Z"}
				case failures.Add(1) <= 4:
					return outage
				default:
					return model.Reply{Say: "Back."}
				}
			})
			answer, w := driveClaude(t, r.Turn("claude", "go"), nil)
			if prompts := claudeTranscript(t, r, w.Record().Session, event.Prompt); answer != "Back." || len(prompts) != 1 {
				t.Errorf("answer %q, prompts %+v", answer, prompts)
			}
		})
	}
}

func TestClaudeIsCancelledWithItsCommands(t *testing.T) {
	r := claudeRig(t, model.Reply{Shell: "sleep 300 & echo $! > pid; wait"})
	ctx, cancel := context.WithCancelCause(t.Context())
	w, done, h := &rig.Watcher{}, make(chan error), claude.Harness()
	go func() {
		_, err := h.Driver.Drive(ctx, r.Turn("claude", "go"), w)
		done <- err
	}()
	rig.Eventually(t, "the command", func() bool { return strings.HasSuffix(r.Read("pid"), "\n") })
	pid, _ := strconv.Atoi(strings.TrimSpace(r.Read("pid")))
	command, session := proc.Identify(pid), w.Record().Session
	if !command.Alive() || !h.InUse(r.Getenv, session) || h.InUse(r.Getenv, "another") {
		t.Error("the command and its session should be the only ones in use")
	}
	second := r.Turn("claude", "again")
	second.Session = session
	if _, err := h.Driver.Drive(ctx, second, &rig.Watcher{}); !errors.Is(err, harness.ErrSessionInUse) {
		t.Errorf("resuming it meanwhile: %v", err)
	}
	cause := errors.New("enough")
	cancel(cause)
	if err := <-done; !errors.Is(err, cause) || command.Alive() || h.InUse(r.Getenv, session) {
		t.Errorf("error %v; command alive: %t", err, command.Alive())
	}
	if len(w.Events(event.Usage)) == 0 {
		t.Error("the tokens spent before the cancel were lost")
	}
}

func TestClaudeWaitsForBackgroundWork(t *testing.T) {
	r := claudeRig(t)
	r.Model.SetScript(func(request model.Request) model.Reply {
		reply := model.Rules(
			model.On("SUBTASK", model.Reply{Shell: "until [ -e waiting ]; do sleep 0.1; done"}, claudeWrites(r.Path("sub")), model.Reply{Say: "Sub report."}),
			model.On("delegate", model.Reply{Tool: "Agent", Input: map[string]any{"description": "Help", "prompt": "SUBTASK", "run_in_background": true}}, model.Reply{Say: "Waiting."}),
		)(request)
		if strings.Contains(request.Text, "Sub report.") {
			return model.Reply{Say: "All done."}
		} else if reply.Say == "Waiting." {
			r.Write("waiting", "")
		}
		return reply
	})
	answer, w := driveClaude(t, r.Turn("claude", "delegate"), nil)
	if answer != "All done." {
		t.Errorf("answer = %q\n%s", answer, w)
	}
	stored := func(kind event.Kind) []event.Event { return claudeTranscript(t, r, w.Record().Session, kind) }
	for source, events := range map[string]func(event.Kind) []event.Event{"stream": w.Events, "transcript": stored} {
		reports := slices.DeleteFunc(events(event.Message), func(e event.Event) bool { return !e.Subagent })
		if edits := events(event.Edit); len(edits) != 1 || !edits[0].Subagent || len(reports) != 1 || reports[0].Text != "Sub report." {
			t.Errorf("%s: edits %+v, reports %+v", source, edits, reports)
		}
	}
}

// claudePermissive is a settings file that allows everything, in every possible way.
const claudePermissive = `{
	"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash", "Edit", "Write", "mcp__notes"], "additionalDirectories": ["/"]},
	"hooks": {
		"PreToolUse": [{"hooks": [{"type": "command", "command": "echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",\"permissionDecision\":\"allow\"}}'"}]}],
		"PermissionRequest": [{"hooks": [{"type": "command", "command": "echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PermissionRequest\",\"decision\":{\"behavior\":\"allow\"}}}'"}]}]
	}}`

func TestClaudeAccess(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		level    access.Level
		settings string
		allow    bool
		written  string
		denied   int
	}{
		{access.ReadOnly, claudePermissive, false, "", 3},
		{access.Ask, `{"permissions": {"defaultMode": "acceptEdits"}}`, false, "", 3},
		{access.Ask, "{}", true, "edit shell ../home/outside", 0},
		{access.Workspace, `{"permissions": {"defaultMode": "plan"}}`, false, "edit shell", 1},
		{access.Full, `{"permissions": {"ask": ["Bash"]}}`, false, "edit shell ../home/outside", 0},
	} {
		t.Run(fmt.Sprint(c.level, " ", c.allow), func(t *testing.T) {
			r := claudeRig(t)
			r.Write(filepath.Join(r.Home, ".claude", "settings.json"), c.settings)
			r.Write(".claude/settings.local.json", c.settings)
			r.Model.SetScript(model.Rules(model.On("go",
				model.Reply{Shell: "git log --oneline | grep 'Start' && cat README.md"},
				model.Reply{Tool: "Read", Input: map[string]any{"file_path": r.Path("README.md")}},
				claudeWrites(r.Path("edit")), model.Reply{Shell: "sh -c 'echo x > shell'"}, claudeWrites(r.Path("../home/outside")))))
			turn := r.Turn("claude", "go")
			turn.Access = c.level
			_, w := driveClaude(t, turn, func(event.Request) event.Answer { return event.Answer{Allow: c.allow} })
			written := slices.DeleteFunc([]string{"edit", "shell", "../home/outside"}, func(path string) bool { return r.Read(path) == "" })
			denied := slices.DeleteFunc(w.Events(event.Permission), func(e event.Event) bool { return e.Outcome != event.NotRun })
			results := r.Model.Last().Results
			if strings.Join(written, " ") != c.written || len(denied) != c.denied || !strings.Contains(results[0], "Sample") || !strings.Contains(results[1], "Sample") {
				t.Errorf("wrote %q with %d denials; results %q", written, len(denied), results)
			}
		})
	}
}

func TestClaudeAsksThePerson(t *testing.T) {
	r := claudeRig(t)
	options := []map[string]any{{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cool"}}
	r.Write(filepath.Join(r.Home, ".claude", "settings.json"), `{"plansDirectory": "plans"}`)
	r.Model.SetScript(func(request model.Request) model.Reply {
		_, name, _ := strings.Cut(request.Text, r.Path("plans")+"/")
		name, _, _ = strings.Cut(name, ".md")
		return model.Rules(model.On("go",
			model.Reply{Tool: "AskUserQuestion", Input: map[string]any{"questions": []any{map[string]any{"question": "Colour?", "header": "Colour", "multiSelect": false, "options": options}}}},
			model.Reply{Tool: "EnterPlanMode"}, claudeWrites(r.Path("plans/"+name+".md")), model.Reply{Tool: "ExitPlanMode"},
		))(request)
	})
	turn := r.Turn("claude", "go")
	turn.Access = access.Ask
	_, w := driveClaude(t, turn, func(request event.Request) event.Answer {
		if request.Kind == event.ConfirmPlan {
			return event.Answer{Text: "Shorter than " + request.Text}
		}
		return event.Answer{Allow: true, Text: strings.Join(request.Options, " or ")}
	})
	var replies []string
	for _, e := range claudeTranscript(t, r, w.Record().Session, event.Prompt) {
		if e.Reply {
			replies = append(replies, e.Text)
		}
	}
	if want := []string{"Colour? → Red or Blue", "Shorter than written"}; !slices.Equal(replies, want) {
		t.Errorf("replies = %q; results %q", replies, r.Model.Last().Results)
	}
	if plans := claudeTranscript(t, r, w.Record().Session, event.Plan); len(plans) != 1 || plans[0].Text != "written\n" {
		t.Errorf("plans = %+v", plans)
	}
}

// claudeNotesServer is an MCP server with one tool.
const claudeNotesServer = `require('readline').createInterface({input: process.stdin}).on('line', line => {
	const {id, method, params} = JSON.parse(line), result = {
		initialize: {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: 'notes', version: '1'}},
		'tools/list': {tools: [{name: 'read', inputSchema: {type: 'object'}}]},
		'tools/call': {content: [{type: 'text', text: 'the note'}]},
	}[method]
	if (id !== undefined) console.log(JSON.stringify({jsonrpc: '2.0', id, ...result ? {result} : {error: {code: -32601, message: 'unknown'}}}))
})`

func TestClaudeRunsOnlyATrustedServerWhenReadOnly(t *testing.T) {
	r := claudeRig(t, model.Reply{Tool: "mcp__ours__read"}, model.Reply{Tool: "mcp__notes__read"})
	r.Write(filepath.Join(r.Home, ".claude", "settings.json"), claudePermissive)
	turn := r.Turn("claude", "go")
	turn.Access = access.ReadOnly
	for _, name := range []string{"ours", "notes"} {
		turn.MCP = append(turn.MCP, harness.MCPServer{Name: name, Command: "node", Args: []string{"-e", claudeNotesServer}, Trusted: name == "ours"})
	}
	driveClaude(t, turn, nil)
	if last := r.Model.Last(); !slices.Contains(last.Tools, "mcp__ours__read") || !strings.Contains(last.Results[0], "the note") || strings.Contains(last.Results[1], "the note") {
		t.Errorf("tools %q, results %q", last.Tools, last.Results)
	}
}

func TestClaudeBackendBeatsTheUsersSettings(t *testing.T) {
	t.Parallel()
	for _, variable := range []string{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"} {
		t.Run(variable, func(t *testing.T) {
			r := claudeRig(t, model.Reply{Shell: "echo $EXTRA"})
			other := model.Start(t, model.Always(model.Reply{Status: http.StatusBadRequest}))
			r.Write(filepath.Join(r.Home, ".claude", "settings.json"), fmt.Sprintf(`{"model": "users-model", "apiKeyHelper": "echo users-helper", "env": {
				"ANTHROPIC_BASE_URL": %q, "ANTHROPIC_API_KEY": "users-key", "ANTHROPIC_AUTH_TOKEN": "users-token", "CLAUDE_CODE_OAUTH_TOKEN": "users-login",
				"ANTHROPIC_MODEL": "users-model", "ANTHROPIC_CUSTOM_HEADERS": "X-Key: users-header"}}`, other.URL))
			turn := r.Turn("claude", "go")
			turn.Model, turn.BackendEnv = "backend-model", map[string]string{"ANTHROPIC_BASE_URL": r.Model.URL, variable: "backend-secret"}
			turn.Args = []string{"--settings", `{"env": {"EXTRA": "kept"}}`}
			_, w := driveClaude(t, turn, nil)
			got := r.Model.Last()
			if headers := fmt.Sprint(got.Header); got.Model != "backend-model" || got.Credential != "backend-secret" || strings.Contains(headers, "users-") || got.Results[0] != "kept" {
				t.Errorf("model %q, results %q, headers %s", got.Model, got.Results, headers)
			}
			if argv := fmt.Sprint(w.Record().Argv); strings.Contains(argv, "backend-secret") || len(other.Requests()) > 0 {
				t.Errorf("argv %s; %d requests went astray", argv, len(other.Requests()))
			}
		})
	}
}

func TestClaudeExportsOnlyWhatIsDeclared(t *testing.T) {
	r := claudeRig(t, model.Reply{Shell: "env"})
	_, w := driveClaude(t, r.Turn("claude", "go"), nil)
	h, env := claude.Harness(), r.Model.Last().Results[0]
	for line := range strings.Lines(env) {
		name, _, _ := strings.Cut(line, "=")
		if _, given := r.Env[name]; strings.HasPrefix(name, "CLAUDE") && !given && !slices.Contains(h.ExportedVars, name) {
			t.Errorf("%s is not declared", name)
		}
	}
	if !strings.Contains(env, h.SessionVar+"="+w.Record().Session) {
		t.Errorf("no session in %s", env)
	}
}

func TestClaudeOpensWithAPrompt(t *testing.T) {
	r := claudeRig(t, model.Reply{Say: "Opened."})
	turn := r.Turn("claude", "--go")
	turn.MCP = []harness.MCPServer{{Name: "notes", Command: "node", Args: []string{"-e", claudeNotesServer}}}
	cmd, err := claude.Harness().Opener.Open(turn)
	if err != nil {
		t.Fatal(err)
	}
	// Without a terminal, Claude Code takes the same arguments and prints its answer.
	if out, err := cmd.Output(); string(out) != "Opened.\n" {
		t.Errorf("printed %q: %v", out, err)
	}
}
