package tui

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/plumbing/text"
)

// An input is an editable text with a cursor. It is drawn on one line, but keeps
// the line breaks and tabs of pasted text.
//
// The textinput package of charm.land/bubbles is not used because it imports a
// clipboard package that searches PATH in init. That would slow down every hook.
type input struct {
	before, after string // the text on each side of the cursor
}

func (in *input) value() string { return in.before + in.after }

// press handles a key or pasted text. It reports whether it used the key, so that
// the caller can give an unused key another meaning. An empty input uses only text.
func (in *input) press(key, typed string) bool {
	if typed != "" {
		in.before += strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(typed)
		return true
	}
	if in.value() == "" {
		return false
	}
	switch key {
	case "left", "ctrl+b":
		in.moveLeft(lastChar(in.before))
	case "right", "ctrl+f":
		in.moveRight(firstChar(in.after))
	case "ctrl+left", "alt+left", "alt+b":
		in.moveLeft(lastWord(in.before))
	case "ctrl+right", "alt+right", "alt+f":
		in.moveRight(firstWord(in.after))
	case "home", "ctrl+a":
		in.moveLeft(in.before)
	case "end", "ctrl+e":
		in.moveRight(in.after)
	case "backspace", "ctrl+h":
		in.before = strings.TrimSuffix(in.before, lastChar(in.before))
	case "delete", "ctrl+d":
		in.after = strings.TrimPrefix(in.after, firstChar(in.after))
	case "ctrl+w", "alt+backspace":
		in.before = strings.TrimSuffix(in.before, lastWord(in.before))
	case "alt+d", "ctrl+delete":
		in.after = strings.TrimPrefix(in.after, firstWord(in.after))
	case "ctrl+u":
		in.before = ""
	case "ctrl+k":
		in.after = ""
	default:
		return false
	}
	return true
}

// moveLeft moves the cursor over s, which must be a suffix of in.before.
func (in *input) moveLeft(s string) {
	in.before, in.after = strings.TrimSuffix(in.before, s), s+in.after
}

// moveRight moves the cursor over s, which must be a prefix of in.after.
func (in *input) moveRight(s string) {
	in.before, in.after = in.before+s, strings.TrimPrefix(in.after, s)
}

// firstChar returns the first character of s as the user sees it (a grapheme
// cluster). A flag, or a letter with its accent, is one character.
func firstChar(s string) string {
	char, _ := ansi.FirstGraphemeCluster(s, ansi.GraphemeWidth)
	return char
}

// lastChar returns the last character of s, as firstChar defines a character.
func lastChar(s string) string {
	var char string
	for s != "" {
		char = firstChar(s)
		s = s[len(char):]
	}
	return char
}

// firstWord returns s up to the end of its first word.
func firstWord(s string) string {
	rest := strings.TrimLeftFunc(strings.TrimLeftFunc(s, unicode.IsSpace), isNotSpace)
	return strings.TrimSuffix(s, rest)
}

// lastWord returns s from the start of its last word.
func lastWord(s string) string {
	rest := strings.TrimRightFunc(strings.TrimRightFunc(s, unicode.IsSpace), isNotSpace)
	return strings.TrimPrefix(s, rest)
}

func isNotSpace(r rune) bool { return !unicode.IsSpace(r) }

// view draws the label and the text. If the text is too long for the screen, it
// is cut at one or both ends so that the cursor stays visible.
func (in *input) view(m *model, label string) string {
	char := firstChar(in.after)
	left, cursor, right := printable(in.before), printable(char), printable(in.after[len(char):])
	if ansi.StringWidth(cursor) == 0 {
		cursor = " " + cursor
	}
	label = truncate(label+": ", m.width-minInputWidth)
	room := m.width - ansi.StringWidth(label+cursor)
	// Up to a third of the room is kept for the text after the cursor.
	leftRoom := room - min(ansi.StringWidth(right), room/3)
	if excess := ansi.StringWidth(left) - leftRoom; excess > 0 {
		// One more column for the ellipsis, and one in case the cut is inside a wide character.
		left = "…" + ansi.TruncateLeft(left, excess+2, "")
	}
	right = truncate(right, room-ansi.StringWidth(left))
	return m.theme.title().Render(label) + left + m.theme.accent().Reverse(true).Render(cursor) + right
}

// minInputWidth is how many columns a label must leave for the text.
const minInputWidth = 10

// printable returns s as one line without control characters.
func printable(s string) string {
	return strings.NewReplacer("\n", "⏎", "\t", " ").Replace(text.EscapeControls(s))
}
