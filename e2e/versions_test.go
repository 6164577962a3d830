package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/harness/claude"
	"handoff/internal/harness/codex"
)

func TestOldestVersionsAreThePinnedOnes(t *testing.T) {
	t.Parallel()
	r := rig.New(t, nil).WithAgents().Use(rig.Oldest)
	expectContains(t, "doctor", r.Run("handoff", "doctor"), "version "+claude.Harness().Versions.Oldest, "version "+codex.Harness().Versions.Oldest, "!is older than")
	docs := r.Read(filepath.Join(rig.RepoRoot(), "docs", "harnesses.md"))
	expectContains(t, "the manual", docs, "| Claude Code | "+claude.Harness().Versions.Oldest, "| Codex | "+codex.Harness().Versions.Oldest)
}

func TestOldestVersionsCarryATask(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig.Rig, backend string) {
		other := map[string]string{"opus": "codex", "codex": "opus"}[backend]
		r.Use(rig.Oldest).Model.SetScript(model.Rules(
			model.On("Come back", model.Reply{Say: "Back again."}),
			model.On("Take over", model.Reply{Shell: "echo 3 > three.txt"}, model.Reply{Say: "Wrote three."}),
			model.On("first file", model.Reply{Write: &model.File{Path: r.Path("one.txt"), Content: "1\n"}}, model.Reply{Shell: "exit 3"}, model.Reply{Say: "Wrote one."}),
			model.On("second file", model.Reply{Shell: "echo 2 > two.txt"}, model.Reply{Say: "Wrote two."}),
			model.On("only look", model.Reply{Shell: "touch touched"}, model.Reply{Say: "Looked."}),
		))
		r.Run("handoff", "run", "--backend", backend, "--effort", "high", "--text", "Write the first file")
		first := r.Show()
		expectContains(t, "the result", r.Read(first.ResultPath), "Wrote one.", "`one.txt`", "`exit 3` (exit 3)")

		r.Run("handoff", "resume", first.ID, "--text", "Write the second file")
		expectContains(t, "the follow-up's request", r.Model.Last().Text, "Wrote one.", "working unattended")
		second := r.Show()
		if second.SessionID != first.SessionID || !slices.Equal(second.ChangedFiles, []string{"two.txt"}) || second.Usage.Output != 20 {
			t.Errorf("the follow-up is %+v", second)
		}

		r.Run("handoff", "fork", first.ID, "--access", "read-only", "--text", "Now only look")
		expectContains(t, "the fork's request", r.Model.Last().Text, "Wrote two.")
		if fork := r.Show(); fork.SessionID == first.SessionID || fork.Usage.Output != 20 || len(fork.ChangedFiles) > 0 {
			t.Errorf("the fork is %+v", fork)
		}

		r.Run("handoff", "switch", other, "--from", first.ID, "--note", "Take over")
		expectContains(t, "the brief", r.Model.Last().Text, "Write the first file", "Wrote two.")
		r.Run("handoff", "switch", backend, "--from", first.ID, "--note", "Come back")
		expectContains(t, "the brief on the way back", r.Model.Last().Prompt, "Wrote three.")
		if back := r.Show(); back.SessionID != first.SessionID {
			t.Errorf("the task came back to session %s", back.SessionID)
		}
		expectContains(t, "the session's own transcript", r.Run("handoff", "brief", first.SessionID), "Write the second file", "Wrote one.", "exit 3")

		r.TrustFolder()
		r.Pane(120, 60, "handoff", "open", first.ID).Await("Back again.")
	})
}

func TestOldestVersionsOpenOnASwitch(t *testing.T) {
	eachBackend(t, func(_ *testing.T, r *rig.Rig, backend string) {
		r.Use(rig.Oldest).WithScriptedBackends().TrustFolder()
		r.Model.SetScript(model.Rules(model.On("the word is plum", model.Reply{Say: "I have the brief."})))
		r.Run("handoff", "run", "--backend", "other", "--text", "the word is plum")
		r.Pane(120, 60, "handoff", "switch", backend, "--from", "1", "--open").Await("I have the brief.")
	})
}

