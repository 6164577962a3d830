package codex

import (
	"maps"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// summaryPrefix begins the line that Codex puts before a compaction's summary.
const summaryPrefix = "Another language model started to solve this problem"

// userText returns a prompt without the attachments and context that the desktop
// app and the editor extension put before it.
func userText(prompt string) string {
	if strings.HasPrefix(strings.TrimSpace(prompt), "#") {
		for _, heading := range []string{"\n## My request for Codex:", "\n## My request:"} {
			if _, request, ok := strings.Cut("\n"+prompt, heading); ok {
				return strings.TrimSpace(request)
			}
		}
	}
	return prompt
}

// isInjected reports whether Codex itself wrote a block of a user's message. Most
// such blocks are one element with a snake_case name.
func isInjected(block string) bool {
	block = strings.TrimSpace(block)
	for _, prefix := range []string{
		"# AGENTS.md instructions", summaryPrefix, "<image", "</image>", "<skill>", "<INSTRUCTIONS>",
		"Warning: apply_patch was requested", "Warning: The maximum number of unified exec", "Warning: Your account was flagged",
	} {
		if strings.HasPrefix(block, prefix) {
			return true
		}
	}
	end := strings.IndexAny(block, " >")
	return end > 0 && block[0] == '<' && strings.Contains(block[:end], "_") && strings.HasSuffix(block, "</"+block[1:end]+">")
}

// elementText returns the content of the first element <name> in s.
func elementText(s, name string) (string, bool) {
	_, rest, _ := strings.Cut(s, "<"+name+">")
	content, _, ok := strings.Cut(rest, "</"+name+">")
	return content, ok
}

// subagentReports returns the final reports of the completed subagents in data, which
// holds either one status or a status for each agent.
func subagentReports(data string) []string {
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

// answerEvents returns the user's answers to the question tool, as prompt events.
func answerEvents(arguments, output string) []event.Event {
	var asked requestParams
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
