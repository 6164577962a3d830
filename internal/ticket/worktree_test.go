package ticket

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/plumbing/text"
	"handoff/internal/workspace"
)

func TestStartInWorktree(t *testing.T) {
	const path = "handoff/handoff-2026-05-26-v1.md"
	root := t.TempDir()
	origin, link := filepath.Join(root, "it's mine"), filepath.Join(root, "link")
	tree := filepath.Join(origin, ".home", "worktrees", "task")
	w := &workspace.Worktree{Path: tree, Dir: tree, Origin: origin}
	if err := os.MkdirAll(filepath.Join(origin, "handoff"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(origin, path), []byte("---\nstatus: pending\n---\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(origin, link); err != nil {
		t.Skip(err)
	}
	start := func(prompt string, sandboxed bool) string {
		return StartInWorktree(t.Context(), prompt, w, sandboxed, func(string) {})
	}

	untouched := []string{origin + "-old/a", origin + ".git", "/mnt" + origin, tree + "/a"}
	for _, project := range []string{origin, link, "/another/clone"} {
		got := start(startPrompt(project, path, append([]string{project + "/plan.md"}, untouched...), nil, text.English), false)
		want := startPrompt(tree, path, append([]string{tree + "/plan.md"}, untouched...), nil, text.English)
		if !strings.Contains(got, want) {
			t.Errorf("from %s, got\n%s\nwant\n%s", project, got, want)
		}
	}
	if prompt := "cd " + origin; start(prompt, true) != prompt {
		t.Error("a prompt without a ticket was changed")
	}
	prompt := "cd " + link + "\n" + rpivCommand + " " + path + "\n"
	if got := start(prompt, false); !strings.Contains(got, consumeCommand+" "+path) {
		t.Errorf("rpiv-loop's command would consume the copy:\n%s", got)
	}
	if got := start(prompt, true); strings.Contains(got, consumeCommand) || !strings.Contains(got, "consumed for you") {
		t.Errorf("a sandboxed agent is left to consume the ticket:\n%s", got)
	}
	if pending, _ := Find(origin, false); len(pending) > 0 {
		t.Error("the ticket is still pending")
	}
	if got := start(prompt, true); !strings.Contains(got, consumeCommand) {
		t.Errorf("the ticket was consumed twice:\n%s", got)
	}
}
