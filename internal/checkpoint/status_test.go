package checkpoint

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"handoff/internal/event"
	"handoff/internal/redact"
	"handoff/internal/workspace"
)

func edit(path string) event.Event {
	return event.Event{Kind: event.Edit, Path: path, Outcome: event.OK}
}

func ran(line, output string) event.Event { return command(line, 0, output) }

func describeGit(g Git) string {
	s := g.Branch
	for _, c := range g.Commits {
		s += fmt.Sprintf(" [%s %s %v]", c.Hash, c.Subject, c.Pushed)
	}
	return strings.TrimSpace(s + " " + strings.TrimSpace(g.Head.Hash+" "+g.PullRequest))
}

func TestGitStateFromTheTimeline(t *testing.T) {
	first, second := ran("git commit -m One", "[fix aaaaaaa] One\n 1 file changed"), ran("git -C /p commit -am Two", "[fix bbbbbbb] Two")
	for want, events := range map[string][]event.Event{
		"":                        {ran("make test", "Switched to a new branch 'fixture'\n[main ccccccc] In a test")},
		"next":                    {{Kind: event.Prompt, Text: "go", Branch: "main"}, ran("git checkout -b next", "")},
		"main":                    {ran("git status -sb", "## main...origin/main"), ran("cd /tmp/x && git checkout -b other && git commit -m X", "[other ddddddd] X")},
		"fix [ccccccc One false]": {first, ran("git push", ""), ran("git commit --amend --no-edit", "[fix ccccccc] One")},
		"fix [aaaaaaa One true] [bbbbbbb Two false]": {first, ran("git push | tail", "To x\n * [new branch]      fix -> fix"), second},
		"fix [aaaaaaa One false]": {
			first, ran("git push 2>&1 | tail", " ! [rejected] fix -> fix (fetch first)"), ran("git push origin other", ""), ran("git push --dry-run", ""),
			second, ran("git reset --soft HEAD~1", ""), command("git commit -m Three", 1, "hook failed"),
		},
		"fix [ One false] [eeeeeee Two false]": {first, second, ran("git rebase main", "Successfully rebased and updated refs/heads/fix."), ran("git log --oneline -2", "eeeeeee Two\nfffffff One")},
		"[ Quiet one true]":                    {ran("git commit -q -m \"$(cat <<'E'\nQuiet one\n\nBody\nE\n)\" && git push -q", "")},
		"1234567 https://example.com/o/r/pull/7": {
			ran("git log --oneline -3", "1234567 (HEAD -> x) Old"), ran("gh pr create -t X", "https://example.com/o/r/pull/7"), ran("gh pr view 3", "https://example.com/o/r/pull/3"),
		},
	} {
		if got := describeGit(build(t, events...).Status().Git); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func describeFiles(files []FileStatus) (s string) {
	for _, f := range files {
		s += fmt.Sprintf("%s %v %v; ", f.Path, f.Uncommitted, f.Untested)
	}
	return s
}

func TestGitOutranksTheTimeline(t *testing.T) {
	c := build(t, edit("a"), edit("b"), ran("go test ./...", "ok"), ran("git add a && git commit -m One", "[fix aaaaaaa] One"),
		ran("git commit --allow-empty --amend -m One", "[fix bbbbbbb] One"), edit("c"), edit("/tmp/d"), ran("git add e; git commit -m Dropped", "[fix ccccccc] Dropped"))
	if got, want := describeFiles(c.Status().Files), "/tmp/d false true; /p/c true true; /p/b true false; /p/a false false; "; got != want {
		t.Errorf("by the timeline: got %q, want %q", got, want)
	}
	c.Workspace = &workspace.State{
		Root: "/p", Branch: "renamed", Files: []workspace.File{{Path: "a", Status: workspace.Modified}, {Path: "z", Status: workspace.Modified}},
		Commits: []workspace.Commit{{Hash: "1111111", Subject: "By hand"}, {Hash: "2222222", Subject: "One", Pushed: true}, {Hash: "3333333", Subject: "Base"}},
	}
	status := c.Status()
	got := describeGit(status.Git) + "; " + describeFiles(status.Files)
	if want := "renamed [2222222 One true] 1111111; /tmp/d false true; /p/c false true; /p/b false false; /p/a true false; /p/z true false; "; got != want {
		t.Errorf("by git: got %q, want %q", got, want)
	}
}

func TestResultOfACheckBehindAPipe(t *testing.T) {
	for _, c := range []struct{ line, output, want string }{
		{"go build ./... 2>&1 | head -20", "# shop\n./cart.go:3:2: undefined: x", "failed"},
		{"go run . | tail", "./main.go:3:2: undefined: x", "failed"},
		{"cargo check 2>&1 | tail -5", "error[E0425]: cannot find value `x`", "failed"},
		{"npx tsc --noEmit | head", "a.ts(1,2): error TS2304: Cannot find name", "failed"},
		{"gcc -c a.c || true", "a.c:1:2: error: expected ';'", "failed"},
		{"mise run lint | tail", "[lint] 2 issues:\n[lint] ERROR task failed", "failed"},
		{"go test ./... | head -900", "--- FAIL: TestA\n" + strings.Repeat("a line of the log\n", 300), "failed"},
		{"make test >log; echo exit=$?", "exit=2", "failed"},
		{"gcc -c a.c | tail", "a.c:1:2: warning: unused", "passed"},
		{"go build ./... | head", "", "passed"},
		{"pytest | tail", "error: expected in this test\n3 passed in 1s", "passed"},
		{"go test ./... && git commit -m x", "ok\n./a.go:1:2: printed by a hook", "passed"},
		{"go test ./... | head -2", "ok  a\nok  b", "unknown"},
		{"tsc | grep cart", "", "unknown"},
		{"make test >log 2>&1; echo done", "done", "unknown"},
	} {
		s := build(t, ran(c.line, c.output)).Timeline[0]
		if s.Failed != (c.want == "failed") || s.Passed != (c.want == "passed") {
			t.Errorf("%q: passed is %v and failed is %v, want %s", c.line, s.Passed, s.Failed, c.want)
		}
	}
}

func TestOnlyCurrentFailuresAndRunningCommands(t *testing.T) {
	events := []event.Event{
		command("./migrate --typo", 2, "usage"), command("./deploy", 1, "refused"), command("./deploy", 1, "refused"),
		ran("./server &", ""), ran("pkill server", ""), {Kind: event.Command, Text: "npm run dev", Outcome: event.Unknown, Running: true},
	}
	for range movedPast {
		events = append(events, edit("a"))
	}
	c := build(t, append(events, command("./seed", 1, "no table"))...)
	var got []string
	for _, i := range slices.Concat(c.Status().Failures, c.Status().Running) {
		got = append(got, c.Timeline[i].Text)
	}
	if want := []string{"./seed", "./deploy", "npm run dev"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStatusSurvivesALongHistoryAndAMove(t *testing.T) {
	events := []event.Event{
		{Kind: event.Prompt, Text: "Fix it", Branch: "fix"}, edit("early"), ran("npm run lint", ""), command("pytest", 1, "1 failed"),
		ran("git add other && git commit -m One", "[fix aaaaaaa] One"), prompt("ok, go on"),
	}
	for i := range 3 * maxRecords {
		events = append(events, ran(fmt.Sprint("cat ", i), strings.Repeat("word ", 500)), edit("late"))
	}
	first := build(t, events...)
	b := NewBuilder(redact.New(nil))
	b.Inherit(first)
	moved, _ := b.Checkpoint(Header{}, nil)
	for _, c := range []*Checkpoint{first, moved} {
		s := c.Status()
		got := fmt.Sprint(c.Timeline[s.Request].Text, "; ", describeGit(s.Git), "; ", describeFiles(s.Files), len(s.Checks))
		if want := "Fix it; fix [aaaaaaa One false]; /p/late true true; /p/early true false; 2"; got != want || len(c.Timeline) > 2*maxRecords {
			t.Errorf("got %q in %d steps, want %q", got, len(c.Timeline), want)
		}
	}
}

func TestWhatTheTimelineDoesNotShowIsNotStated(t *testing.T) {
	commit := ran("git commit -m One", "[fix aaaaaaa] One")
	for _, c := range []struct {
		push    event.Event
		unknown bool
	}{
		{event.Event{Kind: event.Command, Text: "git push", Outcome: event.Unknown}, true},
		{ran("git push -q | tail", ""), true},
		{ran("git push 2>&1 | tail", " ! [rejected] fix -> fix (fetch first)"), false},
		{command("git push", 1, ""), false},
	} {
		if got := build(t, commit, c.push).Status().Commits[0]; got.Pushed || got.PushUnknown != c.unknown {
			t.Errorf("after %+v: %+v", c.push, got)
		}
	}
	for log, uncommitted := range map[string]bool{"aaaaaaa One": true, "bbbbbbb By hand": false} {
		if got := build(t, commit, edit("a"), ran("git log --oneline", log)).Status().Files[0]; got.Uncommitted != uncommitted {
			t.Errorf("with HEAD at %s: %+v", log, got)
		}
	}
}

func TestEditByACommandOutdatesACheck(t *testing.T) {
	for line, want := range map[string]bool{"sed -i s/a/b/ a.go": true, "perl -pi -e s/a/b/ a.go": true, "git apply x.diff": true, "sed -n 1p a.go": false, "git apply --check x.diff": false} {
		if got := build(t, ran("make test", ""), ran(line, "")).Status().Checks[0].EditsSince; got != want {
			t.Errorf("%s: got %v", line, got)
		}
	}
}

func TestFailedLookupIsForgottenAfterOneThatWorks(t *testing.T) {
	c := build(t, command("make test", 2, "boom"), command("cat missing", 1, "no such file"), command("grep x a", 1, ""), ran("cat found", "text"))
	if !c.Timeline[0].Unresolved || c.Timeline[1].Unresolved {
		t.Errorf("%+v", c.Timeline)
	}
}

func TestPromptsThatBeginAlikeAreReadBackFromABrief(t *testing.T) {
	brief := WrapBrief("", HistoryHeading+"\n"+Fence+"\n[person 1] See this log […] Keep the name.\n[person 2] See this log […] Drop the flag.\n"+Fence+"\n")
	c := build(t, prompt("See this log\nof the build\nKeep the name."), prompt(brief))
	if len(c.Conversation) != 2 || !strings.HasSuffix(c.Conversation[1].Text, "Drop the flag.") {
		t.Errorf("%+v", c.Conversation)
	}
}
