package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLongTextsGoToFiles(t *testing.T) {
	for _, text := range []string{"", "two\nlines", strings.Repeat("long ", 40_000)} {
		turn := Turn{Launch: Launch{Command: []string{"agent"}, TempDir: t.TempDir()}, Prompt: text, SystemPrompt: text}
		for name, argument := range map[string]func() (string, error){"prompt.md": turn.FitPrompt, "system-prompt.md": turn.SystemPromptArgument} {
			got, err := argument()
			if err != nil {
				t.Fatal(err)
			}
			path := filepath.Join(turn.TempDir, name)
			written, _ := os.ReadFile(path)
			if long := len(text) > 100; long && (!strings.Contains(got, path) || string(written) != text) || !long && got != text {
				t.Errorf("%s of %d bytes: got %.80q, and %d bytes in the file", name, len(text), got, len(written))
			}
		}
	}
}
