package brief

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	Mapping     map[string]struct {
		Parent  string          `json:"parent"`
		Message exportedMessage `json:"message"`
	} `json:"mapping"`
}

type exportedMessage struct {
	Role   string `json:"role"`
	Author struct {
		Role string `json:"role"`
	} `json:"author"`
	Recipient  string  `json:"recipient"`
	CreateTime float64 `json:"create_time"`
	Content    any     `json:"content"`
	Metadata   struct {
		Hidden bool `json:"is_visually_hidden_from_conversation"`
	} `json:"metadata"`
}

// parseExport parses s as a chat in JSON. ok is false if s does not look like one.
func parseExport(s string) (r Reference, ok bool, err error) {
	start := strings.TrimLeft(s, "[ \t\r\n")
	if s == "[]" {
		return r, true, nil
	}
	if !strings.HasPrefix(start, "{") || !strings.Contains(s, `"mapping"`) && !strings.Contains(s, `"role"`) {
		return r, false, nil
	}
	if s[0] == '{' {
		s = "[" + s + "]"
	}
	var all []exportEntry
	if err := jsonl.Decode([]byte(s), &all); err != nil {
		return r, true, fmt.Errorf("not a whole chat export: %w\nExport it again, or paste the chat as text.", err)
	}
	newest := slices.MaxFunc(all, func(a, b exportEntry) int { return cmp.Compare(a.UpdateTime, b.UpdateTime) })
	messages := append(newest.currentBranch(), newest.Messages...)
	if len(messages) > 0 {
		r.Title, r.Others = newest.Title, len(all)-1
	} else {
		for _, m := range all {
			messages = append(messages, m.exportedMessage)
		}
	}
	for _, m := range messages {
		if role := roleOf(cmp.Or(m.Role, m.Author.Role)); role != "" && !m.Metadata.Hidden && cmp.Or(m.Recipient, "all") == "all" {
			r.Messages = append(r.Messages, Message{role, textOf(m.Content)})
		}
	}
	return r, true, nil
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
