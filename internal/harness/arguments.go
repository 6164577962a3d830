package harness

import (
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/proc"
)

// FitPrompt returns the prompt, if a command line of the turn's program can hold it and the
// system prompt. Otherwise it writes the prompt to a file, and returns a request to read that.
func (t Turn) FitPrompt() (string, error) {
	if t.Prompt == "" || proc.FitsArguments(t.Command[0], t.Prompt+t.SystemPrompt) {
		return t.Prompt, nil
	}
	return t.promptInFile()
}

// promptInFile writes the prompt to a file, and returns a request to read that. For a brief, the
// request has the brief's markers and then the person's words, as far as those fit. The
// session's transcript then reads as if it held the whole prompt.
func (t Turn) promptInFile() (string, error) {
	path := filepath.Join(t.TempDir, "prompt.md")
	request := "My request is in " + path + ". Read all of it and carry it out."
	if id := checkpoint.IDFromPrompt(t.Prompt); id != "" {
		marked := strings.ReplaceAll(checkpoint.WrapBrief(id, request+"\n"), "\n", " ")
		_, words, _ := strings.Cut(t.Prompt, checkpoint.MarkerPrefix+"end -->")
		withWords := marked + strings.TrimSpace(words)
		if proc.FitsArguments(t.Command[0], withWords+t.SystemPrompt) {
			request = withWords
		} else if proc.FitsArguments(t.Command[0], marked) {
			request = marked
		}
	}
	return request, os.WriteFile(path, []byte(t.Prompt), 0o600)
}

// SystemPromptArgument is like FitPrompt, for a harness that takes the system prompt only
// as an argument.
func (t Turn) SystemPromptArgument() (string, error) {
	if t.SystemPrompt == "" || proc.FitsArguments(t.Command[0], t.SystemPrompt) {
		return t.SystemPrompt, nil
	}
	path := filepath.Join(t.TempDir, "system-prompt.md")
	return "Further instructions are in " + path + ". Read all of them first, and follow them.", os.WriteFile(path, []byte(t.SystemPrompt), 0o600)
}
