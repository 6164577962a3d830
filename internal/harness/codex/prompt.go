package codex

import (
	"html"
	"maps"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// summaryPrefix begins the line that Codex puts before a compaction's summary.
const summaryPrefix = "Another language model started to solve this problem"

// userText returns a prompt without the attachments and context that the desktop
// app and the editor extension put around it.
func userText(prompt string) string {
	if strings.Contains(prompt, "</") {
		prompt = harness.TrimElements(prompt, "system_instruction", "environment_context", "user_instructions", "turn_aborted", "hook_prompt", "codex_internal_context", "goal_context", "in-app-browser-context")
	}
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

// goalInContext returns the objective in the block with which some versions remind the
// model of a goal, or "".
func goalInContext(block string) string {
	if !strings.HasPrefix(block, "<goal_context") && !strings.HasPrefix(block, "<codex_internal_context") {
		return ""
	}
	for _, name := range []string{"objective", "untrusted_objective"} {
		if objective, ok := elementText(block, name); ok {
			return html.UnescapeString(objective)
		}
	}
	return ""
}

// A review is the result of /review.
type review struct {
	Explanation string `json:"overall_explanation"`
	Findings    []struct {
		Title    string `json:"title"`
		Body     string `json:"body"`
		Location struct {
			Path string `json:"absolute_file_path"`
		} `json:"code_location"`
	} `json:"findings"`
}

func (r *review) String() string {
	parts := []string{r.Explanation}
	for _, f := range r.Findings {
		parts = append(parts, strings.TrimSpace("- "+f.Title+" "+f.Location.Path)+"\n  "+f.Body)
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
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
