package brief

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// An exportEntry is one element of an export: a conversation, or one message of a plain
// list.
type exportEntry struct {
	exportedMessage
	Title       string            `json:"title"`
	UpdateTime  float64           `json:"update_time"`
	CurrentNode string            `json:"current_node"`
	Messages    []exportedMessage `json:"messages"`
	// The export of claude.ai has other names for these.
	Name         string            `json:"name"`
	UpdatedAt    string            `json:"updated_at"`
	ChatMessages []exportedMessage `json:"chat_messages"`
	Mapping      map[string]struct {
		Parent  string          `json:"parent"`
		Message exportedMessage `json:"message"`
	} `json:"mapping"`
}

type exportedMessage struct {
	Role   string `json:"role"`
	Sender string `json:"sender"`
	Type   string `json:"type"`
	Author struct {
		Role string `json:"role"`
	} `json:"author"`
	Recipient  string  `json:"recipient"`
	CreateTime float64 `json:"create_time"`
	Content    any     `json:"content"`
	Parts      any     `json:"parts"`
	Text       any     `json:"text"`
	Metadata   struct {
		Hidden bool `json:"is_visually_hidden_from_conversation"`
	} `json:"metadata"`

	// A record of a log may wrap its message.
	Inner   *exportedMessage `json:"message"`
	Payload *exportedMessage `json:"payload"`
}

// parseExport parses s as a chat in JSON or JSON lines. ok is false if it finds no chat there.
func parseExport(s string) (r Reference, ok bool, err error) {
	if s == "[]" {
		return r, true, nil
	}
	if !strings.HasPrefix(strings.TrimLeft(s, "[ \t\r\n"), "{") {
		return r, false, nil
	}
	list := s
	if s[0] == '{' {
		list = "[" + s + "]"
	}
	var all []exportEntry
	if !jsonl.DecodeLoosely([]byte(list), &all) || len(all) == 0 {
		r.Messages = parseJSONLines(s)
		if r.Messages == nil && s[0] == '[' && strings.Contains(s, `"mapping"`) {
			return r, true, errors.New("not a whole chat export\nExport it again, or paste the chat as text.")
		}
		return r, r.Messages != nil, nil
	}
	newest := slices.MaxFunc(all, func(a, b exportEntry) int {
		return cmp.Or(cmp.Compare(a.UpdateTime, b.UpdateTime), cmp.Compare(a.UpdatedAt, b.UpdatedAt))
	})
	messages := slices.Concat(newest.currentBranch(), newest.Messages, newest.ChatMessages)
	if len(messages) > 0 {
		r.Title, r.Others = cmp.Or(newest.Title, newest.Name), len(all)-1
	} else {
		for _, m := range all {
			messages = append(messages, m.exportedMessage)
		}
	}
	for _, m := range messages {
		r.Messages = m.appendTo(r.Messages)
	}
	return r, r.Messages != nil, nil
}

// parseJSONLines returns the messages in a log with one record to a line.
func parseJSONLines(s string) (list []Message) {
	for line := range strings.Lines(s) {
		var m exportedMessage
		if jsonl.DecodeLoosely([]byte(line), &m) {
			list = m.appendTo(list)
		}
	}
	return joinReplies(list)
}

// appendTo appends m to list if it is a message that the person wrote or saw.
func (m exportedMessage) appendTo(list []Message) []Message {
	speaker := cmp.Or(m.Role, m.Author.Role, m.Sender, m.Type)
	if inner := cmp.Or(m.Inner, m.Payload); inner != nil {
		m, speaker = *inner, cmp.Or(inner.Role, speaker)
	}
	role, body := roleOf(strings.ToLower(speaker)), cmp.Or(textOf(m.Content), textOf(m.Parts), textOf(m.Text))
	if speaker == "model" {
		role = "assistant"
	}
	if role == "user" {
		body = harness.TrimElements(body, "system-reminder")
		if _, query, ok := strings.Cut(body, "<user_query>"); ok { // Cursor puts attachments around it
			body, _, _ = strings.Cut(query, "</user_query>")
		}
	}
	if role == "" || strings.TrimSpace(body) == "" || m.Metadata.Hidden || cmp.Or(m.Recipient, "all") != "all" {
		return list
	}
	return append(list, Message{role, body})
}

// currentBranch returns the messages that lead to the current one. Other messages were
// replaced by an edit or a regenerated answer.
func (e exportEntry) currentBranch() (list []exportedMessage) {
	id := e.CurrentNode
	if _, known := e.Mapping[id]; !known {
		for other, node := range e.Mapping {
			if cmp.Or(cmp.Compare(node.Message.CreateTime, e.Mapping[id].Message.CreateTime), cmp.Compare(other, id)) > 0 {
				id = other
			}
		}
	}
	for {
		node, ok := e.Mapping[id]
		if !ok {
			slices.Reverse(list)
			return list
		}
		delete(e.Mapping, id) // so that a cycle of parents cannot loop forever
		list, id = append(list, node.Message), node.Parent
	}
}

// textOf returns the text in a string, a list of parts or an object with either.
func textOf(content any) string {
	switch content := content.(type) {
	case string:
		return content
	case []any:
		var parts []string
		for _, part := range content {
			parts = append(parts, textOf(part))
		}
		return strings.Join(parts, "\n")
	case map[string]any:
		return textOf(content["parts"]) + textOf(content["text"])
	}
	return ""
}
