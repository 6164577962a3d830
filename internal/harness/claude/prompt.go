package claude

import (
	"cmp"
	"strings"
)

// userContent returns the content that an entry sent to the model in the user role.
func (e *entry) userContent() content {
	switch {
	case e.Type == "user":
		return e.Message.Content
	case e.Type == "attachment" && e.Attachment.Type == "queued_command":
		return e.Attachment.Prompt
	default:
		return nil
	}
}

// prompt returns the text that the user typed, or "" if the entry has none. Text typed
// during a turn is stored as an attachment.
func (e *entry) prompt() string {
	a := &e.Attachment
	if e.IsMeta || e.IsSummary || e.IsSidechain || e.Source == "system" || !isHumanOrigin(e.Origin) ||
		a.IsMeta || !isHumanOrigin(a.Origin) || cmp.Or(a.Mode, "prompt") != "prompt" {
		return ""
	}
	var parts []string
	for _, b := range e.userContent() {
		if part := userText(b.Text); b.Type == "text" && part != "" {
			parts = append(parts, part)
		}
	}
	if parts == nil && e.userContent().has("image") && !e.userContent().has("tool_result") {
		return "[image]"
	}
	return strings.Join(parts, "\n")
}

// userText returns the part of a user message that the user typed. It is often empty,
// because Claude Code writes such messages too.
func userText(s string) string {
	s = strings.TrimSpace(s)
	for hasAnyPrefix(s, "<system-reminder>", "<ide_opened_file>", "<ide_selection>", "<ide_diagnostics>") {
		element, _, _ := strings.Cut(s[1:], ">")
		_, rest, closed := strings.Cut(s, "</"+element+">")
		if !closed {
			break
		}
		s = strings.TrimSpace(rest)
	}
	switch {
	case strings.HasPrefix(s, "<command-message>"): // a built-in command starts with <command-name> instead
		command := cmp.Or(elementText(s, "command-name"), elementText(s, "command-message"))
		return strings.TrimSpace("/" + strings.TrimPrefix(command, "/") + " " + elementText(s, "command-args"))
	case isSummary(s), s == continuePrompt, hasAnyPrefix(s,
		"<command-name>", "<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>", "<bash-notification>",
		"<task-notification>", "<agent-notification>", "<teammate-message", "<user-prompt-submit-hook>",
		"[Request interrupted", "Stop hook feedback:", "Caveat: The messages below were generated"):
		return ""
	default:
		return s
	}
}

func isSummary(s string) bool {
	return strings.HasPrefix(s, "This session is being continued from a previous conversation")
}

func isHumanOrigin(origin string) bool { return origin == "" || origin == "human" }
