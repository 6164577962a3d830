package wire

import (
	"fmt"
	"strings"
	"testing"
)

// Holds checks that a text has parts, in order.
func Holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Errorf("%q is missing or out of order in:\n%.3000s", part, text)
			return
		}
	}
}

// Equal checks that two values print alike.
func Equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
