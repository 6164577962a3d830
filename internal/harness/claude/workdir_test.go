package claude

import (
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/harness/harnesstest"
)

func TestSessionBelongsToTheFolderWhereItLastWorked(t *testing.T) {
	root := t.TempDir()
	app := filepath.Join(root, "app")
	entered, byHand := filepath.Join(app, ".claude", "worktrees", "a"), filepath.Join(app, ".worktrees", "b")
	link := "gitdir: " + filepath.ToSlash(app) + "/.git/worktrees/x\n"
	harnesstest.WriteFile(t, app, ".git/HEAD", "")
	harnesstest.WriteFile(t, app, "module/.git", "gitdir: ../.git/modules/module\n")
	harnesstest.WriteFile(t, entered, ".git", link)
	harnesstest.WriteFile(t, byHand, ".git", link)
	harnesstest.WriteFile(t, byHand, "src/a.go", "")

	in := func(id, dir string) string { return strings.Replace(userEntry(id, "go"), `"/p"`, quote(dir), 1) }
	moved := func(dir string) string { return `{"type":"relocated","relocatedCwd":` + quote(dir) + "}\n" }
	for name, c := range map[string]struct{ project, lines, want string }{
		"it entered a worktree":      {entered, moved(entered), entered},
		"only its project says so":   {entered, in("b<a", filepath.Join(entered, "gone")), entered},
		"it left the worktree":       {app, moved(entered) + in("b<a", entered) + moved(app), app},
		"the worktree was removed":   {entered + "2", moved(entered + "2"), app},
		"a cd into another worktree": {app, in("b<a", filepath.Join(byHand, "src")), byHand},
		"a cd into a submodule":      {app, in("b<a", filepath.Join(app, "module")), app},
		"a cd out of any checkout":   {app, in("b<a", root), app},
	} {
		home := t.TempDir()
		path := writeLines(t, filepath.Join(home, "projects", projectName(c.project), "s.jsonl"), in("a", app), c.lines)
		if got := harnesstest.Read(t, transcripts{}, path); got.Dir != c.want {
			t.Errorf("%s: the folder is %s, want %s", name, got.Dir, c.want)
		}
		for _, dir := range []string{app, c.want} {
			if found, err := (transcripts{}).Sessions(t.Context(), func(string) string { return home }, dir); err != nil || len(found) != 1 || found[0].Dir != c.want {
				t.Errorf("%s: in %s, listed %+v: %v", name, dir, found, err)
			}
		}
	}
}
