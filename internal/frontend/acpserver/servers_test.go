package acpserver

import (
	"strings"
	"testing"

	"handoff/internal/store"
)

func TestServerNames(t *testing.T) {
	for label, want := range map[string]string{
		"My Server (v1.2)": "My_Server_v1_2", "a___b-c": "a_b-c", "Handoff": "editor_Handoff", "文件": "editor", "Taken": "Taken_2",
		strings.Repeat("x", 40): strings.Repeat("x", maxServerName),
	} {
		if got := serverName(label, []store.EditorServer{{Name: "taken"}}); got != want {
			t.Errorf("%q is named %q", label, got)
		}
	}
}
