package codex

import (
	"maps"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// summaryOpening begins the line that Codex puts before a compaction's summary.
const summaryOpening = "Another language model started to solve this problem"

// typed returns a prompt without the attachments and context that the desktop
// app and the editor extension put before it.
func typed(prompt string) string {
	if strings.HasPrefix(strings.TrimSpace(prompt), "#") {
		for _, heading := range []string{"\n## My request for Codex:", "\n## My request:"} {
			if _, request, ok := strings.Cut("\n"+prompt, heading); ok {
				return strings.TrimSpace(request)
			}
		}
	}
	return prompt
}

// injected reports whether Codex itself wrote a block of a user's message. Most
// such blocks are one element with a snake_case name.
func injected(block string) bool {
	block = strings.TrimSpace(block)
	for _, opening := range []string{
		"# AGENTS.md instructions", summaryOpening, "<image", "</image>", "<skill>", "<INSTRUCTIONS>",
		"Warning: apply_patch was requested", "Warning: The maximum number of unified exec", "Warning: Your account was flagged",
	} {
		if strings.HasPrefix(block, opening) {
			return true
		}
	}
	end := strings.IndexAny(block, " >")
	return end > 0 && block[0] == '<' && strings.Contains(block[:end], "_") && strings.HasSuffix(block, "</"+block[1:end]+">")
}

// between returns the content of the first element with a name.
func between(s, name string) (string, bool) {
	_, rest, _ := strings.Cut(s, "<"+name+">")
	content, _, ok := strings.Cut(rest, "</"+name+">")
	return content, ok
}

// reports returns the last words of the subagents whose status is in data, which
// holds one status or one for each agent.
func reports(data string) []string {
	var notice struct {
		Status object `json:"status"`
	}
	jsonl.DecodeLoosely([]byte(data), &notice)
	var found []string
	for _, key := range slices.Sorted(maps.Keys(notice.Status)) {
		status, ok := notice.Status[key].(object)
		if !ok {
			status = object{key: notice.Status[key]}
		}
		if report, ok := status["completed"].(string); ok {
			found = append(found, report)
		}
	}
	return found
}

// answers returns what the person replied to the question tool.
func answers(arguments, output string) []event.Event {
	var asked query
	var replied struct {
		Answers map[string]struct {
			Answers []string `json:"answers"`
		} `json:"answers"`
	}
	jsonl.DecodeLoosely([]byte(arguments), &asked)
	jsonl.DecodeLoosely([]byte(output), &replied)
	var events []event.Event
	for _, q := range asked.Questions {
		if reply := strings.Join(replied.Answers[q.ID].Answers, "; "); reply != "" {
			events = append(events, event.Event{Kind: event.Prompt, Reply: true, Text: q.Question + " → " + reply})
		}
	}
	return events
}
