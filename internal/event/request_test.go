package event

import (
	"strings"
	"testing"
)

func TestSelected(t *testing.T) {
	r := Request{Options: []string{"Tea", "Tea, hot", "Milk"}, Multiple: true}
	for answer, want := range map[string]string{
		"milk":              "[Milk] ",
		"Tea, hot, Milk":    "[Tea, hot|Milk] ",
		"Tea,Milk, a bun":   "[Tea|Milk] a bun",
		"Teacake":           "[] Teacake",
		"Tea is not for me": "[] Tea is not for me",
	} {
		if options, rest := r.Selected(answer); "["+strings.Join(options, "|")+"] "+rest != want {
			t.Errorf("%q selects %q and leaves %q, want %s", answer, options, rest, want)
		}
	}
	r.Multiple = false
	if options, rest := r.Selected("Tea, Milk"); options != nil || rest != "Tea, Milk" {
		t.Errorf("a question with one answer selects %q and leaves %q", options, rest)
	}
}
