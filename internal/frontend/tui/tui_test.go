package tui

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"handoff/internal/event"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/service"
	"handoff/internal/store"
)

var rewrite = flag.Bool("update", false, "rewrite the golden screens")

// A screen drives a model as the UI loop would, but one message at a time.
type screen struct {
	*testing.T
	*model
	store *store.Store
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newScreen(t *testing.T) screen {
	t.Setenv("HOME", t.TempDir())
	svc := service.New(home.Dir(t.TempDir()), func(string) {})
	must(t, os.WriteFile(svc.Home.Config(), []byte("backends:\n  codex: {type: scripted}\n  opus: {type: scripted}\n"), 0o600))
	st, err := svc.Store()
	must(t, err)
	t.Cleanup(func() { st.Close() })
	return screen{t, newModel(t.Context(), svc, Options{}), st}
}

func (s screen) add(r store.Run, result string, events ...event.Event) {
	r.StartedAt = time.Date(2020, 3, 4, 12, 0, 0, 0, time.Local)
	r.EndedAt, r.Cwd, r.Harness = &r.StartedAt, "/", "scripted"
	must(s.T, s.store.Insert(&r, r.Title))
	must(s.T, os.WriteFile(r.ResultPath, []byte(result), 0o600))
	s.append(r.ID, events...)
}

func (s screen) append(id string, events ...event.Event) {
	f, err := os.OpenFile(s.service.Home.Events(id), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(s.T, err)
	defer f.Close()
	for _, e := range events {
		line, _ := jsonl.Encode(e)
		_, err := f.Write(line)
		must(s.T, err)
	}
}

func (s screen) runCmds(cmd tea.Cmd) {
	for cmd != nil {
		_, cmd = s.Update(cmd())
	}
}

func (s screen) pressKeys(keys ...string) {
	s.runCmds(s.refresh(true))
	for _, key := range keys {
		s.runCmds(s.press(key, typedBy(key)))
	}
}

// typedBy returns the text that a key types. A named key, such as "left", types none.
func typedBy(key string) string {
	if len([]rune(key)) == 1 {
		return key
	}
	return ""
}

func (s screen) text() string {
	s.Helper()
	lines := strings.Split(ansi.Strip(s.View().Content), "\n")
	for i, line := range lines {
		if ansi.StringWidth(line) > s.width || len(lines) != s.height {
			s.Fatalf("line %d of %d does not fit %d×%d: %q", i, len(lines), s.width, s.height, line)
		}
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n") + "\n"
}

func (s screen) golden(name string) {
	s.Helper()
	path := filepath.Join("testdata", name+".txt")
	if *rewrite {
		must(s.T, os.WriteFile(path, []byte(s.text()), 0o600))
	}
	if want, _ := os.ReadFile(path); s.text() != string(want) {
		s.Errorf("%s is now:\n%s", path, s.text())
	}
}

func (s screen) shows(part string) {
	s.Helper()
	if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(s.text(), absent) == negated {
		s.Errorf("the screen fails %q:\n%s", part, s.text())
	}
}

func TestGoldenScreens(t *testing.T) {
	s := newScreen(t)
	s.pressKeys()
	s.golden("empty")

	s.add(store.Run{ID: "hd-0304-01-login", Task: "login", Backend: "opus", Status: store.Error, Title: "修复登录页面的错误，然后补上测试 🎉"}, "")
	s.add(store.Run{ID: "hd-0304-02", Task: "hosts", Backend: "codex", Status: store.Interrupted, Title: "[/etc/hosts] \x1b[2J"}, "")
	s.add(store.Run{ID: "hd-0304-03", Task: "login", Backend: "codex", Status: store.Success, Title: "Go on", SessionID: "s", Usage: event.Tokens{Input: 12345, Output: 678, Turns: 3, Cost: 0.42}},
		"# Done\n\nThe **cause** was `nil`, see [the docs](https://example.com).\n\n1. one\n2. two\n   - nested\n\n```\n\x1b]0;title\a\n```\n\n<b>&#27;[31m</b>",
		event.Event{Kind: event.Prompt, Text: "Go on"},
		event.Event{Kind: event.Plan, Todos: []event.Todo{{Text: "Find it", Status: event.Completed}, {Text: "Fix it", Status: event.Pending}}},
		event.Event{Kind: event.Command, ID: "1", Partial: true, Text: "go test"},
		event.Event{Kind: event.Command, ID: "1", Text: "go test", Output: "FAIL\tlogin\n", Outcome: event.Failed, ExitCode: new(1)},
		event.Event{Kind: event.Edit, Path: "login.go", Diff: "@@ -1 +1 @@\n-old\n+new\n", Outcome: event.OK},
		event.Event{Kind: event.Message, Partial: true, Text: "Still "},
		event.Event{Kind: event.Message, Partial: true, Text: "typing"},
	)
	s.pressKeys()
	s.golden("table")
	s.Update(tea.WindowSizeMsg{Width: 120, Height: 8})
	s.golden("table-wide")
	s.Update(tea.WindowSizeMsg{Width: 40, Height: 8})
	s.golden("table-narrow")
	s.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	s.pressKeys("enter")
	s.golden("result")
	s.pressKeys("1")
	s.golden("stream")
	s.pressKeys("s", "tab", "tab", "h", "i")
	s.shows("[opus]")
	s.shows("[review]")
	s.shows("Note: hi")
	s.shows("Review the work")
	s.pressKeys("esc", "?")
	s.golden("help")
}

func TestTheCursorStaysOnItsRunThroughTheWholeHistory(t *testing.T) {
	s := newScreen(t)
	add := func(i int) {
		id := fmt.Sprintf("run-%03d", i)
		s.add(store.Run{ID: id, Task: id, Status: store.Success, Title: "about " + id}, "")
	}
	for i := range 260 {
		add(i)
	}
	s.pressKeys("down", "down")
	add(260)
	s.pressKeys()
	s.shows("› run-257")
	s.pressKeys("end", "end", "end", "end")
	s.shows("› run-000")
	s.pressKeys("/", "1", "2", "3", "enter")
	s.shows("› run-123")
	s.shows("!run-124")
}

func TestASlowSearchIsAbandonedForTheNext(t *testing.T) {
	s := newScreen(t)
	s.add(store.Run{ID: "one", Task: "one", Status: store.Success, Title: "apples"}, "")
	s.add(store.Run{ID: "two", Task: "two", Status: store.Success, Title: "pears in the 果园"}, "")
	s.pressKeys("/")
	slow := s.press("", "apples")
	s.shows("searching…")
	s.pressKeys("ctrl+u", "果", "园", "enter")
	s.runCmds(slow)
	s.shows("› two")
	s.shows("!apples")
	s.shows("!searching…")
}

func TestItRingsOnceForEachNotice(t *testing.T) {
	s := newScreen(t)
	rings := func() bool {
		_, cmd := s.Update(s.ring()())
		return cmd != nil && cmd() == tea.RawMsg{Msg: "\a"}
	}
	r := &store.Run{ID: "one", Task: "one", Status: store.Error}
	s.add(*r, "")
	s.store.Announce(r, store.Ended)
	s.model = newModel(t.Context(), s.service, Options{})
	if rings() {
		t.Error("it rang for what happened before it was opened")
	}
	for occasion, headline := range map[store.Occasion]string{
		store.Ended: "one ended: error", store.Asks: "one needs you", store.Failover: "one went on with another backend", store.Landed: "one landed",
	} {
		s.store.Announce(r, occasion)
		if !rings() || rings() {
			t.Errorf("it did not ring once for %s", occasion)
		}
		s.shows(headline)
	}
	s.notice = "Applied 1 file(s)."
	s.store.Announce(r, store.Ended)
	if !rings() {
		t.Error("it did not ring")
	}
	s.shows("Applied 1 file")
}

func TestTheStatusView(t *testing.T) {
	s := newScreen(t)
	s.pressKeys("tab")
	s.shows("No open tasks here.")
	fail := func(r store.Run) {
		r.Task, r.Backend, r.Status, r.StartedAt, r.EndedAt, r.Cwd = r.ID, "codex", store.Error, time.Now(), new(time.Now()), "/shop"
		must(t, s.store.Insert(&r, r.Title))
	}
	fail(store.Run{ID: "hd-0304-01", Title: "修复登录页面 \x1b[2J", ErrorKind: event.Check, Error: "`npm test` failed \x1b[2J"})
	fail(store.Run{ID: "hd-0304-02", Title: "Add a cart", ErrorKind: event.Crashed, Error: "the supervisor died", State: store.State{Stopped: true}})
	s.pressKeys("e")
	s.golden("status")
	s.Update(tea.WindowSizeMsg{Width: 20, Height: 6})
	s.notice = strings.Repeat("long ", 40)
	s.text()
	s.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	s.pressKeys("down", "enter", "esc")
	s.shows("Next: handoff retry hd-0304-02")
	s.pressKeys("X", "enter")
	s.shows("hd-0304-02 is discarded")
	s.shows("› hd-0304-01")
	s.shows("!retry all")
	s.pressKeys("tab")
	s.shows("PROMPT")
}

func TestAHostIsShownBesideItsBackend(t *testing.T) {
	s := newScreen(t)
	r := store.Run{ID: "far", Task: "far", Backend: "codex", Host: "gpu", Status: store.Error, EndedAt: new(time.Now()), Cwd: "/shop"}
	must(t, s.store.Insert(&r, ""))
	for _, keys := range [][]string{nil, {"tab", "e"}, {"enter"}} {
		s.pressKeys(keys...)
		s.shows("codex@gpu")
	}
}

func TestQuittingDuringAnActionIsConfirmed(t *testing.T) {
	s := newScreen(t)
	action := s.runInBackground("Landing…", func(*service.Service) (string, error) { return "Landed.", nil })
	s.pressKeys("q")
	s.shows("Quit before")
	s.pressKeys("esc")
	s.runCmds(action)
	if cmd := s.press("q", "q"); cmd == nil || cmd() != (tea.QuitMsg{}) {
		t.Error("q does not quit")
	}
}

func TestTheStreamIsFollowedUnlessScrolled(t *testing.T) {
	s := newScreen(t)
	var events []event.Event
	for i := range 4000 {
		events = append(events, event.Event{Kind: event.Message, Text: fmt.Sprintf("message %d.", i)})
	}
	s.add(store.Run{ID: "long", Task: "long", Status: store.Success}, "", events...)
	s.pressKeys("enter", "1")
	s.append("long", event.Event{Kind: event.Message, Text: "followed"})
	s.pressKeys()
	s.shows("followed")
	s.pressKeys("up", "up")
	before := s.text()
	s.append("long", event.Event{Kind: event.Message, Text: "unseen"})
	s.pressKeys()
	if s.text() != before {
		t.Errorf("the screen moved:\n%s", s.text())
	}
	s.pressKeys("home", "home", "home", "home")
	s.shows("message 0.")
	s.pressKeys("end")
	s.shows("unseen")
}

func TestTheThemeFollowsTheTerminalUntilChosen(t *testing.T) {
	s := newScreen(t)
	dark := s.View().Content
	s.Update(tea.BackgroundColorMsg{Color: ansi.BrightWhite})
	if s.View().Content == dark {
		t.Error("a light terminal has the colours of a dark one")
	}
	s.pressKeys("d")
	next := newModel(t.Context(), s.service, Options{})
	next.Update(tea.BackgroundColorMsg{Color: ansi.BrightWhite})
	if !next.theme.dark {
		t.Error("the choice was not kept")
	}
}
