package harness

import (
	"strings"
	"unicode"
)

// A SlashCommand is a prompt, such as /compact, that a harness carries out itself.
// It works only as the whole of what the harness is sent.
type SlashCommand struct {
	Name    string `json:"name"` // without the slash
	Summary string `json:"summary"`
	// Argument names what may follow the command; empty if nothing may.
	Argument string `json:"argument,omitempty"`
	// Upkeep marks a command that tends an existing session, and asks for no work.
	Upkeep bool `json:"upkeep,omitempty"`
}

// SlashCommand returns the command that a prompt gives, if any, and what follows it.
func (h *Harness) SlashCommand(prompt string) (command SlashCommand, argument string, ok bool) {
	word := strings.TrimSpace(prompt)
	if end := strings.IndexFunc(word, unicode.IsSpace); end >= 0 {
		word, argument = word[:end], strings.TrimSpace(word[end:])
	}
	for _, command := range h.SlashCommands {
		if strings.EqualFold(word, "/"+command.Name) {
			return command, argument, true
		}
	}
	return SlashCommand{}, "", false
}
