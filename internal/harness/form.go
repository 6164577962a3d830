package harness

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// A Form is the schema of an elicitation (a request for user input), as both MCP and ACP
// define it.
type Form struct {
	Fields map[string]FormField `json:"properties"`
}

// A FormField is one thing that a Form asks.
type FormField struct {
	Type        string   `json:"type"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Choices     []string `json:"enum"`
}

// Fill asks one question for each field, and returns the elicitation's result.
func (f Form) Fill(ctx context.Context, watcher Watcher, tool, message string) (any, error) {
	content := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(f.Fields)) {
		field := f.Fields[name]
		answer, err := watcher.Ask(ctx, event.Request{
			Kind: event.Question, Tool: tool, Text: message + " (" + cmp.Or(field.Title, name) + ")",
			Detail: field.Description, Options: field.Choices,
		})
		if err != nil || !answer.Allow {
			return map[string]any{"action": "decline"}, err
		}
		content[name] = field.convert(answer.Text)
	}
	return map[string]any{"action": "accept", "content": content}, nil
}

// convert converts the user's answer to the field's type. If it cannot, it returns the
// answer unchanged.
func (f FormField) convert(answer string) any {
	word := strings.ToLower(strings.TrimSpace(answer))
	var number float64
	switch {
	case f.Type == "boolean":
		return slices.Contains([]string{"", "y", "yes", "true"}, word)
	case f.Type == "array":
		return strings.Split(strings.ReplaceAll(answer, ", ", ","), ",")
	case (f.Type == "number" || f.Type == "integer") && jsonl.Decode([]byte(word), &number) == nil:
		return number
	}
	return answer
}
