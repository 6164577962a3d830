package claude

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"handoff/internal/harness"
	"handoff/internal/plumbing/text"
)

// userContent returns the content that an entry sent to the model in the user role.
func (e *entry) userContent() content {
	switch {
	case e.Type == "user":
		return e.Message.Content
	case e.Type == "attachment" && e.Attachment.Type == "queued_command":
		return e.Attachment.Prompt
	case e.Subtype == "local_command" && strings.HasPrefix(e.Notice, "<command-name>"):
		return content{{Type: "text", Text: e.Notice}}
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
	s = harness.TrimElements(s, "system-reminder", "system_instruction", "user-prompt-submit-hook", "session-start-hook",
		"ide_opened_file", "ide_selection", "ide_diagnostics")
	switch {
	case strings.HasPrefix(s, "<command-message>"): // a built-in command starts with <command-name> instead
		command := cmp.Or(elementText(s, "command-name"), elementText(s, "command-message"))
		return strings.TrimSpace("/" + strings.TrimPrefix(command, "/") + " " + elementText(s, "command-args"))
	case strings.HasPrefix(s, "<command-name>"):
		return harness.CommandRequest(elementText(s, "command-name") + " " + elementText(s, "command-args"))
	case strings.HasPrefix(s, "<user-memory-input>"):
		return elementText(s, "user-memory-input")
	case isGenerated(s):
		return ""
	case strings.Contains(s, "<pasted_content "):
		return strings.TrimSpace(pasteTag().ReplaceAllString(s, ""))
	default:
		return s
	}
}

var (
	pasteTag   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`</?pasted_content id="\w+">`) })
	hookNotice = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[A-Z][\w:]+ (?:hook feedback:|hook blocking error|hook stopped continuation|operation blocked by hook)`)
	})
)

// isGenerated reports whether Claude Code wrote s in the user's name. Not every version
// marks such a message.
func isGenerated(s string) bool {
	start := text.Head(s, 80)
	return isSummary(s) || s == continuePrompt || s == "Tool loaded." || strings.Contains(start, " hook") && hookNotice().MatchString(start) || hasAnyPrefix(s,
		"<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>", "<bash-notification>",
		"<task-notification>", "<agent-notification>", "<teammate-message", "<user-prompt-submit-hook>",
		"[Request interrupted", "[Your previous response", "[Image: source:", "[Image: original ",
		"Operation stopped by hook", "Caveat: The messages below were generated", "Unknown slash command:", "Unknown skill:",
		"A session-scoped Stop hook is now active", "Your claude.ai usage limit has reset", "Claude Code restarted ",
		clarifyNotice, enoughAnswersNotice)
}

// Claude Code gives these as the user's feedback when they leave its questions unfinished.
// The questions follow, each with its answer if it has one.
const (
	clarifyNotice       = "The user wants to clarify these questions"
	enoughAnswersNotice = "The user has indicated they have provided enough answers"
)

// userFeedback returns the user's own part of the feedback on a refused call.
func userFeedback(s string) string {
	if !hasAnyPrefix(s, clarifyNotice, enoughAnswersNotice) {
		return s
	}
	var question string
	var answers []string
	for line := range strings.Lines(s) {
		line = strings.TrimSpace(line)
		if quoted, ok := strings.CutPrefix(line, `- "`); ok {
			question = strings.TrimSuffix(quoted, `"`)
		} else if answer, ok := strings.CutPrefix(line, "Answer: "); ok {
			answers = append(answers, question+" → "+answer)
		} else if notes, ok := strings.CutPrefix(line, "User notes: "); ok {
			answers = append(answers, notes)
		}
	}
	return strings.Join(answers, "\n")
}

func isSummary(s string) bool {
	return strings.HasPrefix(s, "This session is being continued from a previous conversation")
}

func isHumanOrigin(origin string) bool { return origin == "" || origin == "human" }
