package text

import "testing"

func TestCutWords(t *testing.T) {
	for _, c := range []struct {
		s    string
		n    int
		want string
	}{
		{"fits whole", 10, "fits whole"},
		{"alpha bravo charlie delta echo foxtrot golf", 28, "alpha bravo […] golf"},
		{"one_long_identifier_without_spaces", 20, "[…]"},
		{"修复登录页面的超时问题并且补上测试", 25, "修复登录 […] 测试"},
		{"too small", 3, ""},
	} {
		if got := CutWords(c.s, c.n); got != c.want {
			t.Errorf("CutWords(%q, %d) = %q, want %q", c.s, c.n, got, c.want)
		}
	}
}
