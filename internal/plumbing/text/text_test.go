package text

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestFormatting(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{EscapeControls("a\x1b[2Jb\r\n\tc\u202e"), "a\\x1b[2Jb\n\tc\\u202e"},
		{Line("  one\n two\tthree ", 20), "one two three"},
		{Line("修复登录页面的错误", 5), "修复登录…"},
		{CutMiddle("start "+strings.Repeat("x", 99)+" end", 19), "start  […] xx end"},
		{Fence("a\n````\nb\n"), "`````\na\n````\nb\n`````"},
		{Code("echo `id`"), "`` echo `id` ``"},
		{ShellQuote("it's $HOME"), `'it'\''s $HOME'`},
		{ShellQuote("/a/b.md"), "/a/b.md"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestCutsFallBetweenCodePoints(t *testing.T) {
	s := strings.Repeat("a界😀", 9)
	for n := range len(s) + 2 {
		for _, cut := range []string{Head(s, n), Tail(s, n), CutMiddle(s, n)} {
			if len(cut) > n || !utf8.ValidString(cut) {
				t.Fatalf("cut to %d bytes gave %q", n, cut)
			}
		}
	}
}

func TestDecodeReadsFilesAsEditorsSaveThem(t *testing.T) {
	for _, saved := range []string{"a\nb", "\xef\xbb\xbfa\r\nb", "\xff\xfea\x00\r\x00\n\x00b\x00"} {
		if got, err := Decode([]byte(saved)); got != "a\nb" || err != nil {
			t.Errorf("Decode(%q) = %q, %v", saved, got, err)
		}
	}
	if _, err := Decode([]byte("caf\xe9")); err == nil {
		t.Error("Latin-1 was accepted")
	}
}