func TestOldestVersionsRunTheHooks(t *testing.T) {
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := hookedAgents[name](rig.New(t, nil).Handoff().Use(rig.Oldest).Codex())
			h.Env["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] = "200000"
			h.Run("handoff", "init", "--yes", "--trust-codex-hooks")
			h.Run("handoff", "ticket", "create", "--summary", "Half of the parser", "--next", "The other half")
			h.Model.SetScript(h.compactingScript(reminded+"\n\nDone.", summaryReply))
			h.runPrompt(h.startCommand, "work")
			if !slices.ContainsFunc(h.Model.Requests(), func(r model.Request) bool { return strings.Contains(r.Text, announced) }) {
				t.Error("the ticket was not announced")
			}
			// The oldest Codex runs the hook that follows a compaction only when its next turn begins.
			h.runPrompt(h.resumeCommand, "more")
			if counts := h.countAfterCompaction(t, note); counts[len(counts)-1] != 1 {
				t.Errorf("reminders in each request after the compaction: %v", counts)
			}
			h.wantState(t, `"count":1,"told":1,"verdict":"passed"`)
		})
	}
}

// writeShim puts a script in place of a program on PATH, as a version manager does.
func writeShim(t *testing.T, r *rig.Rig, name, script string) {
	t.Helper()
	path := filepath.Join(r.Bin, name)
	os.Remove(path)
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
}

func TestFlagsFollowTheInstalledVersion(t *testing.T) {
	t.Parallel()
	const flag = "--system-prompt-snapshot"
	r := rig.New(t, nil).WithAgents()
	log, target := filepath.Join(r.Home, "starts"), filepath.Join(r.Home, "target")
	// install changes the version, and also the program's file unless it is behind a shim.
	install := func(release rig.Release, behindShim bool) {
		r.Write(target, r.Program(release, "claude"))
		if !behindShim {
			writeShim(t, r, "claude", fmt.Sprintf("echo \"$*\" >> %q\nexec \"$(cat %q)\" \"$@\" # %s", log, target, release))
		}
	}
	expectStarts := func(what string, command string, want ...string) {
		t.Helper()
		r.Write(log, "")
		r.Run("handoff", append(strings.Fields(command), "--text", "hello")...)
		var got []string
		for line := range strings.Lines(r.Read(log)) {
			switch {
			case strings.Contains(line, flag):
				got = append(got, flag)
			case strings.Contains(line, "--version"):
				got = append(got, "--version")
			default:
				got = append(got, "plain")
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s started %q, want %q", what, got, want)
		}
	}
	install(rig.Recent, false)
	expectStarts("the first run", "run --backend opus", "plain")
	expectStarts("a follow-up", "resume 1", flag)
	install(rig.Oldest, false)
	expectStarts("a follow-up after a downgrade", "resume 1", "--version", "plain")
	expectStarts("the next one", "resume 1", "plain")
	install(rig.Recent, false)
	expectStarts("a follow-up after an upgrade", "resume 1", "--version", flag)
	install(rig.Oldest, true)
	expectStarts("a follow-up after a hidden downgrade", "resume 1", flag, "--version", "plain")
	install(rig.Recent, true)
	expectStarts("a follow-up after a hidden upgrade", "resume 1", "plain")
	expectStarts("the next one", "resume 1", flag)
}

func TestATooOldVersionIsNamed(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig.Rig, backend string) {
		name, oldest := "codex", codex.Harness().Versions.Oldest
		if backend == "opus" {
			name, oldest = "claude", claude.Harness().Versions.Oldest
		}
		warning := "0.9.1 is older than " + oldest

		// The real program, which names another version.
		writeShim(t, r, name, fmt.Sprintf(`%q "$@" | sed -u 's/%s/0.9.1/g'`, r.Program(rig.Oldest, name), oldest))
		out, err := r.Command("handoff", "run", "--backend", backend, "--background", "--text", "hello").CombinedOutput()
		if err != nil {
			t.Error(err)
		}
		expectContains(t, "a run that works", string(out), warning, "npm install")
		expectContains(t, "doctor", r.Run("handoff", "doctor"), warning)

		writeShim(t, r, name, `[ "$1" = --version ] && echo 0.9.1 && exit; echo "unknown option" >&2; exit 1`)
		_ = r.Command("handoff", "run", "--backend", backend, "--text", "hello").Run()
		expectContains(t, "a run that fails", r.Read(r.Show().ResultPath), warning, "unknown option", "Next: Upgrade it")
	})
}
