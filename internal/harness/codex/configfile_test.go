package codex

import "testing"

func TestLineEndingsAreRestored(t *testing.T) {
	for _, test := range []struct{ before, after, want string }{
		{"a\n", "a\nb\n", "a\nb\n"},
		{"a\r\n", "a\n\nb\n", "a\r\n\r\nb\r\n"},
		{"a\r\nb\nc\r\n", "a\nb\nnew\nc\n", "a\r\nb\nnew\r\nc\r\n"},
		{"\uFEFFa\r\nb", "a\nb\nc\n", "\uFEFFa\r\nb\r\nc"},
		{"a\r\n", "", ""},
		{"", "a\n", "a\n"},
	} {
		if got := withLineEndingsOf(test.before, test.after); got != test.want {
			t.Errorf("%q, rewritten as %q, became %q", test.before, test.after, got)
		}
	}
}
