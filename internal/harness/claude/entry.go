package claude

import (
	"bytes"
	"cmp"
	"strings"

	"handoff/internal/jsonl"
)

// An entry is one record of a transcript.
type entry struct {
	record        `json:",inline"`
	UUID          string `json:"uuid"`
	Parent        string `json:"parentUuid"`
	LogicalParent string `json:"logicalParentUuid"` // of a compaction, which has no parent
	Session       string `json:"sessionId"`
	Dir           string `json:"cwd"`

	IsSidechain bool             `json:"isSidechain"`
	IsMeta      bool             `json:"isMeta"`
	IsSummary   bool             `json:"isCompactSummary"`
	IsAPIError  bool             `json:"isApiErrorMessage"`
	Origin      ifObject[origin] `json:"origin"`
	Source      string           `json:"promptSource"`
	Plan        string           `json:"planContent"` // accepted into a fresh context
	Detail      ifObject[detail] `json:"toolUseResult"`
	Compact     struct {
		Trigger string `json:"trigger"`
	} `json:"compactMetadata"`
	Attachment struct {
		Type   string           `json:"type"`
		Mode   string           `json:"commandMode"`
		Prompt content          `json:"prompt"`
		IsMeta bool             `json:"isMeta"`
		Origin ifObject[origin] `json:"origin"`
	} `json:"attachment"`

	CustomTitle string `json:"customTitle"`
	AITitle     string `json:"aiTitle"`
}

type origin struct {
	Kind string `json:"kind"`
}

func (o origin) isPerson() bool { return o.Kind == "" || o.Kind == "human" }

// isBookkeeping tells, without parsing, a line that is no part of the
// conversation. Such lines are most of a current transcript.
func isBookkeeping(line []byte) bool {
	rest, typed := bytes.CutPrefix(line, []byte(`{"type":"`))
	kind, _, _ := bytes.Cut(rest, []byte(`"`))
	switch string(kind) {
	case "user", "assistant", "system", "attachment", "custom-title", "ai-title":
		return false
	}
	// A damaged line may hide a message behind its start.
	return typed && bytes.HasSuffix(line, []byte("}")) && !bytes.Contains(line, []byte(`parentUuid":`))
}

// link reads, without parsing, the place in the chain of an attachment that is
// not the person's. These are large, and of no other use.
func link(line []byte) (uuid, parent string, ok bool) {
	rest, _ := bytes.CutPrefix(line, []byte(`{"parentUuid":"`))
	before, rest, _ := bytes.Cut(rest, []byte(`"`))
	rest, ok = bytes.CutPrefix(rest, []byte(`,"isSidechain":false,"attachment":{"type":"`))
	if !ok || bytes.HasPrefix(rest, []byte("queued_command")) || !bytes.HasSuffix(rest, []byte("}")) ||
		bytes.Contains(rest, []byte(`Uuid":`)) || bytes.Count(rest, []byte(`uuid":"`)) != 1 {
		return "", "", false
	}
	_, rest, _ = bytes.Cut(rest, []byte(`uuid":"`))
	own, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(own), string(before), true
}

// decodeEntry parses only the lines that can hold something of use.
func decodeEntry(line []byte) (*entry, error) {
	e := new(entry)
	if isBookkeeping(line) {
		return e, nil
	}
	var linked bool
	if e.UUID, e.Parent, linked = link(line); linked {
		return e, nil
	}
	return e, jsonl.Decode(line, e)
}

// said returns the content that an entry put to the model in the user's name.
func (e *entry) said() content {
	switch {
	case e.Type == "user":
		return e.Message.value.Content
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
	if e.IsMeta || e.IsSummary || e.IsSidechain || e.Source == "system" || !e.Origin.value.isPerson() ||
		a.IsMeta || !a.Origin.value.isPerson() || cmp.Or(a.Mode, "prompt") != "prompt" {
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
