package handover

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"handoff/internal/harness/harnesstest"
	"handoff/internal/plumbing/home"
	"handoff/internal/service"
	"handoff/internal/store"
)

// A project is a working folder with a home of its own, in which a test stores sessions and runs.
type project struct {
	*testing.T
	service  *service.Service
	dir      string
	sessions string // Claude Code's folder for dir
	told     string
}

func newProject(t *testing.T) *project {
	user := t.TempDir()
	for _, name := range os.Environ() {
		if name, _, _ = strings.Cut(name, "="); name != "PATH" && name != "TMPDIR" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", user)
	p := &project{T: t, service: service.New(home.Dir(filepath.Join(user, ".handoff")), func(string) {}), dir: t.TempDir()}
	p.service.Inform = func(message string) { p.told = message }
	p.sessions = filepath.Join(user, ".claude", "projects", regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(p.dir, "-"))
	t.Chdir(p.dir)
	t.Cleanup(func() {
		if st, err := p.service.Store(); err == nil {
			st.Close()
		}
	})
	return p
}

func (p *project) session(id, entrypoint, prompt string, age time.Duration) {
	line := fmt.Sprintf(`{"type":"user","uuid":"1","sessionId":%q,"cwd":%q,"entrypoint":%q,"message":{"role":"user","content":%q}}`, id, p.dir, entrypoint, prompt)
	if err := os.Chtimes(harnesstest.WriteFile(p, p.sessions, id+".jsonl", line+"\n"), time.Time{}, time.Now().Add(-age)); err != nil {
		p.Fatal(err)
	}
}

func (p *project) run(r store.Run, age time.Duration) {
	r.Task, r.UUID, r.Cwd, r.Status, r.StartedAt = cmp.Or(r.Task, r.ID), r.ID, p.dir, store.Success, time.Now().Add(-age)
	r.EndedAt = &r.StartedAt
	st, err := p.service.Store()
	if err != nil {
		p.Fatal(err)
	}
	if err := st.Insert(&r, ""); err != nil {
		p.Fatal(err)
	}
}

func (p *project) wantSource(want string) {
	p.Helper()
	src, err := FindSource(p.Context(), p.service, "")
	if err != nil {
		p.Fatal(err)
	}
	var got string
	if src.Session != nil {
		got = src.Session.ID
	} else {
		got = src.Task.Last().ID
	}
	if got != want || !strings.Contains(p.told, want) {
		p.Errorf("the source is %s, want %s; the person was told %q", got, want, p.told)
	}
}

func TestDefaultSourcePassesOverEmptySessionsAndScripts(t *testing.T) {
	p := newProject(t)
	p.session("empty", "cli", "<command-name>/clear</command-name>", 0)
	if _, err := FindSource(t.Context(), p.service, ""); err == nil || !strings.Contains(err.Error(), "empty") {
		t.Errorf("with only an empty session: %v", err)
	}
	p.session("script", "sdk-cli", "Write a commit message", time.Minute)
	p.session("old", "cli", "Fix it", 2*time.Hour)
	p.wantSource("script")
	p.session("delegated", "cli", "Add a test", 55*time.Minute)
	p.run(store.Run{ID: "run", SessionID: "delegated"}, 55*time.Minute)
	p.wantSource("script")
	p.session("person", "cli", "Fix it", 50*time.Minute)
	p.wantSource("person")
	p.session("request", "cli", "switch to codex", 0)
	p.wantSource("person")
}

func TestDispatchedRunStandsForItsAgent(t *testing.T) {
	p := newProject(t)
	fromAgent := store.State{CallerSessions: map[string]string{"claude": "agent"}}
	p.session("agent", "cli", "Fix it", 20*time.Minute)
	p.run(store.Run{ID: "earlier"}, 30*time.Minute)
	p.wantSource("agent")
	p.run(store.Run{ID: "by-person"}, 10*time.Minute)
	p.wantSource("by-person")
	p.run(store.Run{ID: "by-run", Parent: "by-person"}, 9*time.Minute)
	p.wantSource("by-person")
	p.run(store.Run{ID: "by-agent", State: fromAgent}, 8*time.Minute)
	p.wantSource("agent")
	p.run(store.Run{ID: "retry", Task: "by-agent", Lead: "by-agent"}, 7*time.Minute)
	p.wantSource("agent")
	p.run(store.Run{ID: "follow-up", Task: "by-agent"}, 6*time.Minute)
	p.wantSource("follow-up")
	fromAgent.Origin = store.Origin{Harness: "claude", Session: "agent"}
	p.run(store.Run{ID: "switched", State: fromAgent}, 5*time.Minute)
	p.wantSource("switched")
}

func TestTaskGoesOnInTheWorktreeThatItsAgentEntered(t *testing.T) {
	p := newProject(t)
	worktree := filepath.Join(p.dir, ".claude", "worktrees", "a")
	harnesstest.WriteFile(t, worktree, ".git", "gitdir: ../../../.git/worktrees/a\n")
	harnesstest.WriteFile(t, p.sessions, "s.jsonl", fmt.Sprintf(`{"type":"user","sessionId":"s","cwd":%q,"message":{"content":"go"}}`+"\n"+`{"type":"relocated","relocatedCwd":%q}`, p.dir, worktree))
	p.run(store.Run{ID: "run", Harness: "claude", SessionID: "s"}, 0)
	harnesstest.WriteFile(t, string(p.service.Home), "tasks/run.prompt.md", "go")
	h, err := ReadForSwitch(t.Context(), p.service, "run")
	if err != nil || h.WorkDir() != worktree {
		t.Errorf("%v; the history is %+v", err, h)
	}
}
