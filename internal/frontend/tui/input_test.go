package tui

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"handoff/internal/store"
)

func TestInputEditing(t *testing.T) {
	// A | marks the cursor.
	for _, c := range []struct{ start, keys, want string }{
		{"ac|", "left b", "ab|c"},
		{"|ab", "left backspace ctrl+w right", "a|b"},
		{"ab|", "right delete alt+d ctrl+b", "a|b"},
		{"b|c", "home a end d", "abcd|"},
		{"b|c", "ctrl+a a ctrl+f ctrl+e", "abc|"},
		{"ab|cd", "backspace delete", "a|d"},
		{"ab|cd", "ctrl+u", "|cd"},
		{"ab|cd", "ctrl+k", "ab|"},
		{"one two  |three", "ctrl+w", "one |three"},
		{"one\ntwo|", "alt+backspace", "one\n|"},
		{"one| two three", "alt+d", "one| three"},
		{"one two three|", "ctrl+left alt+b", "one |two three"},
		{"|one two three", "ctrl+right alt+f", "one two| three"},
		{"修复登录|", "left left backspace 改", "修改|登录"},
		{"修复\u3000登录|", "ctrl+w", "修复\u3000|"},
		{"cafe\u0301|", "left", "caf|e\u0301"},
		{"🇩🇪🇫🇷|", "backspace", "🇩🇪|"},
		{"|👩‍👩‍👧!", "delete", "|!"},
		{"\xff|\xffa", "backspace delete", "|a"},
		{"|", "left right home end backspace delete ctrl+w", "|"},
	} {
		var in input
		in.before, in.after, _ = strings.Cut(c.start, "|")
		for key := range strings.FieldsSeq(c.keys) {
			in.press(key, typedBy(key))
		}
		if got := in.before + "|" + in.after; got != c.want {
			t.Errorf("%q after %s is %q, want %q", c.start, c.keys, got, c.want)
		}
	}
}

func TestPastedTextKeepsItsLinesAndIsShownSafely(t *testing.T) {
	in := input{before: "(", after: ")"}
	in.press("", "a\r\n\tb\x1b[2J")
	if got, want := in.value(), "(a\n\tb\x1b[2J)"; got != want {
		t.Errorf("the value is %q, want %q", got, want)
	}
	if got, want := ansi.Strip(in.view(&model{width: 80}, "Prompt")), `Prompt: (a⏎ b\x1b[2J)`; got != want {
		t.Errorf("the view is %q, want %q", got, want)
	}
}

func TestTheInputCursorIsAlwaysVisible(t *testing.T) {
	for width := 20; width <= 45; width++ {
		m := &model{width: width}
		in := input{after: strings.Repeat("修复a登录 🎉e\u0301\x1b", 6)}
		for in.after != "" {
			line := in.view(m, "Search prompts and results")
			cursor := m.theme.accent().Reverse(true).Render(printable(firstChar(in.after)))
			if ansi.StringWidth(line) > width || !strings.Contains(line, cursor) {
				t.Fatalf("in %d columns, after %q, the line is %q", width, in.before, line)
			}
			in.press("right", "")
		}
	}
}

func TestDialogsShareKeysWithTheirInput(t *testing.T) {
	s := newScreen(t)
	s.add(store.Run{ID: "one", Task: "one", Backend: "codex", Status: store.Success, Title: "Go on"}, "")
	var confirmed string
	s.dialog = &confirmDialog{body: "first" + strings.Repeat("\nmore", 50) + "\nlast", inputLabel: "Reason", confirm: func(typed string) tea.Cmd {
		confirmed, s.dialog = typed, nil
		return nil
	}}
	s.shows("first")
	s.pressKeys("end") // scrolls, because the input is empty
	s.shows("last")
	s.pressKeys("b", "home", "a", "end", "c")
	s.shows("last")
	s.pressKeys("left", "enter")
	if confirmed != "abc" {
		t.Errorf("confirmed %q, want abc", confirmed)
	}

	s.pressKeys("s", "b", "ctrl+b", "a", "left", "c")
	s.shows("[codex]")
	s.shows("Note: acb")

	s.pressKeys("esc", "/", "o", "enter", "/", "left", "G")
	s.shows("Search: Go")
	s.shows("› one")
}
