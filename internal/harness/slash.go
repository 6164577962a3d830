package harness

import "strings"

// A SlashCommand is a prompt, such as /compact, that the harness runs itself. It works
// only if nothing else is sent with it.
type SlashCommand struct {
	Name    string `json:"name"` // without the slash
	Summary string `json:"summary"`
	// Argument describes the command's argument. It is empty if the command takes none.
	Argument string `json:"argument,omitempty"`
	// Maintenance marks a command that maintains an existing session and gives the agent no
	// work.
	Maintenance bool `json:"upkeep,omitempty"`
}

// SlashCommand returns the command at the start of prompt, if there is one, and its
// argument.
func (h *Harness) SlashCommand(prompt string) (command SlashCommand, argument string, ok bool) {
	word, argument := cutWord(prompt)
	for _, command := range h.SlashCommands {
		if strings.EqualFold(word, "/"+command.Name) {
			return command, argument, true
		}
	}
	return SlashCommand{}, "", false
}
