package tui

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestAToolCallThatBecomesAnEditIsShownOnce(t *testing.T) {
	lines := reader{width: 80}.stream([]byte(`{"kind":"tool_call","partial":true,"id":"1","tool":"write","text":"tea.txt"}
{"kind":"edit","id":"1","path":"tea.txt","outcome":"ok"}
`))
	if got := strings.TrimSpace(ansi.Strip(strings.Join(lines, "\n"))); got != "edit tea.txt" {
		t.Errorf("got %q, want only the edit", got)
	}
}
