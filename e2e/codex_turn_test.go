package e2e

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/codex"
)

// codexCodeMode is a model for which Codex calls its tools from JavaScript.
const codexCodeMode = "gpt-6.3-astra"

func codexConfig(r *rig.Rig) string { return filepath.Join(r.Home, ".codex", "config.toml") }

// driveCodex runs a turn, and checks that Codex's config is unchanged and that its
// process has exited.
func driveCodex(ctx context.Context, t *testing.T, r *rig.Rig, turn harness.Turn, w *rig.Watcher) (string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(ctx, rig.Timeout)
	defer cancel()
	before := r.Read(codexConfig(r))
	answer, err := codex.Harness().Driver.Drive(ctx, turn, w)
	if after := r.Read(codexConfig(r)); after != before {
		t.Errorf("Codex's config became:\n%s", after)
	}
	for _, process := range w.Record().Processes {
		if process.Alive() {
			t.Error("Codex is still running")
		}
	}
	return answer, err
}

// finishCodex runs a turn that must succeed.
func finishCodex(t *testing.T, r *rig.Rig, turn harness.Turn, w *rig.Watcher) string {
	t.Helper()
	answer, err := driveCodex(t.Context(), t, r, turn, w)
	if err != nil {
		t.Fatalf("%v\n%s", err, w)
	}
	return answer
}

func codexWrites(path string) model.Reply {
	return model.Reply{Write: &model.File{Path: path, Content: "new\n"}}
}

// codexSteps formats the events of one kind as "text or file: outcome".
func codexSteps(events []event.Event, kind event.Kind) []string {
	var steps []string
	for _, e := range events {
		if e.Kind == kind && !e.Partial {
			step := e.Text
			if e.Path != "" {
				step = filepath.Base(e.Path)
			}
			steps = append(steps, strings.TrimSuffix(step+": "+string(e.Outcome), ": "))
		}
	}
	return steps
}

func readCodex(t *testing.T, r *rig.Rig, id string) (events []event.Event) {
	t.Helper()
	reader := codex.Harness().Transcripts
	session, err := reader.Find(r.Getenv, id)
	if err != nil {
		t.Fatal(err)
	}
	if skipped, err := reader.Read(t.Context(), &session, func(e event.Event) { events = append(events, e) }); err != nil || skipped > 0 {
		t.Fatalf("skipped %d records: %v", skipped, err)
	}
	return events
}

func TestCodexStreamAndTranscriptAgree(t *testing.T) {
	const failing = `echo "it's $((1+1))" \$x; exit 3`
	for _, name := range []string{rig.CodexModel, codexCodeMode} {
		t.Run(name, func(t *testing.T) {
			plan := map[string]any{"plan": []map[string]string{{"step": "Look", "status": "in_progress"}}}
			r := rig.New(t, model.Rules(model.On("work",
				model.Reply{Think: "Hmm.", Say: "Looking.", Shell: failing}, codexWrites("a.txt"),
				model.Reply{Tool: "update_plan", Input: plan}, model.Reply{Shell: "env"}, model.Reply{Say: "Done."},
			))).Codex()
			turn, w := r.Turn("codex", "work\r\n \u2028好"), new(rig.Watcher)
			turn.Model, turn.Effort, turn.SystemPrompt = name, "high", "Be brief."
			if answer := finishCodex(t, r, turn, w); answer != "Done." || r.Read("a.txt") != "new\n" || w.Record().Model != name {
				t.Errorf("answer %q from %s, file %q", answer, w.Record().Model, r.Read("a.txt"))
			}
			asked := r.Model.Last()
			if asked.Prompt != turn.Prompt || asked.Model != name || !strings.Contains(asked.Text, "Be brief.") || !strings.Contains(string(asked.Body), `"effort":"high"`) {
				t.Errorf("%s was asked %q, or without its options", asked.Model, asked.Prompt)
			}
			for source, events := range map[string][]event.Event{"stream": w.Record().Events, "transcript": readCodex(t, r, w.Record().Session)} {
				for kind, want := range map[event.Kind][]string{
					event.Command: {failing + ": failed", "env: ok"}, event.Edit: {"a.txt: ok"},
					event.Message: {"Looking.", "Done."}, event.Reasoning: {"Hmm."}, event.Plan: {""},
				} {
					if got := codexSteps(events, kind); !slices.Equal(got, want) {
						t.Errorf("%s: %s = %q, want %q", source, kind, got, want)
					}
				}
			}
			for line := range strings.Lines(w.Events(event.Command)[1].Output) {
				if variable, _, _ := strings.Cut(line, "="); strings.HasPrefix(variable, "CODEX_") && !slices.Contains(codex.Harness().ExportedVars, variable) {
					t.Errorf("%s is not declared as exported", variable)
				}
			}
		})
	}
}

