package wire

import (
	"fmt"
	"strings"
	"testing"
)

// ContainsInOrder checks that text contains each of parts, in order.
func ContainsInOrder(t testing.TB, text string, parts ...string) {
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

// Equal checks that fmt.Sprint gives the same text for two values.
func Equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
