package claude

import (
	"cmp"
	"strings"
)

// said returns the content that an entry put to the model in the user's name.
func (e *entry) said() content {
	switch {
	case e.Type == "user":
		return e.Message.Content
	case e.Type == "attachment" && e.Attachment.Type == "queued_command":
		return e.Attachment.Prompt
	default:
		return nil
	}
}

// prompt returns what the person typed, if that is what the entry holds. Text
// typed in the middle of a turn is an attachment.
func (e *entry) prompt() string {
	a := &e.Attachment
	if e.IsMeta || e.IsSummary || e.IsSidechain || e.Source == "system" || !isPerson(e.Origin) ||
		a.IsMeta || !isPerson(a.Origin) || cmp.Or(a.Mode, "prompt") != "prompt" {
		return ""
	}
	var parts []string
	for _, b := range e.said() {
		if part := typed(b.Text); b.Type == "text" && part != "" {
			parts = append(parts, part)
		}
	}
	if parts == nil && e.said().has("image") && !e.said().has("tool_result") {
		return "[image]"
	}
	return strings.Join(parts, "\n")
}

// typed returns the person's part of a user's text, which is often none.
func typed(s string) string {
	s = strings.TrimSpace(s)
	for hasPrefix(s, "<system-reminder>", "<ide_opened_file>", "<ide_selection>", "<ide_diagnostics>") {
		element, _, _ := strings.Cut(s[1:], ">")
		_, rest, closed := strings.Cut(s, "</"+element+">")
		if !closed {
			break
		}
		s = strings.TrimSpace(rest)
	}
	switch {
	case strings.HasPrefix(s, "<command-message>"): // a built-in command opens with its name instead
		command := cmp.Or(tag(s, "command-name"), tag(s, "command-message"))
		return strings.TrimSpace("/" + strings.TrimPrefix(command, "/") + " " + tag(s, "command-args"))
	case isSummary(s), s == nudge, hasPrefix(s,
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

func isPerson(origin string) bool { return origin == "" || origin == "human" }