func TestCodexResumesAndForks(t *testing.T) {
	r := rig.New(t, model.Rules(
		model.On("second", codexWrites("second.txt"), model.Reply{Usage: model.Usage{Input: 7, Cached: 50, Output: 3}}),
		model.On("third", codexWrites("third.txt")),
	)).Codex()
	first, w := r.Turn("codex", "first: the word is plum"), new(rig.Watcher)
	first.Model = codexCodeMode
	finishCodex(t, r, first, w)
	id := w.Record().Session

	for _, prompt := range []string{"second", "third"} {
		turn, w := r.Turn("codex", prompt), new(rig.Watcher)
		turn.Session, turn.Fork, turn.Model, turn.SystemPrompt = id, prompt == "third", first.Model, "Rule for "+prompt
		finishCodex(t, r, turn, w)
		asked := r.Model.Last()
		if !strings.Contains(asked.Text, "plum") || !strings.Contains(asked.Text, turn.SystemPrompt) || asked.Model != first.Model || r.Read(prompt+".txt") == "" {
			t.Errorf("%s turn lost its context, instructions, model or access\n%s", prompt, w)
		}
		if forked := w.Record().Session != id; forked != turn.Fork {
			t.Errorf("%s turn forked: %v", prompt, forked)
		}
		var spent event.Tokens
		for _, e := range w.Events(event.Usage) {
			spent.Add(*e.Usage)
		}
		want := event.Tokens{Input: 107, CacheRead: 50, Output: 13, Turns: 2}
		if turn.Fork {
			want = event.Tokens{Input: 200, Output: 20, Turns: 2}
			if got := codexSteps(readCodex(t, r, w.Record().Session), event.Prompt); !slices.Equal(got, []string{first.Prompt, "second", "third"}) {
				t.Errorf("the fork's prompts are %q", got)
			}
		}
		if spent != want {
			t.Errorf("%s turn spent %+v, want %+v", prompt, spent, want)
		}
	}
	if sessions, err := codex.Harness().Transcripts.Sessions(t.Context(), r.Getenv, r.Dir); err != nil || len(sessions) != 2 {
		t.Errorf("sessions = %v, %v", sessions, err)
	}
	for _, unknown := range []string{"nonsense", "01a2ae39-f875-72f1-9bde-57a1ee9973c1"} {
		turn := r.Turn("codex", "more")
		turn.Session = unknown
		if _, err := driveCodex(t.Context(), t, r, turn, new(rig.Watcher)); err == nil || !strings.Contains(err.Error(), "has no session") {
			t.Errorf("resuming %s: %v", unknown, err)
		}
	}
}

func TestCodexIsBusyUntilCancelled(t *testing.T) {
	r := rig.New(t, model.Rules(model.On("wait",
		model.Reply{Shell: "while :; do echo . >> beats; sleep 0.05; done"}, model.Reply{Hang: true},
	))).Codex()
	ctx, cancel := context.WithCancelCause(t.Context())
	w, ended, cause := new(rig.Watcher), make(chan error), errors.New("cancelled by the test")
	turn := r.Turn("codex", "wait")
	go func() {
		_, err := driveCodex(ctx, t, r, turn, w)
		ended <- err
	}()
	rig.Eventually(t, "the command", func() bool { return r.Read("beats") != "" })

	second := r.Turn("codex", "more")
	second.Session = w.Record().Session
	if _, err := driveCodex(t.Context(), t, r, second, new(rig.Watcher)); !errors.Is(err, harness.ErrSessionInUse) {
		t.Errorf("resuming a busy session: %v", err)
	}
	if !codex.Harness().InUse(r.Getenv, second.Session) {
		t.Error("the busy session is not in use")
	}
	cancel(cause)
	if err := <-ended; !errors.Is(err, cause) {
		t.Errorf("cancelled with %v", err)
	}
	if codex.Harness().InUse(r.Getenv, second.Session) {
		t.Error("the cancelled session is still in use")
	}
	beats := r.Read("beats")
	finishCodex(t, r, second, new(rig.Watcher))
	if r.Read("beats") != beats {
		t.Error("the command outlived its turn")
	}
}

func TestCodexUsesTheBackendsEndpointAndKey(t *testing.T) {
	r, own := rig.New(t, model.Rules()).Codex(), model.Start(t, model.Rules())
	r.Env["OPENAI_API_KEY"] = "dummy-own-key"
	turn, w := r.Turn("codex", "hello"), new(rig.Watcher)
	turn.BackendEnv = map[string]string{"OPENAI_BASE_URL": own.URL + "/v1", "OPENAI_API_KEY": "dummy-own-key"}
	turn.Args = []string{"-c", `model="from-args"`}
	finishCodex(t, r, turn, w)
	if got := own.Last(); got.Credential != "dummy-own-key" || got.Model != "from-args" || len(r.Model.Requests()) > 0 {
		t.Errorf("asked %s with %q, and the configured endpoint %d times", got.Model, got.Credential, len(r.Model.Requests()))
	}
	if argv := strings.Join(w.Record().Argv, " "); strings.Contains(argv, "dummy") {
		t.Errorf("argv = %s", argv)
	}
}

func TestCodexSubagentDoesNotEndTheTurn(t *testing.T) {
	spawn := map[string]any{"task_name": "check", "message": "Check it.", "fork_turns": "none"}
	main := model.On("delegate", model.Reply{Tool: "spawn_agent", Input: spawn},
		model.Reply{Tool: "wait_agent", Input: map[string]any{"timeout_ms": 60000}}, model.Reply{Say: "All done."})
	r := rig.New(t, func(request model.Request) model.Reply {
		if reply, ok := main(request); ok {
			return reply
		}
		return model.Reply{Say: "Sub done."}
	}).Codex()
	turn, w := r.Turn("codex", "delegate"), new(rig.Watcher)
	turn.Model = codexCodeMode
	if answer := finishCodex(t, r, turn, w); answer != "All done." {
		t.Errorf("answer = %q", answer)
	}
	report := func(e event.Event) bool { return e.Subagent && e.Text == "Sub done." }
	if !slices.ContainsFunc(w.Events(event.Message), report) || !slices.ContainsFunc(readCodex(t, r, w.Record().Session), report) {
		t.Errorf("the subagent's report is missing\n%s", w)
	}
}
